/* Compressed offload bundles (CCOB), as llvm/Object/OffloadBundle.h lays them out. */
#include "input/container/walk.h"
#include "support/memory.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* A small bundle may be all zeros. No large one shrinks by anything like MAX_RATIO. */
enum { MAX_UNPACKED_GIB = 16, MAX_RATIO = 1000, ANY_RATIO_MIB = 256 };
enum { VERSION_FIELD = 4, METHOD_FIELD = 6, SIZE_FIELDS = 8, HASH_SIZE = 8 };

typedef enum Method { METHOD_ZLIB, METHOD_ZSTD } Method;

typedef struct Header {
    Method method;
    size_t size;            /* of the header */
    uint64_t total_size;    /* with the header */
    uint64_t unpacked_size; /* of the bundle inside */
    uint64_t hash;          /* the start of its MD5 digest */
} Header;

/* The widths of the two size fields, by version. Version 1 does not record its total size. */
static const struct {
    uint8_t total, unpacked;
} widths[] = {[1] = {0, 4}, [2] = {4, 4}, [3] = {8, 8}};

/* A zlib stream shows its end only to one who inflates it. Returns 0 if it has none. */
static size_t zlib_stream_size(Span packed, uint64_t unpacked_size) {
    z_stream stream = {.next_in = packed.data, .avail_in = MIN(packed.size, UINT_MAX)};
    uint8_t discarded[1 << 15];
    int status = inflateInit(&stream);
    while (status == Z_OK && stream.total_out <= unpacked_size) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END ? stream.total_in : 0;
}

static size_t stream_size(const Header *header, Span packed) {
    if (header->method == METHOD_ZLIB)
        return zlib_stream_size(packed, header->unpacked_size);
    size_t size = ZSTD_findFrameCompressedSize(packed.data, packed.size);
    return ZSTD_isError(size) ? 0 : size;
}

/* Returns what is wrong with the header, or NULL. */
static char *read_header(Span span, Header *header) {
    if (span.size < SIZE_FIELDS)
        return g_strdup("is cut off");
    unsigned version = number_at(span.data + VERSION_FIELD, 2);
    if (version == 0 || version >= G_N_ELEMENTS(widths))
        return g_strdup_printf("has version %u, which is not known", version);
    header->method = number_at(span.data + METHOD_FIELD, 2);
    if (header->method > METHOD_ZSTD)
        return g_strdup_printf("uses method %u, which is neither zlib nor zstd", header->method);
    size_t total = widths[version].total, unpacked = widths[version].unpacked;
    header->size = SIZE_FIELDS + total + unpacked + HASH_SIZE;
    if (span.size < header->size)
        return g_strdup("is cut off");
    header->unpacked_size = number_at(span.data + SIZE_FIELDS + total, unpacked);
    if (header->unpacked_size > (uint64_t)MAX_UNPACKED_GIB << 30)
        return g_strdup_printf("would unpack to %" PRIu64 " bytes, past the limit of %d GiB",
                               header->unpacked_size, MAX_UNPACKED_GIB);
    header->hash = number_at(span.data + header->size - HASH_SIZE, HASH_SIZE);
    Span packed = {span.data + header->size, span.size - header->size};
    header->total_size = total ? number_at(span.data + SIZE_FIELDS, total)
                               : header->size + stream_size(header, packed);
    if (header->total_size <= header->size || header->total_size > span.size)
        return g_strdup("is damaged or cut off");
    if (header->unpacked_size > MAX((uint64_t)ANY_RATIO_MIB << 20, header->total_size * MAX_RATIO))
        return g_strdup_printf("would unpack to %" PRIu64 " bytes, past the limit of %d times its "
                               "size",
                               header->unpacked_size, MAX_RATIO);
    return NULL;
}

/* Returns what is wrong with the data, or NULL. */
static const char *unpack(const Header *header, const uint8_t *packed, uint8_t *unpacked) {
    size_t packed_size = header->total_size - header->size;
    uLongf size = header->unpacked_size;
    if (header->method == METHOD_ZLIB) {
        int status = uncompress(unpacked, &size, packed, packed_size);
        if (status != Z_OK)
            return zError(status);
    } else {
        size = ZSTD_decompress(unpacked, size, packed, packed_size);
        if (ZSTD_isError(size))
            return ZSTD_getErrorName(size);
    }
    return size == header->unpacked_size ? NULL : "it is shorter than its header says";
}

/* zlib checks its own data, but LLVM's zstd frames carry no checksum. */
static bool is_intact(const Header *header, const uint8_t *unpacked) {
    if (header->method == METHOD_ZLIB || header->hash == 0)
        return true;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (uint64_t at = 0; at < header->unpacked_size; at += G_MAXINT32)
        g_checksum_update(checksum, unpacked + at, MIN(header->unpacked_size - at, G_MAXINT32));
    uint8_t digest[16];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return number_at(digest, HASH_SIZE) == header->hash;
}

/* Returns NULL once it has reported why. */
static Input *decompress(Walk *walk, const Input *compressed) {
    Span span = span_of(compressed);
    Header header = {0};
    /* The header was sound when it was found, but a mapped file can change. */
    g_autofree char *changed = read_header(span, &header);
    memory_may_fail_above(0);
    uint8_t *data = changed ? NULL : g_try_malloc(header.unpacked_size + 1);
    memory_may_fail_above(SIZE_MAX);
    const char *problem = changed ? changed : "there is not enough memory";
    if (data)
        problem = unpack(&header, span.data + header.size, data);
    if (!problem && !is_intact(&header, data))
        problem = "its hash does not match";
    if (problem) {
        g_free(data);
        walk_refuse(walk, compressed, header.size, "the bundle does not decompress: %s", problem);
        return NULL;
    }
    Input *unpacked = input_part(compressed, 0, 0, NULL);
    g_bytes_unref(unpacked->bytes);
    unpacked->bytes = g_bytes_new_take(data, header.unpacked_size);
    unpacked->offset = 0;
    unpacked->unpacked = true;
    return unpacked;
}

void input_expand(const Input *compressed, InputVisitor *visit, void *context) {
    Walk walk = {.visit = visit, .context = context};
    memory_note_input(compressed->name);
    g_autoptr(Input) unpacked = decompress(&walk, compressed);
    if (!unpacked)
        return;
    walk_outermost(&walk, unpacked);
    if (walk.found)
        return;
    /* A host file's other bundles may hold code, so this one does not speak for it. */
    unpacked->named = compressed->named && compressed->offset == 0;
    walk_report(&walk, unpacked, INPUT_NO_GPU_CODE, "holds no AMDGPU code");
}

size_t walk_compressed_bundle(Walk *walk, const Input *rest) {
    Header header = {0};
    g_autofree char *problem = read_header(span_of(rest), &header);
    if (problem) {
        walk_refuse(walk, rest, 0, "the compressed bundle %s", problem);
        return 0;
    }
    g_autoptr(Input) compressed = input_part(rest, 0, header.total_size, NULL);
    if (rest->unpacked)
        walk_refuse(walk, rest, 0, "a compressed bundle lies inside another");
    else
        walk_yield(walk, compressed, INPUT_COMPRESSED);
    return header.total_size;
}
