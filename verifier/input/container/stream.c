/* libarchive's filters do the work, but for gzip: its filter does not compare the checksum. */
#include "input/container/stream.h"

#include <archive.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16 };

struct Stream {
    Span packed;
    struct archive *filters; /* NULL for gzip */
    z_stream gzip;
    bool has_ended;
    const char *problem;
    uint8_t block[1 << 16];
};

const char *libarchive_problem(struct archive *archive) {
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

Stream *stream_open(Span packed, Wrapping wrapping) {
    Stream *stream = g_new0(Stream, 1);
    stream->packed = packed;
    stream->gzip.next_in = packed.data;
    if (wrapping == WRAPPING_GZIP)
        inflateInit2(&stream->gzip, GZIP_WINDOW);
    else
        open_filters(stream);
    return stream;
}

void stream_close(Stream *stream) {
    if (stream->filters)
        ARCHIVE(read_free)(stream->filters);
    else
        inflateEnd(&stream->gzip);
    g_free(stream);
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

ssize_t stream_read(Stream *stream, const void **block) {
    ssize_t size = 0;
    *block = stream->block;
    if (!stream->has_ended && !stream->problem)
        size = stream->filters ? read_filters(stream) : read_gzip(stream);
    return stream->problem ? -1 : size;
}

const char *stream_problem(const Stream *stream) {
    return stream->problem;
}

uint64_t stream_position(const Stream *stream) {
    return stream->filters ? MAX(ARCHIVE(filter_bytes)(stream->filters, -1), 0)
                           : stream->gzip.next_in - stream->packed.data;
}
