#include "input/container/image.h"

#include <pthread.h>

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

bool elf_file_refuse(ElfFile *file, uint64_t offset, const char *format, ...) {
    if (!file->problem)
        file->problem = input_describe_damage(file->input, offset, FORMATTED(format));
    return false;
}

bool elf_file_open(ElfFile *file, const Input *input) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    *file = (ElfFile){.input = input, .span = span_of(input)};
    file->elf = elf_memory((char *)file->span.data, file->span.size);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return elf_file_refuse(file, 0, "the ELF header is damaged or cut off");
    if (!file->header.e_shoff && !file->header.e_shnum)
        return true;
    /* libelf takes a table that is cut off for an empty one. */
    if (elf_getshdrnum(file->elf, &file->section_count) != 0 || file->section_count == 0 ||
        elf_getshdrstrndx(file->elf, &file->section_names) != 0)
        return elf_file_refuse(file, MIN(file->header.e_shoff, file->span.size),
                               "the section headers are damaged or cut off");
    return true;
}

void elf_file_close(ElfFile *file) {
    elf_end(file->elf);
    g_free(file->problem);
}

bool elf_file_section(ElfFile *file, size_t index, Section *section) {
    uint64_t at = file->header.e_shoff + index * file->header.e_shentsize;
    GElf_Shdr *header = &section->header;
    *section = (Section){.handle = elf_getscn(file->elf, index)};
    if (!gelf_getshdr(section->handle, header))
        return elf_file_refuse(file, file->header.e_shoff, "there is no section %zu", index);
    section->name = elf_strptr(file->elf, file->section_names, header->sh_name);
    if (!section->name)
        return elf_file_refuse(file, at, "the name of section %zu is damaged", index);
    if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        header->sh_offset = header->sh_size = 0;
    if (!span_holds(file->span, header->sh_offset, header->sh_size))
        return elf_file_refuse(file, at, "section %s runs past the end of the data", section->name);
    return true;
}
