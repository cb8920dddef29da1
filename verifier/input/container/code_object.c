/* Opening a code object, and following calls in it. */
#include "input/container/image.h"

/* From "Header" in AMDGPUUsage. The ABI version counts from 0 for code object v2. */
enum { OSABI_HSA = 64, OSABI_MESA3D = 66, MACHINE_MASK = 0xff };
enum { ABI_VERSION_BIAS = 2, OLDEST_VERSION = 3, NEWEST_VERSION = 6 };

static bool read_runtime(Image *image) {
    const unsigned char *identity = image->file.header.e_ident;
    CodeObject *object = &image->object;
    unsigned abi = identity[EI_OSABI];
    if (abi != ELFOSABI_NONE && (abi < OSABI_HSA || abi > OSABI_MESA3D))
        return elf_file_refuse(&image->file, EI_OSABI, "OS ABI %u is not known", abi);
    object->runtime = abi == ELFOSABI_NONE ? RUNTIME_NONE : RUNTIME_HSA + (abi - OSABI_HSA);
    if (object->runtime != RUNTIME_HSA)
        return true;
    object->version = identity[EI_ABIVERSION] + ABI_VERSION_BIAS;
    return (object->version >= OLDEST_VERSION && object->version <= NEWEST_VERSION) ||
           elf_file_refuse(&image->file, EI_ABIVERSION,
                           "code object v%u is not supported, only v%d to v%d", object->version,
                           OLDEST_VERSION, NEWEST_VERSION);
}

static bool read_header(Image *image) {
    const GElf_Ehdr *header = &image->file.header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return elf_file_refuse(&image->file, EI_CLASS,
                               "only 64-bit little-endian code objects are supported, not R600's");
    if (header->e_type != ET_REL && header->e_type != ET_DYN && header->e_type != ET_EXEC)
        return elf_file_refuse(&image->file, offsetof(Elf64_Ehdr, e_type),
                               "ELF type %u is neither relocatable nor linked", header->e_type);
    image->object.machine = header->e_flags & MACHINE_MASK;
    image->object.is_relocatable = header->e_type == ET_REL;
    return read_runtime(image);
}

CodeObject *code_object_open(Input *input, char **problem) {
    Image *image = g_new0(Image, 1);
    CodeObject *object = &image->object;
    object->input = input_ref(input);
    image->sections = g_array_new(FALSE, TRUE, sizeof(Region));
    image->segments = g_array_new(FALSE, FALSE, sizeof(Region));
    image->notes = g_array_new(FALSE, FALSE, sizeof(Region));
    image->relocations = g_array_new(FALSE, FALSE, sizeof(Relocation));
    image->functions = g_array_new(FALSE, FALSE, sizeof(CodeFunction));
    image->names = g_string_chunk_new(1024);
    g_mutex_init(&image->lock);
    if (!elf_file_open(&image->file, input) || !read_header(image) || !image_read_layout(image) ||
        (!object->is_debug_only && ((object->is_relocatable && !image_read_relocations(image)) ||
                                    !image_find_functions(image)))) {
        *problem = g_steal_pointer(&image->file.problem);
        code_object_close(object);
        return NULL;
    }
    object->functions = (const CodeFunction *)(void *)image->functions->data;
    object->function_count = image->functions->len;
    return object;
}

void code_object_close(CodeObject *object) {
    Image *image = (Image *)object;
    source_lines_free(image->source_lines);
    g_mutex_clear(&image->lock);
    g_string_chunk_free(image->names);
    g_array_unref(image->functions);
    g_array_unref(image->relocations);
    g_array_unref(image->notes);
    g_array_unref(image->segments);
    g_array_unref(image->sections);
    elf_file_close(&image->file);
    input_unref(object->input);
    g_free(image);
}

unsigned code_object_machine(const Input *input) {
    Span span = span_of(input);
    return span.size < sizeof(Elf64_Ehdr) ? NO_MACHINE : span.data[offsetof(Elf64_Ehdr, e_flags)];
}

char *code_object_target_id(CodeObject *object) {
    g_autoptr(GPtrArray) targets = image_metadata_strings((Image *)object, "amdhsa.target");
    return targets->len ? g_utf8_make_valid(targets->pdata[0], -1) : g_strdup(object->input->entry);
}

static uint64_t offset_of(const Image *image, const CodeFunction *function) {
    return function->bytes - image->file.span.data;
}

static CodeTarget target_at(const Image *image, uint64_t offset) {
    const CodeFunction *functions = image->object.functions;
    size_t low =
        PARTITION_POINT(i, image->object.function_count, offset_of(image, &functions[i]) <= offset);
    const CodeFunction *last = low ? &functions[low - 1] : NULL;
    if (!last || offset - offset_of(image, last) >= last->size)
        return (CodeTarget){0};
    return (CodeTarget){.function = last, .offset = offset - offset_of(image, last)};
}

CodeTarget code_object_target_at(const CodeObject *object, const CodeFunction *from,
                                 int64_t distance) {
    const Image *image = (const Image *)object;
    uint64_t start = offset_of(image, from);
    if ((uint64_t)distance < from->size)
        return (CodeTarget){.function = from, .offset = distance};
    if (!object->is_relocatable) {
        Region own = {.offset = start, .size = from->size, .address = from->address};
        return target_at(image, image_step(image, &own, start, distance));
    }
    /* Sections are yet to be placed, so no distance leads from one into another. */
    CodeTarget target = target_at(image, start + distance);
    bool is_in_section =
        target.function &&
        offset_of(image, target.function) - target.function->address == start - from->address;
    return is_in_section ? target : (CodeTarget){0};
}

bool code_object_relocation(const CodeObject *object, const CodeFunction *from, size_t field,
                            size_t base, CodeTarget *target) {
    const Image *image = (const Image *)object;
    const Relocation *relocation = image_relocation_at(image, offset_of(image, from) + field);
    Symbol symbol;
    if (!relocation || !image_symbol(image, relocation->symbol, &symbol))
        return false;
    /* A relative field counts from itself, and its addend makes up for the way from `base`. */
    uint64_t distance = relocation->is_through_table ? 0 : relocation->addend;
    if (relocation->is_relative)
        distance -= field - base;
    if (symbol.region)
        *target = target_at(image, image_step(image, symbol.region, symbol.offset, distance));
    else
        *target = (CodeTarget){.undefined = symbol.is_undefined ? symbol.name : NULL};
    return true;
}
