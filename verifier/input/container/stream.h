/* A compressed file, decompressed a block at a time. Private to this folder. */
#ifndef FENCELINE_CONTAINER_STREAM_H
#define FENCELINE_CONTAINER_STREAM_H

#include "base/lazy.h"
#include "input/container/walk.h"

#include <sys/types.h>

#define ARCHIVE(name) LAZY("libarchive.so.13", archive_##name)

typedef struct Stream Stream;

Stream *stream_open(Span packed, Wrapping wrapping);
void stream_close(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* Lends the next block until the next call, and gives its size: 0 at the end, -1 on damage. */
ssize_t stream_read(Stream *stream, const void **block);

/* What is wrong with the data, or NULL. */
const char *stream_problem(const Stream *stream);

/* How many of the compressed bytes have been used. */
uint64_t stream_position(const Stream *stream);

struct archive;
const char *libarchive_problem(struct archive *archive);

#endif
