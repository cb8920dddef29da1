/* GPU code that a file keeps as plain data, as after .incbin or xxd -i. Nothing marks its place, so
 * it is found by its header. That also serves for Windows libraries and other unknown formats. */
#include "input/container/walk.h"

#include <elf.h>
#include <inttypes.h>

typedef uint8_t Lanes __attribute__((vector_size(16)));

static const char *const MAGICS[] = {ELFMAG, BUNDLE_MAGIC, COMPRESSED_MAGIC, PACKAGE_MAGIC,
                                     FATBIN_MAGIC};

/* Whether the first and third bytes of a magic number stand at any of 16 places. */
static bool may_hold_magic(const uint8_t *data) {
    Lanes first, third, hits = {0};
    uint64_t halves[2];
    memcpy(&first, data, sizeof first);
    memcpy(&third, data + 2, sizeof third);
    for (size_t i = 0; i < G_N_ELEMENTS(MAGICS); i++)
        hits |= (Lanes)((first == (uint8_t)MAGICS[i][0]) & (third == (uint8_t)MAGICS[i][2]));
    memcpy(halves, &hits, sizeof halves);
    return halves[0] | halves[1];
}

#define ELF_FIELD(data, type, field)                                                               \
    number_at((data) + offsetof(type, field), sizeof(((type *)0)->field))

static bool looks_like_gpu_elf(Span rest) {
    return (elf_machine(rest) == EM_AMDGPU || elf_machine(rest) == EM_CUDA) &&
           rest.size >= sizeof(Elf64_Ehdr) &&
           ELF_FIELD(rest.data, Elf64_Ehdr, e_ehsize) == sizeof(Elf64_Ehdr) &&
           (ELF_FIELD(rest.data, Elf64_Ehdr, e_shoff) || ELF_FIELD(rest.data, Elf64_Ehdr, e_phoff));
}

/* Moves `end` past a range. One that is cut off takes all the rest, for its reader to refuse. */
static bool cover(Span rest, uint64_t offset, uint64_t size, uint64_t *end) {
    bool is_held = !size || span_holds(rest, offset, size);
    *end = is_held ? MAX(*end, size ? offset + size : 0) : rest.size;
    return is_held;
}

/* ELF does not state its size, so it ends where its last table, section or segment does. */
static size_t elf_size(Span rest) {
    uint64_t end = sizeof(Elf64_Ehdr), at = ELF_FIELD(rest.data, Elf64_Ehdr, e_shoff);
    uint64_t size = ELF_FIELD(rest.data, Elf64_Ehdr, e_shnum) * sizeof(Elf64_Shdr);
    if (at && !size)
        end = rest.size; /* too many sections for the header to count */
    for (bool is_held = cover(rest, at, size, &end); is_held && size; size -= sizeof(Elf64_Shdr)) {
        const uint8_t *section = rest.data + at + size - sizeof(Elf64_Shdr);
        if (ELF_FIELD(section, Elf64_Shdr, sh_type) != SHT_NOBITS)
            cover(rest, ELF_FIELD(section, Elf64_Shdr, sh_offset),
                  ELF_FIELD(section, Elf64_Shdr, sh_size), &end);
    }
    at = ELF_FIELD(rest.data, Elf64_Ehdr, e_phoff);
    size = ELF_FIELD(rest.data, Elf64_Ehdr, e_phnum) * sizeof(Elf64_Phdr);
    for (bool is_held = cover(rest, at, size, &end); is_held && size; size -= sizeof(Elf64_Phdr)) {
        const uint8_t *segment = rest.data + at + size - sizeof(Elf64_Phdr);
        cover(rest, ELF_FIELD(segment, Elf64_Phdr, p_offset),
              ELF_FIELD(segment, Elf64_Phdr, p_filesz), &end);
    }
    return end;
}

static size_t walk_gpu_elf(Walk *walk, const Input *rest) {
    g_autoptr(Input) object = input_part(rest, 0, elf_size(span_of(rest)), NULL);
    walk_content(walk, object);
    return span_of(object).size;
}

void walk_after_elf(Walk *walk, const Input *object) {
    Span span = span_of(object);
    size_t end = looks_like_gpu_elf(span) ? elf_size(span) : span.size;
    g_autoptr(Input) rest = end < span.size ? input_part(object, end, span.size - end, NULL) : NULL;
    if (rest)
        walk_embedded(walk, rest);
}

/* A program that reads these formats has their magic numbers among its own constants. */
static BundleReader *reader_of(Span rest) {
    return looks_like_gpu_elf(rest) ? walk_gpu_elf : bundle_reader_at(rest, 0, false);
}

void walk_embedded(Walk *walk, const Input *data) {
    Span span = span_of(data);
    /* Nothing fits in the last few bytes. */
    for (size_t at = 0; span.size - at >= sizeof(Lanes) + 2 && !walk->gave_up;) {
        size_t end = at + sizeof(Lanes);
        BundleReader *reader = NULL;
        if (!may_hold_magic(span.data + at))
            at = end;
        while (at < end && !(reader = reader_of((Span){span.data + at, span.size - at})))
            at++;
        if (!reader)
            continue;
        g_autofree char *label = g_strdup_printf("[data at 0x%" PRIx64 "]", data->offset + at);
        g_autoptr(Input) rest = input_part(data, at, span.size - at, label);
        size_t size = reader(walk, rest);
        at = size ? at + size : span.size;
    }
}
