/* The source line of an instruction, from DWARF. */
#include "base/lazy.h"
#include "base/lookup.h"
#include "input/container/image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define DWARF(name) LAZY("libdw.so.1", dwarf_##name)

/* Some of the code of a compilation unit, or of an inlined call. */
typedef struct UnitRange {
    Dwarf_Addr low, high;
    Dwarf_Die root;
} UnitRange;

struct LineTable {
    char
        *copy; /* of the object, if it is to be decompressed or relocated, which both write to it */
    Elf *elf;
    Dwarf *dwarf;   /* NULL if it cannot be read */
    GArray *ranges; /* of UnitRange, by `low` */
    GArray *calls;  /* the same for the outermost inlined calls, once asked for */
};

/* libdw has no relocations for EM_AMDGPU, so they are applied here. Code takes its offset in the
 * object for its address, which keeps the sections apart. */
static void relocate_section(const Image *image, Elf_Data *entries, Elf_Data *contents) {
    g_autoptr(GArray) relocations = g_array_new(FALSE, FALSE, sizeof(Relocation));
    if (!contents || !contents->d_buf ||
        !read_relocation_section(entries, (Span){contents->d_buf, contents->d_size}, relocations))
        return;
    FOR_EACH(const Relocation, relocation, relocations) {
        Symbol symbol;
        if (!image_symbol(image, relocation->symbol, &symbol) || !symbol.region)
            continue;
        uint64_t origin = symbol.region->is_code ? 0 : symbol.region->offset;
        uint64_t value = GUINT64_TO_LE(symbol.offset - origin + relocation->addend);
        memcpy((char *)contents->d_buf + relocation->offset, &value, relocation->width);
    }
}

static void relocate(const Image *image, Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header, patched_header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        Elf_Scn *patched = elf_getscn(elf, header.sh_info);
        if (!gelf_getshdr(patched, &patched_header) || patched_header.sh_flags & SHF_ALLOC)
            continue;
        if (!(patched_header.sh_flags & SHF_COMPRESSED) || elf_compress(patched, 0, 0) > 0)
            relocate_section(image, elf_getdata(section, NULL), elf_getdata(patched, NULL));
    }
}

DEFINE_COMPARISON(compare_ranges, UnitRange, low)

static void add_ranges(GArray *ranges, Dwarf_Die root) {
    UnitRange range = {.root = root};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = DWARF(ranges)(&root, at, &base, &range.low, &range.high)) > 0;)
        if (range.low < range.high)
            g_array_append_val(ranges, range);
}

static bool read_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return !DWARF(formudata)(DWARF(attr)(entry, name, &attribute), number);
}

/* The body that a stub calls has the name of the stub. */
static void add_calls(GArray *calls, Dwarf_Die *parent, const char *caller, unsigned depth) {
    enum { MOST_DEPTH = 256 };
    Dwarf_Die child;
    for (int status = DWARF(child)(parent, &child); !status && depth < MOST_DEPTH;
         status = DWARF(siblingof)(&child, &child)) {
        int tag = DWARF(tag)(&child);
        if (tag == DW_TAG_inlined_subroutine && g_strcmp0(DWARF(diename)(&child), caller))
            add_ranges(calls, child);
        else
            add_calls(calls, &child, tag == DW_TAG_subprogram ? DWARF(diename)(&child) : caller,
                      depth + 1);
    }
}

/* dwarf_addrdie needs .debug_aranges, which clang leaves out, and dwarf_getscopes searches a whole
 * unit for each address. */
static GArray *list_ranges(Dwarf *dwarf, bool of_calls) {
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf && DWARF(get_units)(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
        if (root.cu && of_calls)
            add_calls(ranges, &root, NULL, 0);
        else if (root.cu)
            add_ranges(ranges, root);
    g_array_sort(ranges, compare_ranges);
    return ranges;
}

static LineTable *source_lines_read(const Image *image) {
    LineTable *lines = g_new0(LineTable, 1);
    Span span = image->file.span;
    if (image->object.is_relocatable || image->has_compressed)
        lines->copy = g_memdup2(span.data, span.size);
    lines->elf = elf_memory(lines->copy ? lines->copy : (char *)span.data, span.size);
    if (image->object.is_relocatable)
        relocate(image, lines->elf);
    lines->dwarf = lines->elf ? DWARF(begin_elf)(lines->elf, DWARF_C_READ, NULL) : NULL;
    lines->ranges = list_ranges(lines->dwarf, false);
    return lines;
}

void source_lines_free(LineTable *lines) {
    if (!lines)
        return;
    g_array_unref(lines->ranges);
    g_clear_pointer(&lines->calls, g_array_unref);
    DWARF(end)(lines->dwarf);
    elf_end(lines->elf);
    g_free(lines->copy);
    g_free(lines);
}

static uint64_t address_of(const Image *image, const CodeFunction *function, size_t offset) {
    return offset + (image->object.is_relocatable
                         ? (uint64_t)(function->bytes - image->file.span.data)
                         : function->address);
}

/* The entry whose code holds the address, or NULL. */
static Dwarf_Die *entry_at(GArray *ranges, uint64_t address) {
    guint end = PARTITION_POINT(i, ranges->len, g_array_index(ranges, UnitRange, i).low <= address);
    UnitRange *range = end ? &g_array_index(ranges, UnitRange, end - 1) : NULL;
    return range && address < range->high ? &range->root : NULL;
}

bool code_object_source_line(CodeObject *object, const CodeFunction *function, size_t offset,
                             const char **file, unsigned *line) {
    Image *image = (Image *)object;
    if (!image->has_source_lines)
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&image->lock);
    if (!image->source_lines)
        image->source_lines = source_lines_read(image);
    uint64_t address = address_of(image, function, offset);
    Dwarf_Die *unit = entry_at(image->source_lines->ranges, address);
    Dwarf_Line *row = unit ? DWARF(getsrc_die)(unit, address) : NULL;
    int number = 0;
    if (!row || DWARF(lineno)(row, &number) != 0 || number <= 0)
        return false;
    *file = DWARF(linesrc)(row, NULL, NULL);
    *line = number;
    return *file != NULL;
}

void code_object_call_site(CodeObject *object, const CodeFunction *function, size_t offset,
                           SourcePlace *source) {
    Image *image = (Image *)object;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&image->lock);
    LineTable *lines = image->source_lines;
    lines->calls = lines->calls ? lines->calls : list_ranges(lines->dwarf, true);
    uint64_t address = address_of(image, function, offset);
    Dwarf_Die *call = entry_at(lines->calls, address);
    Dwarf_Word number, line;
    Dwarf_Files *files;
    if (!call || !read_number(call, DW_AT_call_file, &number) ||
        !read_number(call, DW_AT_call_line, &line) || !line ||
        DWARF(getsrcfiles)(entry_at(lines->ranges, address), &files, NULL))
        return;
    const char *file = DWARF(filesrc)(files, number, NULL, NULL);
    *source = file ? (SourcePlace){file, line} : *source;
}
