/* Opening ELF data with libelf, for host files and code objects alike. Private to this folder. */
#ifndef FENCELINE_CONTAINER_ELF_FILE_H
#define FENCELINE_CONTAINER_ELF_FILE_H

#include "input/container/walk.h"

#include <gelf.h>

typedef struct ElfFile {
    const Input *input;
    Span span;
    Elf *elf;
    GElf_Ehdr header;
    size_t section_count, section_names;
    char *problem; /* the first damage met */
} ElfFile;

typedef struct Section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
} Section;

/* Close the file whether or not this succeeds. */
bool elf_file_open(ElfFile *file, const Input *input);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ElfFile, elf_file_close)

/* Records the problem and returns false. */
bool elf_file_refuse(ElfFile *file, uint64_t offset, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Fails unless the section has a name and lies within the file. */
bool elf_file_section(ElfFile *file, size_t index, Section *section);

#endif
