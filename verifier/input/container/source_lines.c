/* The source line of an instruction, from DWARF. */
#include "base/lazy.h"
#include "base/lookup.h"
#include "input/container/image.h"

#include <elfutils/libdw.h>

#define DWARF(name) LAZY("libdw.so.1", dwarf_##name)

/* Some of the code of one compilation unit. */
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

/* dwarf_addrdie needs .debug_aranges, which clang leaves out. */
static GArray *list_ranges(Dwarf *dwarf) {
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    Dwarf_CU *unit = NULL;
    UnitRange range;
    Dwarf_Addr base;
    while (dwarf && DWARF(get_units)(dwarf, unit, &unit, NULL, NULL, &range.root, NULL) == 0)
        for (ptrdiff_t at = 0; range.root.cu && (at = DWARF(ranges)(&range.root, at, &base,
                                                                    &range.low, &range.high)) > 0;)
            if (range.low < range.high)
                g_array_append_val(ranges, range);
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
    lines->ranges = list_ranges(lines->dwarf);
    return lines;
}

void source_lines_free(LineTable *lines) {
    if (!lines)
        return;
    g_array_unref(lines->ranges);
    DWARF(end)(lines->dwarf);
    elf_end(lines->elf);
    g_free(lines->copy);
    g_free(lines);
}

static Dwarf_Line *line_at(GArray *ranges, uint64_t address) {
    guint end = PARTITION_POINT(i, ranges->len, g_array_index(ranges, UnitRange, i).low <= address);
    UnitRange *range = end ? &g_array_index(ranges, UnitRange, end - 1) : NULL;
    return range && address < range->high ? DWARF(getsrc_die)(&range->root, address) : NULL;
}

bool code_object_source_line(CodeObject *object, const CodeFunction *function, size_t offset,
                             const char **file, unsigned *line) {
    Image *image = (Image *)object;
    if (!image->has_source_lines)
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&image->lock);
    if (!image->source_lines)
        image->source_lines = source_lines_read(image);
    uint64_t start = object->is_relocatable ? (uint64_t)(function->bytes - image->file.span.data)
                                            : function->address;
    Dwarf_Line *row = line_at(image->source_lines->ranges, start + offset);
    int number = 0;
    if (!row || DWARF(lineno)(row, &number) != 0 || number <= 0)
        return false;
    *file = DWARF(linesrc)(row, NULL, NULL);
    *line = number;
    return *file != NULL;
}
