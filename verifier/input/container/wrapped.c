/* zip, tar, their like and compressed files, through libarchive. Each member is unpacked into
 * memory in its turn, so nothing is written to disk and no member's name is ever used as a path. */
#include "base/failure.h"
#include "input/container/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

/* A header counts toward the limits, so that empty members cannot go on for ever. */
enum { HEADER_COST = 512, BLOCK = 1 << 20 };

typedef struct Unpacker {
    Walk *walk;
    const Input *input;
    struct archive *archive;
    Stream *stream;               /* that feeds it, or NULL if it is not compressed as a whole */
    uint64_t streamed, extracted; /* a sparse member is longer than its part of the stream */
    char *problem;
    char *damaged; /* the member in which it was met, or NULL */
} Unpacker;

static uint64_t position_of(const Unpacker *unpacker) {
    return unpacker->stream ? stream_position(unpacker->stream)
                            : (uint64_t)MAX(ARCHIVE(filter_bytes)(unpacker->archive, -1), 0);
}

static bool fail(Unpacker *unpacker, const char *problem) {
    const char *cause = unpacker->stream ? stream_problem(unpacker->stream) : NULL;
    if (!unpacker->problem)
        unpacker->problem = g_strdup(cause ? cause : problem);
    return false;
}

/* The first ratio stops a bomb early. The second stops many small ones inside one another. */
static bool count_unpacked(Unpacker *unpacker, uint64_t *counter, uint64_t bytes) {
    Walk *walk = unpacker->walk;
    uint64_t before = MAX(unpacker->streamed, unpacker->extracted);
    *counter += bytes;
    uint64_t unpacked = MAX(unpacker->streamed, unpacker->extracted);
    walk->unpacked += unpacked - before;
    if (!is_past_ratio(unpacked, position_of(unpacker)) &&
        !is_past_ratio(walk->unpacked, walk->file_size))
        return true;
    g_autofree char *problem =
        g_strdup_printf("it is past the limit of %d times its size", MAX_RATIO);
    return fail(unpacker, problem);
}

static la_ssize_t feed(struct archive *archive, void *context, const void **block) {
    Unpacker *unpacker = context;
    ssize_t size = stream_read(unpacker->stream, block);
    if (size < 0 ? fail(unpacker, NULL) : count_unpacked(unpacker, &unpacker->streamed, size))
        return size;
    ARCHIVE(set_error)(archive, EIO, "%s", unpacker->problem);
    return ARCHIVE_FATAL;
}

static bool reserve(Unpacker *unpacker, uint8_t **data, uint64_t needed, uint64_t capacity) {
    if (needed > (uint64_t)MAX_UNPACKED_GIB << 30) {
        g_autofree char *problem =
            g_strdup_printf("it is past the limit of %d GiB", MAX_UNPACKED_GIB);
        return fail(unpacker, problem);
    }
    memory_may_fail_above(0);
    uint8_t *grown = g_try_realloc(*data, capacity);
    memory_may_fail_above(SIZE_MAX);
    *data = grown ? grown : *data;
    return grown || fail(unpacker, "there is not enough memory");
}

/* A stated size is only a hint: it may be absent, or false. */
static bool unpack_into(Unpacker *unpacker, uint64_t stated, Input *member) {
    g_autofree uint8_t *data = NULL;
    uint64_t size = 0, capacity = MIN(stated, BLOCK) + 1;
    if (!reserve(unpacker, &data, stated, capacity))
        return false;
    for (la_ssize_t read; (read = ARCHIVE(read_data)(unpacker->archive, data + size,
                                                     MIN(capacity - size, BLOCK)));) {
        if (read < 0)
            return fail(unpacker, libarchive_problem(unpacker->archive));
        if (!count_unpacked(unpacker, &unpacker->extracted, read))
            return false;
        if ((size += read) < capacity)
            continue;
        capacity = size <= stated ? MIN(2 * size, stated + 1) : 2 * size;
        if (!reserve(unpacker, &data, size, capacity))
            return false;
    }
    input_set_unpacked(member, g_steal_pointer(&data), size);
    return true;
}

static gpointer new_utf8_locale(gpointer unused) {
    (void)unused;
    return newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* libarchive converts names to the locale's characters, and drops those that it cannot. */
static int read_header(struct archive *archive, struct archive_entry **entry, char **name) {
    static GOnce utf8 = G_ONCE_INIT;
    locale_t before = uselocale(g_once(&utf8, new_utf8_locale, NULL));
    int status = ARCHIVE(read_next_header)(archive, entry);
    const char *path =
        status == ARCHIVE_OK || status == ARCHIVE_WARN ? ARCHIVE(entry_pathname)(*entry) : NULL;
    *name = g_strdup(path ? path : "?");
    uselocale(before);
    return status;
}

/* Says whether to go on to another. */
static bool walk_next(Unpacker *unpacker) {
    struct archive_entry *entry;
    g_autofree char *name = NULL;
    int status = read_header(unpacker->archive, &entry, &name);
    if (status == ARCHIVE_EOF)
        return false;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return fail(unpacker, libarchive_problem(unpacker->archive));
    if (!count_unpacked(unpacker, &unpacker->extracted, HEADER_COST))
        return false;
    bool is_lone = ARCHIVE(format)(unpacker->archive) == ARCHIVE_FORMAT_RAW;
    g_autoptr(Input) member = is_lone ? input_part(unpacker->input, 0, 0, NULL)
                                      : input_member(unpacker->input, 0, 0, name);
    memory_note_input(member->name);
    if (!unpack_into(unpacker, MAX(ARCHIVE(entry_size)(entry), 0), member)) {
        unpacker->damaged = g_strdup(is_lone ? NULL : name);
        return false;
    }
    /* A link has no bytes of its own. */
    bool is_link = ARCHIVE(entry_hardlink)(entry) || ARCHIVE(entry_nlink)(entry) > 1;
    if (ARCHIVE(entry_filetype)(entry) == AE_IFREG && (g_bytes_get_size(member->bytes) || !is_link))
        walk_whole(unpacker->walk, member);
    return true;
}

/* The checksum of a compressed archive comes after the last member. */
static void drain(Unpacker *unpacker) {
    const void *block;
    while (!unpacker->problem && feed(unpacker->archive, unpacker, &block) > 0)
        continue;
}

/* A zip file is read by the list at its end, so that one which is cut off is refused. */
static int open_archive(Unpacker *unpacker) {
    struct archive *archive = unpacker->archive;
    Span span = span_of(unpacker->input);
    ARCHIVE(read_support_format_cpio)(archive);
    ARCHIVE(read_support_format_tar)(archive);
    ARCHIVE(read_set_format_option)(archive, "tar", "read_concatenated_archives", "1");
    if (!unpacker->stream) {
        ARCHIVE(read_support_format_7zip)(archive);
        ARCHIVE(read_support_format_zip_seekable)(archive);
        return ARCHIVE(read_open_memory)(archive, span.data, span.size);
    }
    ARCHIVE(read_support_format_empty)(archive);
    ARCHIVE(read_support_format_raw)(archive);
    return ARCHIVE(read_open)(archive, unpacker, NULL, feed, NULL);
}

static void walk_empty(Walk *walk, const Input *compressed) {
    g_autoptr(Input) nothing = input_part(compressed, 0, 0, NULL);
    walk_whole(walk, nothing);
}

void walk_wrapped(Walk *walk, const Input *input, const Wrapper *wrapper) {
    if (wrapper->wrapping == WRAPPING_FOREIGN) {
        walk_refuse(walk, input, 0, "%s files are not read: unpack it first", wrapper->name);
        return;
    }
    Span span = span_of(input);
    if (span_has(span, 0, "PK\5\6")) /* a zip file with no member, which libarchive does not take */
        return;
    size_t header = MIN(wrapper->header, span.size);
    g_autoptr(Stream) stream =
        wrapper->wrapping == WRAPPING_ARCHIVE
            ? NULL
            : stream_open((Span){span.data + header, span.size - header}, wrapper->wrapping);
    Unpacker unpacker = {walk, input, ARCHIVE(read_new)(), .stream = stream};
    if (open_archive(&unpacker) != ARCHIVE_OK)
        fail(&unpacker, "it is damaged or cut off");
    while (!unpacker.problem && walk_next(&unpacker))
        continue;
    if (stream)
        drain(&unpacker);
    if (unpacker.problem)
        walk_refuse(walk, input, MIN(position_of(&unpacker), span.size),
                    "the %s file does not unpack%s%s: %s", wrapper->name,
                    unpacker.damaged ? " at " : "", unpacker.damaged ? unpacker.damaged : "",
                    unpacker.problem);
    else if (stream && !unpacker.streamed)
        walk_empty(walk, input);
    g_free(unpacker.problem);
    g_free(unpacker.damaged);
    ARCHIVE(read_free)(unpacker.archive);
}
