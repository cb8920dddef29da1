/* The relocations of a relocatable code object. */
#include "base/lookup.h"
#include "input/container/image.h"

/* The R_AMDGPU_ types of "Relocation Records" in AMDGPUUsage, by number. */
static const Relocation types[] = {
    [1] = {.width = 4},                           /* ABS32_LO */
    [2] = {.width = 4},                           /* ABS32_HI */
    [3] = {.width = 8},                           /* ABS64 */
    [4] = {.width = 4, .is_relative = true},      /* REL32 */
    [5] = {.width = 8, .is_relative = true},      /* REL64 */
    [6] = {.width = 4},                           /* ABS32 */
    [7] = {.width = 4, .is_through_table = true}, /* GOTPCREL */
    [8] = {.width = 4, .is_through_table = true}, /* GOTPCREL32_LO */
    [9] = {.width = 4, .is_through_table = true}, /* GOTPCREL32_HI */
    [10] = {.width = 4, .is_relative = true},     /* REL32_LO */
    [11] = {.width = 4, .is_relative = true},     /* REL32_HI */
    [14] = {.width = 2},                          /* REL16, whose addend allows for no base */
};

/* Objects for amdpal and mesa3d keep the addend in the field itself. */
static int64_t stored_addend(const uint8_t *field, size_t width) {
    uint64_t value = number_at(field, width);
    return width == 8 ? (int64_t)value : width == 4 ? (int32_t)value : 0;
}

bool read_relocation_section(Elf_Data *entries, Span patched, GArray *relocations) {
    if (!entries || (entries->d_type != ELF_T_RELA && entries->d_type != ELF_T_REL))
        return false;
    bool has_addends = entries->d_type == ELF_T_RELA;
    size_t size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + size <= entries->d_size; at += size) {
        Elf64_Rela entry = {0};
        memcpy(&entry, (const uint8_t *)entries->d_buf + at, size);
        uint32_t type = ELF64_R_TYPE(entry.r_info);
        Relocation relocation = types[type < G_N_ELEMENTS(types) ? type : 0];
        if (!relocation.width)
            continue;
        if (!span_holds(patched, entry.r_offset, relocation.width))
            return false;
        relocation.offset = entry.r_offset;
        relocation.symbol = ELF64_R_SYM(entry.r_info);
        relocation.addend = has_addends
                                ? entry.r_addend
                                : stored_addend(patched.data + entry.r_offset, relocation.width);
        g_array_append_val(relocations, relocation);
    }
    return true;
}

DEFINE_COMPARISON(compare_relocations, Relocation, offset)

static bool add_relocations(Image *image, const Section *section) {
    if (section->header.sh_info >= image->sections->len)
        return false;
    const Region *region = &g_array_index(image->sections, Region, section->header.sh_info);
    if (!region->is_loaded)
        return true;
    guint first = image->relocations->len;
    Span patched = {image->file.span.data + region->offset, region->size};
    if (!read_relocation_section(elf_getdata(section->handle, NULL), patched, image->relocations))
        return false;
    for (guint index = first; index < image->relocations->len; index++) {
        Relocation *relocation = &g_array_index(image->relocations, Relocation, index);
        relocation->offset += region->offset;
        if (relocation->symbol >= image->symbol_count)
            return false;
    }
    return true;
}

bool image_read_relocations(Image *image) {
    for (size_t index = 1; index < image->file.section_count; index++) {
        Section section;
        if (!elf_file_section(&image->file, index, &section))
            return false;
        bool has_entries = section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
        if (has_entries && !add_relocations(image, &section))
            return elf_file_refuse(&image->file, section.header.sh_offset,
                                   "the relocations in %s are damaged", section.name);
    }
    g_array_sort(image->relocations, compare_relocations);
    return true;
}

const Relocation *image_relocation_at(const Image *image, uint64_t offset) {
    guint index;
    bool is_found = g_array_binary_search(image->relocations, &(Relocation){.offset = offset},
                                          compare_relocations, &index);
    return is_found ? &g_array_index(image->relocations, Relocation, index) : NULL;
}
