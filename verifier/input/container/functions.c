/* Divides the code of an object into functions, so that every byte but padding and declared data
 * belongs to one. */
#include "base/lookup.h"
#include "input/container/image.h"

#define DESCRIPTOR_SUFFIX ".kd"

enum { STT_AMDGPU_HSA_KERNEL = 10, WORD = 4, BREAK_WORDS = 4, MAX_OVERLAP = 16 };

/* The linker pads with zeros. LLVM's assembler pads with two words that are the same on every
 * generation: one does nothing, and one marks the end of the code. */
#define FILL_IDLE 0xbf800000U
#define FILL_END 0xbf9f0000U

/* What a symbol says of its place in the code. Of several at one place, the first kind names it. */
typedef enum MarkKind {
    MARK_KERNEL,
    MARK_FUNCTION,
    MARK_DATA,
    MARK_EXPORT, /* global but untyped: starts a function, unless one with a size spans it */
    MARK_LABEL   /* local and untyped: most are branch targets, so it only lends its name */
} MarkKind;

typedef struct Mark {
    uint64_t offset, size;
    const char *name;
    const uint8_t *descriptor; /* with one, `name` is the descriptor's */
    MarkKind kind;
    bool is_global;
} Mark;

typedef struct Sweep {
    Image *image;
    const Region *region;
    const Mark *next, *end;
    uint64_t covered; /* the offset up to which the region is accounted for */
    uint64_t total;   /* the sizes of all functions */
} Sweep;

/* Where a descriptor's kernel starts; NOWHERE if that is not in this object. */
static uint64_t kernel_entry(const Image *image, const Symbol *descriptor) {
    uint64_t field = descriptor->offset + ENTRY_FIELD;
    const Relocation *relocation = image_relocation_at(image, field);
    if (!relocation)
        return image_step(image, descriptor->region, descriptor->offset,
                          (int64_t)number_at(image->file.span.data + field, 8));
    Symbol code;
    if (!image_symbol(image, relocation->symbol, &code) || !code.region)
        return NOWHERE;
    return code.offset + relocation->addend - ENTRY_FIELD;
}

static bool fits(const Symbol *symbol, uint64_t size) {
    Span region = {NULL, symbol->region->size};
    return span_holds(region, symbol->offset - symbol->region->offset, size);
}

static bool is_descriptor(const Symbol *symbol) {
    return symbol->type != STT_FUNC && (!symbol->size || symbol->size == KERNEL_DESCRIPTOR_SIZE) &&
           fits(symbol, KERNEL_DESCRIPTOR_SIZE) &&
           g_str_has_suffix(symbol->name, DESCRIPTOR_SUFFIX);
}

static MarkKind kind_of(const Symbol *symbol) {
    if (symbol->type == STT_OBJECT)
        return symbol->size ? MARK_DATA : MARK_LABEL;
    if (symbol->type == STT_FUNC || symbol->size)
        return MARK_FUNCTION;
    return symbol->is_global ? MARK_EXPORT : MARK_LABEL;
}

/* A mesa3d kernel's symbol points to a header, and its code follows. */
static bool mark_kernel_after_header(Image *image, const Symbol *symbol, GArray *marks) {
    uint64_t header = 0;
    if (fits(symbol, ENTRY_FIELD + 8))
        header = number_at(image->file.span.data + symbol->offset + ENTRY_FIELD, 8);
    if (!header || !fits(symbol, header) || (symbol->size && symbol->size < header))
        return elf_file_refuse(&image->file, symbol->offset, "the header of kernel %s is damaged",
                               symbol->name);
    Mark both[] = {{symbol->offset, header, symbol->name, .kind = MARK_DATA},
                   {symbol->offset + header, symbol->size ? symbol->size - header : 0, symbol->name,
                    .kind = MARK_KERNEL}};
    g_array_append_vals(marks, both, G_N_ELEMENTS(both));
    return true;
}

static bool mark_symbol(Image *image, Symbol *symbol, GHashTable *shaders, GArray *marks) {
    if (is_descriptor(symbol)) {
        Mark kernel = {kernel_entry(image, symbol), .name = symbol->name, .kind = MARK_KERNEL,
                       .descriptor = image->file.span.data + symbol->offset};
        if (kernel.offset != NOWHERE || !image->object.is_relocatable)
            g_array_append_val(marks, kernel);
        symbol->type = STT_OBJECT;
        symbol->size = KERNEL_DESCRIPTOR_SIZE;
    }
    if (!symbol->region->is_code || (kind_of(symbol) >= MARK_EXPORT && !fits(symbol, 1)))
        return true;
    if (!fits(symbol, symbol->size))
        return elf_file_refuse(&image->file, symbol->region->offset,
                               "symbol %s runs past the end of its section", symbol->name);
    if (symbol->type == STT_AMDGPU_HSA_KERNEL)
        return mark_kernel_after_header(image, symbol, marks);
    bool is_shader = shaders && g_hash_table_contains(shaders, symbol->name);
    Mark mark = {symbol->offset, symbol->size, symbol->name,
                 .kind = is_shader ? MARK_KERNEL : kind_of(symbol), .is_global = symbol->is_global};
    if (fits(symbol, 1))
        g_array_append_val(marks, mark);
    return true;
}

/* Only the metadata tells amdpal's entry points from the functions that they call. */
static GHashTable *read_shader_names(Image *image) {
    static const char *const keys[] = {".entry_point", ".entry_point_symbol"};
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++) {
        g_autoptr(GPtrArray) found = image_metadata_strings(image, keys[key]);
        FOR_EACH(const char, name, found)
            g_hash_table_add(names, g_strdup(name));
    }
    return names;
}

static bool mark_symbols(Image *image, GArray *marks) {
    g_autoptr(GHashTable) shaders =
        image->object.runtime == RUNTIME_PAL ? read_shader_names(image) : NULL;
    for (size_t index = 1; index < image->symbol_count; index++) {
        Symbol symbol;
        if (!image_symbol(image, index, &symbol))
            return elf_file_refuse(&image->file, image->symbols_offset + index * sizeof(Elf64_Sym),
                                   "symbol %zu is damaged", index);
        bool is_placed = symbol.region && symbol.region->is_loaded && symbol.type != STT_SECTION;
        if (is_placed && !mark_symbol(image, &symbol, shaders, marks))
            return false;
    }
    return true;
}

static int compare_marks(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : b->is_global - a->is_global;
}

static bool is_padding(const uint8_t *bytes) {
    uint32_t word = number_at(bytes, WORD);
    return word == 0 || word == FILL_IDLE || word == FILL_END;
}

/* The first run of padding that no function could hold, as the linker leaves between its inputs. */
static uint64_t find_break(const uint8_t *data, uint64_t start, uint64_t end) {
    for (uint64_t at = start; at + BREAK_WORDS * WORD <= end;) {
        uint64_t last = at + (BREAK_WORDS - 1) * WORD, next = last + WORD;
        while (next > at && (!number_at(data + next - WORD, WORD) ||
                             number_at(data + next - WORD, WORD) == FILL_END))
            next -= WORD;
        if (next == at)
            return last;
        at = next; /* no run can hold the word before it */
    }
    return end;
}

/* The end of the code between two offsets. */
static uint64_t end_before_padding(const Sweep *sweep, uint64_t start, uint64_t end) {
    const uint8_t *data = sweep->image->file.span.data;
    uint64_t trimmed = end;
    while ((trimmed - start) % WORD && data[trimmed - 1] == 0)
        trimmed--;
    while (trimmed - start >= WORD && is_padding(data + trimmed - WORD))
        trimmed -= WORD;
    /* Zeros that end a section align nothing: they are the rest of its last instruction. */
    bool ends_region = end == sweep->region->offset + sweep->region->size;
    while (ends_region && trimmed > start && end - trimmed >= WORD &&
           number_at(data + trimmed, WORD) == 0)
        trimmed += WORD;
    return trimmed;
}

static void add_function(Sweep *sweep, uint64_t offset, CodeFunction function) {
    function.section = sweep->region->name;
    function.address = sweep->region->address + (offset - sweep->region->offset);
    function.bytes = sweep->image->file.span.data + offset;
    sweep->total += function.size;
    if (function.size)
        g_array_append_val(sweep->image->functions, function);
}

/* Accounts for the bytes up to `end`. The labels among them start at `label`. */
static void add_uncovered(Sweep *sweep, const Mark *label, uint64_t end) {
    const uint8_t *data = sweep->image->file.span.data;
    while (sweep->covered < end) {
        uint64_t start = sweep->covered;
        while (label < sweep->next && label->offset < start)
            label++;
        uint64_t labelled = label < sweep->next ? label->offset : NOWHERE;
        while (start < labelled && end - start >= WORD && is_padding(data + start))
            start += WORD;
        sweep->covered = find_break(data, start, end);
        add_function(
            sweep, start,
            (CodeFunction){.name = start == labelled ? label->name : NULL,
                           .size = end_before_padding(sweep, start, sweep->covered) - start});
    }
}

/* The first mark from `mark` on, and before `limit`, that is more than a label. */
static const Mark *skip_labels(const Sweep *sweep, const Mark *mark, uint64_t limit) {
    while (mark < sweep->end && mark->offset < limit && mark->kind == MARK_LABEL)
        mark++;
    return mark;
}

static uint64_t offset_before(const Sweep *sweep, const Mark *mark, uint64_t limit) {
    return mark < sweep->end ? MIN(mark->offset, limit) : limit;
}

/* A kernel goes by its descriptor's name, which outlives its own symbol in a stripped file. */
static const char *name_of(Sweep *sweep, const Mark *mark) {
    if (!mark->descriptor)
        return mark->name;
    size_t length = strlen(mark->name) - strlen(DESCRIPTOR_SUFFIX);
    const Mark *own = mark + 1;
    if (own < sweep->next && strncmp(own->name, mark->name, length) == 0 && !own->name[length])
        return own->name;
    return g_string_chunk_insert_len(sweep->image->names, mark->name, (gssize)length);
}

/* Takes all the marks at the next place. Aliases make one function, but each descriptor makes
 * its own kernel, since it may choose another mode. */
static void add_marked(Sweep *sweep, uint64_t limit) {
    const Mark *first = sweep->next;
    uint64_t start = first->offset, size = 0;
    for (; sweep->next < sweep->end && sweep->next->offset == start; sweep->next++)
        size = MAX(size, sweep->next->size);
    if (first->kind == MARK_EXPORT && start < sweep->covered)
        return;
    uint64_t end =
        size ? start + size : offset_before(sweep, skip_labels(sweep, sweep->next, limit), limit);
    sweep->covered = MAX(sweep->covered, end);
    if (first->kind == MARK_DATA)
        return;
    CodeFunction function = {.size = size ? size : end_before_padding(sweep, start, end) - start,
                             .is_kernel = first->kind == MARK_KERNEL,
                             .is_sized = size != 0};
    function.padding = end - start - function.size;
    for (const Mark *mark = first; mark < sweep->next; mark++) {
        if (mark != first && (!mark->descriptor || mark->descriptor == function.descriptor))
            continue;
        function.name = name_of(sweep, mark);
        function.descriptor = mark->descriptor;
        add_function(sweep, start, function);
    }
}

static void sweep_region(Sweep *sweep, const Region *region) {
    uint64_t limit = region->offset + region->size;
    sweep->region = region;
    sweep->covered = region->offset;
    for (;;) {
        const Mark *labels = sweep->next;
        sweep->next = skip_labels(sweep, labels, limit);
        uint64_t start = offset_before(sweep, sweep->next, limit);
        add_uncovered(sweep, labels, start);
        if (start == limit)
            return;
        add_marked(sweep, limit);
    }
}

DEFINE_COMPARISON(compare_regions, Region, offset)

static GArray *code_regions(const Image *image) {
    GArray *all = image->sections->len ? image->sections : image->segments;
    GArray *code = g_array_new(FALSE, FALSE, sizeof(Region));
    FOR_EACH(const Region, region, all)
        if (region->is_code && region->size)
            g_array_append_val(code, *region);
    g_array_sort(code, compare_regions);
    return code;
}

bool image_find_functions(Image *image) {
    ElfFile *file = &image->file;
    g_autoptr(GArray) marks = g_array_sized_new(FALSE, FALSE, sizeof(Mark), 16);
    if (!mark_symbols(image, marks))
        return false;
    g_array_sort(marks, compare_marks);
    g_autoptr(GArray) regions = code_regions(image);
    Sweep sweep = {.image = image, .next = &g_array_index(marks, Mark, 0)};
    sweep.end = sweep.next + marks->len;
    FOR_EACH(const Region, region, regions) {
        if (region->offset < sweep.covered)
            return elf_file_refuse(file, region->offset, "two sections of code overlap");
        if (offset_before(&sweep, sweep.next, region->offset) < region->offset)
            break;
        sweep_region(&sweep, region);
    }
    /* Only a descriptor can have put a mark outside the code. */
    const Mark *stray = sweep.next < sweep.end ? sweep.next : NULL;
    if (stray)
        return elf_file_refuse(file, stray->descriptor ? stray->descriptor - file->span.data : 0,
                               "kernel %s has no code", stray->name);
    return sweep.total / MAX_OVERLAP <= file->span.size ||
           elf_file_refuse(file, image->symbols_offset, "functions overlap more than %d times over",
                           MAX_OVERLAP);
}
