/* What the readers of the container formats share. Private to this folder. */
#ifndef FENCELINE_CONTAINER_WALK_H
#define FENCELINE_CONTAINER_WALK_H

#include "base/bits.h"
#include "base/lookup.h"
#include "base/printable.h"
#include "input/container/input.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define PACKAGE_MAGIC "\x10\xff\x10\xad"
#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define KPACK_MAGIC "KPAK"
#define SPIRV_MAGIC "\x03\x02\x23\x07"
#define ZIP_MAGIC "PK\3\4"
#define ARCHIVE_MAGIC "!<arch>\n"
#define THIN_ARCHIVE_MAGIC "!<thin>\n"

/* Limits on decompressing. A little data may be all zeros, but no real library shrinks so far. */
enum { MAX_UNPACKED_GIB = 16, MAX_RATIO = 1000, ANY_RATIO_MIB = 256 };

static inline bool is_past_ratio(uint64_t unpacked, uint64_t packed) {
    return unpacked > (uint64_t)ANY_RATIO_MIB << 20 && unpacked / MAX_RATIO > packed;
}

typedef struct Walk {
    InputVisitor *visit;
    void *context;
    GHashTable *files;   /* those already met; NULL inside decompressed data */
    const char *operand; /* the path that is being followed */
    size_t visits;
    uint64_t budget;    /* the bytes that may still be visited in the current file */
    bool gave_up;       /* on the current file, which may hold itself many times over */
    uint64_t file_size; /* of the current file on disk */
    uint64_t unpacked;  /* what has come out of the archives in it */
} Walk;

typedef struct Span {
    const uint8_t *data;
    size_t size;
} Span;

static inline Span span_of(const Input *input) {
    Span span;
    span.data = g_bytes_get_data(input->bytes, &span.size);
    return span;
}

static inline bool span_holds(Span span, uint64_t offset, uint64_t size) {
    return offset <= span.size && size <= span.size - offset;
}

static inline bool span_has(Span span, uint64_t offset, const char *text) {
    size_t length = strlen(text);
    return span_holds(span, offset, length) && memcmp(span.data + offset, text, length) == 0;
}

static inline uint64_t field_at(Span span, uint64_t offset) {
    return number_at(span.data + offset, sizeof(uint64_t));
}

/* input.c */
Input *input_new(const char *file, bool named, GBytes *bytes);
/* Some bytes of `whole`, under its name followed by the label if there is one. */
Input *input_part(const Input *whole, uint64_t offset, uint64_t size, const char *label);
/* The same for a file in an archive, and for what a container holds for the target `id`. */
Input *input_member(const Input *archive, uint64_t offset, uint64_t size, const char *name);
Input *input_entry(const Input *container, uint64_t offset, uint64_t size, const char *id);
/* Gives a part that no visitor has seen the data that it decompressed to, which it takes. */
void input_set_unpacked(Input *part, uint8_t *data, size_t size);
/* Takes `cause`. */
char *input_describe_damage(const Input *input, uint64_t offset, char *cause);

/* content.c */
void walk_report(Walk *walk, const Input *input, InputKind kind, const char *problem);
/* Gives 0, for a reader to return. */
size_t walk_refuse(Walk *walk, const Input *input, uint64_t offset, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void walk_yield(Walk *walk, Input *input, InputKind kind);
/* Takes bytes from the budget. Once it says false, the file is refused and given up. */
bool walk_spend(Walk *walk, const Input *input, uint64_t bytes);
/* Each reads by content. `walk_content` says whether it knew the format, `walk_member` also reports
 * a file in which nothing was found, and `walk_whole` gives that file a budget of its own. */
bool walk_content(Walk *walk, Input *input);
void walk_member(Walk *walk, Input *input);
void walk_whole(Walk *walk, Input *input);
/* Reads the bytes that a container holds for the target that `id` names. */
void walk_entry(Walk *walk, const Input *container, uint64_t offset, uint64_t size, const char *id);
/* The same for an input_entry. */
void walk_image(Walk *walk, Input *entry);
/* The ELF machine, or EM_NONE for other data. */
unsigned elf_machine(Span span);

/* formats.c */
typedef enum Wrapping {
    WRAPPING_GZIP,
    WRAPPING_STREAM,  /* compressed in another way */
    WRAPPING_ARCHIVE, /* of files */
    WRAPPING_FOREIGN  /* an archive that is not read */
} Wrapping;

typedef struct Wrapper {
    const char *name, *magic;
    Wrapping wrapping;
    unsigned offset, size;
    unsigned header; /* the bytes before the data that libarchive knows */
} Wrapper;

/* The kind of archive or compressed file that it is, or NULL. */
const Wrapper *wrapper_of(Span span);
/* Whether it ends in a zip file that follows other data, as a zipapp does. `start` is where that
 * counts its offsets from. */
bool ends_in_zip(Span span, size_t *start);
/* Reports a Git LFS pointer, and says whether it is one. */
bool walk_pointer(Walk *walk, const Input *input);

/* files.c */
void walk_path(Walk *walk, const char *path, bool named);

/* archive.c */
void walk_archive(Walk *walk, const Input *archive);

/* wrapped.c */
void walk_wrapped(Walk *walk, const Input *input, const Wrapper *wrapper);

/* host.c */
void walk_host_file(Walk *walk, const Input *host);
void walk_cubin(Walk *walk, Input *cubin);

/* embedded.c */
void walk_embedded(Walk *walk, const Input *data);
/* Searches what follows the last byte that a code object accounts for. */
void walk_after_elf(Walk *walk, const Input *object);

/* kpack.c */
void walk_kpack(Walk *walk, const Input *kpack);
void walk_kpack_marker(Walk *walk, Input *marker);

/* Each of these readers takes all the bytes that are left, and returns how many of them were its
 * own. It returns 0 once it has reported damage. */
typedef size_t BundleReader(Walk *walk, const Input *rest);

/* Whether more than its magic number says that one starts here, among other data. */
typedef bool BundleTest(Span rest);

/* package.c, fatbin.c and compressed.c */
BundleReader walk_package, walk_fatbin, walk_compressed_bundle;
BundleTest looks_like_package, looks_like_fatbin, looks_like_compressed_bundle;

/* bundle.c. Where the data `is_marked` as bundles, a magic number is enough. */
BundleReader *bundle_reader_at(Span span, size_t at, bool is_marked);
void walk_bundles(Walk *walk, const Input *bundles);
bool is_text_bundle(Span text);
void walk_text_bundle(Walk *walk, const Input *bundle);
/* Yields a part that no visitor has seen as INPUT_COMPRESSED, or refuses it. False if
 * it is past a limit, as a damaged header would be. */
bool walk_packed(Walk *walk, Input *part, Packing packing);

#endif
