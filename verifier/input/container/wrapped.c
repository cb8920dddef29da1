/* zip, tar, their like and compressed files, through libarchive. Each member is unpacked into
 * memory in its turn, so nothing is written to disk and no member's name is ever used as a path. */
#include "base/failure.h"
#include "base/lazy.h"
#include "input/container/walk.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16 };

#define ARCHIVE(name) LAZY("libarchive.so.13", archive_##name)

/* A compressed file, decompressed a block at a time. libarchive's filters do the work, but for
 * gzip: its filter does not compare the checksum. */
typedef struct Stream {
    Span packed;
    struct archive *filters; /* NULL for gzip */
    z_stream gzip;
    bool has_ended;
    const char *problem;
    uint8_t block[1 << 16];
} Stream;

static const char *libarchive_problem(struct archive *archive) {
    return ARCHIVE(error_string)(archive) ? ARCHIVE(error_string)(archive)
                                          : "it is damaged or cut off";
}

/* Not archive_read_support_filter_all, some of whose filters run other programs. */
static void open_filters(Stream *stream) {
    struct archive *filters = stream->filters = ARCHIVE(read_new)();
    struct archive_entry *entry;
    ARCHIVE(read_support_filter_bzip2)(filters);
    ARCHIVE(read_support_filter_gzip)(filters);
    ARCHIVE(read_support_filter_lz4)(filters);
    ARCHIVE(read_support_filter_lzip)(filters);
    ARCHIVE(read_support_filter_lzma)(filters);
    ARCHIVE(read_support_filter_rpm)(filters);
    ARCHIVE(read_support_filter_xz)(filters);
    ARCHIVE(read_support_filter_zstd)(filters);
    ARCHIVE(read_support_format_empty)(filters);
    ARCHIVE(read_support_format_raw)(filters);
    int status = ARCHIVE(read_open_memory)(filters, stream->packed.data, stream->packed.size);
    if (status == ARCHIVE_OK)
        status = ARCHIVE(read_next_header)(filters, &entry);
    stream->has_ended = status == ARCHIVE_EOF;
    if (status < ARCHIVE_OK || ARCHIVE(filter_count)(filters) < 2)
        stream->problem = libarchive_problem(filters);
}

static Stream *stream_open(Span packed, Wrapping wrapping) {
    Stream *stream = g_new0(Stream, 1);
    stream->packed = packed;
    stream->gzip.next_in = packed.data;
    if (wrapping == WRAPPING_GZIP)
        inflateInit2(&stream->gzip, GZIP_WINDOW);
    else
        open_filters(stream);
    return stream;
}

static void stream_close(Stream *stream) {
    if (stream->filters)
        ARCHIVE(read_free)(stream->filters);
    else
        inflateEnd(&stream->gzip);
    g_free(stream);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* How many of the compressed bytes have been used. */
static uint64_t stream_position(const Stream *stream) {
    return stream->filters ? MAX(ARCHIVE(filter_bytes)(stream->filters, -1), 0)
                           : stream->gzip.next_in - stream->packed.data;
}

/* Members may follow one another, and zeros may follow the last. */
static void start_next_member(Stream *stream) {
    const uint8_t *end = stream->packed.data + stream->packed.size;
    while (stream->gzip.next_in < end && !*stream->gzip.next_in)
        stream->gzip.next_in++;
    stream->has_ended = stream->gzip.next_in == end;
    inflateReset(&stream->gzip);
}

static ssize_t read_gzip(Stream *stream) {
    z_stream *gzip = &stream->gzip;
    gzip->next_out = stream->block;
    gzip->avail_out = sizeof stream->block;
    while (gzip->avail_out && !stream->has_ended && !stream->problem) {
        gzip->avail_in = MIN(stream->packed.size - stream_position(stream), UINT_MAX);
        int status = inflate(gzip, Z_NO_FLUSH);
        if (status == Z_STREAM_END)
            start_next_member(stream);
        else if (status != Z_OK)
            stream->problem = gzip->msg ? gzip->msg : "it is cut off";
    }
    return gzip->next_out - stream->block;
}

static ssize_t read_filters(Stream *stream) {
    ssize_t size = ARCHIVE(read_data)(stream->filters, stream->block, sizeof stream->block);
    stream->has_ended = size == 0;
    if (size < 0)
        stream->problem = libarchive_problem(stream->filters);
    return size;
}

/* Lends the next block until the next call, and gives its size: 0 at the end, -1 on damage. */
static ssize_t stream_read(Stream *stream, const void **block) {
    ssize_t size = 0;
    *block = stream->block;
    if (!stream->has_ended && !stream->problem)
        size = stream->filters ? read_filters(stream) : read_gzip(stream);
    return stream->problem ? -1 : size;
}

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

/* Damage to the stream is what lies behind any other failure. */
static bool G_GNUC_PRINTF(2, 3) fail(Unpacker *unpacker, const char *format, ...) {
    g_autofree char *problem = FORMATTED(format);
    const char *cause = unpacker->stream ? unpacker->stream->problem : NULL;
    return fail_with(&unpacker->problem, "%s", cause ? cause : problem);
}

/* The first ratio stops a bomb early. The second stops many small ones inside one another. */
static bool count_unpacked(Unpacker *unpacker, uint64_t *counter, uint64_t bytes) {
    Walk *walk = unpacker->walk;
    uint64_t before = MAX(unpacker->streamed, unpacker->extracted);
    *counter += bytes;
    uint64_t unpacked = MAX(unpacker->streamed, unpacker->extracted);
    walk->unpacked += unpacked - before;
    return (!is_past_ratio(unpacked, position_of(unpacker)) &&
            !is_past_ratio(walk->unpacked, walk->file_size)) ||
           fail(unpacker, "it is past the limit of %d times its size", MAX_RATIO);
}

static la_ssize_t feed(struct archive *archive, void *context, const void **block) {
    Unpacker *unpacker = context;
    ssize_t size = stream_read(unpacker->stream, block);
    if (size < 0 ? fail(unpacker, "it is damaged")
                 : count_unpacked(unpacker, &unpacker->streamed, size))
        return size;
    ARCHIVE(set_error)(archive, EIO, "%s", unpacker->problem);
    return ARCHIVE_FATAL;
}

static bool reserve(Unpacker *unpacker, uint8_t **data, uint64_t needed, uint64_t capacity) {
    if (needed > (uint64_t)MAX_UNPACKED_GIB << 30)
        return fail(unpacker, "it is past the limit of %d GiB", MAX_UNPACKED_GIB);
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
            return fail(unpacker, "%s", libarchive_problem(unpacker->archive));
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

static gpointer new_utf8_locale(gpointer unused G_GNUC_UNUSED) {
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
        return fail(unpacker, "%s", libarchive_problem(unpacker->archive));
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
    g_autoptr(Input) nothing = input_summary(input);
    if (!unpacker.problem && stream && !unpacker.streamed)
        walk_whole(walk, nothing);
    g_free(unpacker.problem);
    g_free(unpacker.damaged);
    ARCHIVE(read_free)(unpacker.archive);
}
