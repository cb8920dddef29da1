/* What the readers of the container formats share. Private to this folder. */
#ifndef FENCELINE_CONTAINER_WALK_H
#define FENCELINE_CONTAINER_WALK_H

#include "input/container/input.h"

#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define PACKAGE_MAGIC "\x10\xff\x10\xad"
#define ARCHIVE_MAGIC "!<arch>\n"
#define THIN_ARCHIVE_MAGIC "!<thin>\n"

typedef struct Walk {
    InputVisitor *visit;
    void *context;
    GHashTable *files; /* those already met; NULL inside decompressed data */
    size_t found;      /* visits so far, other than for files with no GPU code */
    uint64_t budget;   /* the bytes that may still be visited in the current file */
    bool gave_up;      /* on the current file, which may hold itself many times over */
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

/* A little-endian number of up to 8 bytes, at any alignment. */
static inline uint64_t number_at(const uint8_t *data, size_t size) {
    uint64_t value = 0;
    memcpy(&value, data, size);
    return GUINT64_FROM_LE(value);
}

/* input.c */
Input *input_new(const char *file, bool named, GBytes *bytes);
/* Some bytes of `whole`, under its name followed by the label if there is one. */
Input *input_part(const Input *whole, uint64_t offset, uint64_t size, const char *label);
char *input_describe_damage(const Input *input, uint64_t offset, const char *format, va_list values)
    G_GNUC_PRINTF(3, 0);
void walk_report(Walk *walk, const Input *input, InputKind kind, const char *problem);
void walk_refuse(Walk *walk, const Input *input, uint64_t offset, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void walk_yield(Walk *walk, Input *input, InputKind kind);
/* Takes bytes from the budget. Once it says false, the file is refused and given up. */
bool walk_spend(Walk *walk, const Input *input, uint64_t bytes);
/* Each reads by content. `walk_outermost` sets the budget first, and `walk_whole` then also reports
 * an input in which nothing was found. */
void walk_content(Walk *walk, Input *input);
void walk_outermost(Walk *walk, Input *input);
void walk_whole(Walk *walk, Input *input);
/* Reads the bytes that a container holds for the target that `id` names. */
void walk_entry(Walk *walk, const Input *container, uint64_t offset, uint64_t size, const char *id);

/* files.c */
void walk_path(Walk *walk, const char *path, bool named);

/* archive.c */
void walk_archive(Walk *walk, const Input *archive);

/* host.c */
void walk_host_file(Walk *walk, const Input *host);

/* bundle.c */
void walk_bundles(Walk *walk, const Input *bundles);
bool is_text_bundle(Span text);
void walk_text_bundle(Walk *walk, const Input *bundle);

/* compressed.c. Returns the size of the bundle that `rest` starts with, or 0 if it is damaged. */
size_t walk_compressed_bundle(Walk *walk, const Input *rest);

#endif
