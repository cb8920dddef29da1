/* The inside of a code object. Private to this folder.
 * Everything is located by its offset in the ELF data, which, unlike an address, also tells the
 * sections of a relocatable object apart. */
#ifndef FENCELINE_CONTAINER_IMAGE_H
#define FENCELINE_CONTAINER_IMAGE_H

#include "input/container/code_object.h"
#include "input/container/walk.h"

#include <gelf.h>

/* elf_file.c: opening ELF data with libelf, for host files and code objects alike. */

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

#define NOWHERE UINT64_MAX

/* Where the distance to a kernel's code is kept, in its descriptor and in mesa3d's header. */
enum { ENTRY_FIELD = 16 };

/* A section or a segment. */
typedef struct Region {
    const char *name;
    uint64_t offset, size, address;
    bool is_code, is_loaded;
} Region;

typedef struct Symbol {
    const char *name;
    const Region *region; /* NULL if it has no bytes in this file */
    uint64_t offset, size;
    uint8_t type;
    bool is_global, is_undefined;
} Symbol;

typedef struct Relocation {
    uint64_t offset; /* in the section; in the data once it is in Image.relocations */
    int64_t addend;
    uint32_t symbol;
    uint8_t width; /* of the field, in bytes; 0 for an unknown type */
    bool is_relative, is_through_table;
} Relocation;

typedef struct LineTable LineTable;

typedef struct Image {
    CodeObject object;
    ElfFile file;
    GArray *sections, *segments; /* Region; the sections by their index */
    Elf_Data *symbols, *symbol_sections;
    size_t symbol_count, symbols_offset;
    Span symbol_names;
    GArray *relocations;                   /* Relocation of the loaded sections, by offset */
    GArray *functions;                     /* CodeFunction */
    GStringChunk *names;                   /* those that the file does not spell out */
    GArray *notes;                         /* Region */
    bool has_source_lines, has_compressed; /* sections */
    GMutex lock;                           /* around libelf and libdw once the object is open */
    LineTable *source_lines;
} Image;

/* image.c */
bool image_read_layout(Image *image);
bool image_symbol(const Image *image, size_t index, Symbol *symbol);
/* The offset that lies `distance` bytes, in memory, from `offset` of `region`; or NOWHERE. */
uint64_t image_step(const Image *image, const Region *region, uint64_t offset, int64_t distance);

/* relocations.c */
bool image_read_relocations(Image *image);
const Relocation *image_relocation_at(const Image *image, uint64_t offset);
/* Adds the entries of a relocation section, whose fields lie in `patched`, to `relocations`. */
bool read_relocation_section(Elf_Data *entries, Span patched, GArray *relocations);

/* functions.c */
bool image_find_functions(Image *image);

/* metadata.c: every string under `key`, at any depth, in order. */
GPtrArray *image_metadata_strings(Image *image, const char *key);

/* source_lines.c */
void source_lines_free(LineTable *lines);

#endif
