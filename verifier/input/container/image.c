/* The sections, segments and symbols of a code object. */
#include "input/container/image.h"

static const Region *segment_at(const Image *image, uint64_t address) {
    FOR_EACH(const Region, segment, image->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

static uint64_t offset_of(const Image *image, uint64_t address) {
    const Region *segment = segment_at(image, address);
    return segment ? segment->offset + (address - segment->address) : NOWHERE;
}

uint64_t image_step(const Image *image, const Region *region, uint64_t offset, int64_t distance) {
    uint64_t inside = offset - region->offset + distance;
    if (inside < region->size)
        return region->offset + inside;
    return offset_of(image, region->address + inside);
}

static bool use_symbols(Image *image, Elf_Data *symbols, uint64_t names, uint64_t names_size) {
    Span span = image->file.span;
    if (!symbols || !names_size || !span_holds(span, names, names_size) ||
        span.data[names + names_size - 1] != '\0')
        return false;
    image->symbols = symbols;
    image->symbol_count = symbols->d_size / sizeof(Elf64_Sym);
    image->symbol_names = (Span){span.data + names, names_size};
    return true;
}

static bool read_symbol_section(Image *image, const Section *symbols) {
    Section names;
    if (!elf_file_section(&image->file, symbols->header.sh_link, &names))
        return false;
    image->symbols_offset = symbols->header.sh_offset;
    return use_symbols(image, elf_getdata(symbols->handle, NULL), names.header.sh_offset,
                       names.header.sh_size) ||
           elf_file_refuse(&image->file, symbols->header.sh_offset, "the symbol table is damaged");
}

static bool read_sections(Image *image) {
    Section symbols = {0};
    bool lacks_code = false, has_contents = false;
    g_array_set_size(image->sections, image->file.section_count);
    for (size_t index = 1; index < image->file.section_count; index++) {
        Section section;
        if (!elf_file_section(&image->file, index, &section))
            return false;
        const GElf_Shdr *header = &section.header;
        Region *region = &g_array_index(image->sections, Region, index);
        *region = (Region){.name = section.name,
                           .offset = header->sh_offset,
                           .size = header->sh_size,
                           .address = image->object.is_relocatable ? 0 : header->sh_addr,
                           .is_code = header->sh_flags & SHF_EXECINSTR,
                           .is_loaded = header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)};
        if (header->sh_type == SHT_SYMTAB || (header->sh_type == SHT_DYNSYM && !symbols.handle))
            symbols = section;
        else if (header->sh_type == SHT_SYMTAB_SHNDX)
            image->symbol_sections = elf_getdata(section.handle, NULL);
        else if (header->sh_type == SHT_NOTE)
            g_array_append_val(image->notes, *region);
        image->has_source_lines |= g_str_has_suffix(section.name, "debug_line");
        image->has_compressed |=
            header->sh_flags & SHF_COMPRESSED || g_str_has_prefix(section.name, ".z");
        lacks_code |= region->is_code && header->sh_type == SHT_NOBITS;
        has_contents |= region->is_loaded && header->sh_type == SHT_PROGBITS && region->size;
    }
    image->object.is_debug_only = lacks_code && !has_contents;
    return !symbols.handle || read_symbol_section(image, &symbols);
}

/* The value under a tag of the dynamic segment, or NOWHERE. */
static uint64_t dynamic_value(Span dynamic, uint64_t tag) {
    for (size_t at = 0; span_holds(dynamic, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn))
        if (number_at(dynamic.data + at, 8) == tag)
            return number_at(dynamic.data + at + 8, 8);
    return NOWHERE;
}

/* Past the end of the data a word reads as all ones, which ends a chain and fits no table. */
static uint64_t word_at(Span span, uint64_t table, uint64_t index) {
    bool is_held = table < span.size && span_holds(span, table + 4 * index, 4);
    return is_held ? number_at(span.data + table + 4 * index, 4) : UINT32_MAX;
}

/* Only the hash tables tell how many dynamic symbols there are. GNU's holds four counts, a filter,
 * the first symbol of each chain, and a word for each symbol that is odd at the end of a chain. */
static uint64_t count_dynamic_symbols(const Image *image, Span dynamic) {
    Span span = image->file.span;
    uint64_t table = offset_of(image, dynamic_value(dynamic, DT_HASH));
    if (table != NOWHERE)
        return word_at(span, table, 1);
    table = offset_of(image, dynamic_value(dynamic, DT_GNU_HASH));
    uint64_t chains = word_at(span, table, 0), first = word_at(span, table, 1), last = 0;
    uint64_t starts = 4 + 2 * word_at(span, table, 2);
    for (uint64_t chain = 0; chain < chains && last != UINT32_MAX; chain++)
        last = MAX(last, word_at(span, table, starts + chain));
    if (last < first)
        return first;
    while (word_at(span, table, starts + chains + last - first) % 2 == 0)
        last++;
    return last + 1;
}

static bool read_dynamic_symbols(Image *image, const GElf_Phdr *segment) {
    Span dynamic = {image->file.span.data + segment->p_offset, segment->p_filesz};
    uint64_t table = offset_of(image, dynamic_value(dynamic, DT_SYMTAB));
    uint64_t size = count_dynamic_symbols(image, dynamic) * sizeof(Elf64_Sym);
    Elf_Data *symbols = elf_getdata_rawchunk(image->file.elf, (int64_t)table, size, ELF_T_SYM);
    image->symbols_offset = table;
    return use_symbols(image, symbols, offset_of(image, dynamic_value(dynamic, DT_STRTAB)),
                       dynamic_value(dynamic, DT_STRSZ)) ||
           elf_file_refuse(&image->file, segment->p_offset, "the dynamic symbols are damaged");
}

static bool read_segments(Image *image) {
    ElfFile *file = &image->file;
    GElf_Phdr header, dynamic = {0};
    for (int index = 0; index < file->header.e_phnum; index++) {
        uint64_t at = file->header.e_phoff + index * sizeof header;
        if (!gelf_getphdr(file->elf, index, &header) ||
            (header.p_filesz && !span_holds(file->span, header.p_offset, header.p_filesz)))
            return elf_file_refuse(file, at, "segment %d is damaged or cut off", index);
        Region region = {
            "", header.p_offset, header.p_filesz, header.p_vaddr, header.p_flags & PF_X, true};
        if (header.p_type == PT_LOAD && region.size)
            g_array_append_val(image->segments, region);
        else if (header.p_type == PT_NOTE && !file->section_count)
            g_array_append_val(image->notes, region);
        else if (header.p_type == PT_DYNAMIC && !file->section_count)
            dynamic = header;
    }
    return !dynamic.p_filesz || read_dynamic_symbols(image, &dynamic);
}

bool image_read_layout(Image *image) {
    const CodeObject *object = &image->object;
    if (!read_sections(image) ||
        (!object->is_relocatable && !object->is_debug_only && !read_segments(image)))
        return false;
    return image->sections->len || image->segments->len ||
           elf_file_refuse(&image->file, 0, "there are neither sections nor segments");
}

bool image_symbol(const Image *image, size_t index, Symbol *symbol) {
    GElf_Sym entry;
    Elf32_Word extended = 0;
    if (index >= image->symbol_count ||
        !gelf_getsymshndx(image->symbols, image->symbol_sections, (int)index, &entry, &extended) ||
        entry.st_name >= image->symbol_names.size)
        return false;
    *symbol = (Symbol){.name = (const char *)image->symbol_names.data + entry.st_name,
                       .offset = NOWHERE,
                       .size = entry.st_size,
                       .type = GELF_ST_TYPE(entry.st_info),
                       .is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
                       .is_undefined = entry.st_shndx == SHN_UNDEF};
    if (symbol->is_undefined || (entry.st_shndx >= SHN_LORESERVE && entry.st_shndx != SHN_XINDEX))
        return true;
    size_t section = entry.st_shndx == SHN_XINDEX ? extended : entry.st_shndx;
    if (!image->sections->len)
        symbol->region = segment_at(image, entry.st_value);
    else if (section < image->sections->len)
        symbol->region = &g_array_index(image->sections, Region, section);
    else
        return false;
    if (symbol->region)
        symbol->offset = symbol->region->offset + (entry.st_value - symbol->region->address);
    return true;
}
