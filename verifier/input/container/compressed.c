/* Compressed data whose size is known beforehand, so that any thread can expand it later. That is
 * the offload bundles (CCOB) of llvm/Object/OffloadBundle.h, and the entries of other containers.
 */
#include "base/failure.h"
#include "base/lazy.h"
#include "input/container/walk.h"

#include <inttypes.h>
#include <lz4.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define ZSTD(name) LAZY("libzstd.so.1", ZSTD_##name)

enum { VERSION_FIELD = 4, METHOD_FIELD = 6, SIZE_FIELDS = 8, HASH_SIZE = 8 };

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

static size_t stream_size(const Packing *packing, Span packed) {
    if (packing->method == METHOD_ZLIB)
        return zlib_stream_size(packed, packing->unpacked_size);
    size_t size = ZSTD(findFrameCompressedSize)(packed.data, packed.size);
    return ZSTD(isError)(size) ? 0 : size;
}

/* Returns what is wrong with the header, or NULL. `total_size` is 0 where it is not stated. */
static char *read_header(Span span, Packing *packing, uint64_t *total_size) {
    if (span.size < SIZE_FIELDS)
        return g_strdup("is cut off");
    unsigned version = number_at(span.data + VERSION_FIELD, 2);
    if (version == 0 || version >= G_N_ELEMENTS(widths))
        return g_strdup_printf("has version %u, which is not known", version);
    unsigned method = number_at(span.data + METHOD_FIELD, 2);
    if (method > METHOD_ZSTD)
        return g_strdup_printf("uses method %u, which is neither zlib nor zstd", method);
    size_t total = widths[version].total, unpacked = widths[version].unpacked;
    *packing = (Packing){method, .header = SIZE_FIELDS + total + unpacked + HASH_SIZE};
    if (span.size <= packing->header)
        return g_strdup("is cut off");
    packing->unpacked_size = number_at(span.data + SIZE_FIELDS + total, unpacked);
    packing->hash = number_at(span.data + packing->header - HASH_SIZE, HASH_SIZE);
    *total_size = number_at(span.data + SIZE_FIELDS, total);
    return NULL;
}

/* Returns what is wrong with the data, or NULL. */
static const char *unpack(const Packing *packing, Span packed, uint8_t *unpacked) {
    uLongf size = packing->unpacked_size;
    if (packing->method == METHOD_ZLIB) {
        int status = uncompress(unpacked, &size, packed.data, packed.size);
        if (status != Z_OK)
            return zError(status);
    } else if (packing->method == METHOD_ZSTD) {
        size = ZSTD(decompress)(unpacked, size, packed.data, packed.size);
        if (ZSTD(isError)(size))
            return ZSTD(getErrorName)(size);
    } else {
        int made = LAZY("liblz4.so.1", LZ4_decompress_safe)(
            (const char *)packed.data, (char *)unpacked, (int)MIN(packed.size, INT_MAX),
            (int)MIN(size, INT_MAX));
        if (made < 0)
            return "its LZ4 data is damaged";
        size = made;
    }
    return size == packing->unpacked_size ? NULL : "it is shorter than its header says";
}

/* zlib checks its own data, but LLVM's zstd frames carry no checksum. */
static bool is_intact(const Packing *packing, const uint8_t *unpacked) {
    if (packing->method == METHOD_ZLIB || packing->hash == 0)
        return true;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (uint64_t at = 0; at < packing->unpacked_size; at += G_MAXINT32)
        g_checksum_update(checksum, unpacked + at, MIN(packing->unpacked_size - at, G_MAXINT32));
    uint8_t digest[16];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return number_at(digest, HASH_SIZE) == packing->hash;
}

static const char *noun_of(const Input *compressed) {
    return compressed->packing.header ? "bundle" : "entry";
}

void input_expand(const Input *compressed, InputVisitor *visit, void *context) {
    Walk walk = {.visit = visit, .context = context, .operand = compressed->operand};
    const Packing *packing = &compressed->packing;
    Span span = span_of(compressed);
    memory_note_input(compressed->name);
    memory_may_fail_above(0);
    g_autofree uint8_t *data = g_try_malloc(packing->unpacked_size + 1);
    memory_may_fail_above(SIZE_MAX);
    const char *problem =
        data ? unpack(packing, (Span){span.data + packing->header, span.size - packing->header},
                      data)
             : "there is not enough memory";
    if (!problem && !is_intact(packing, data))
        problem = "its hash does not match";
    if (problem) {
        walk_refuse(&walk, compressed, packing->header, "the %s does not decompress: %s",
                    noun_of(compressed), problem);
        return;
    }
    g_autoptr(Input) unpacked = input_part(compressed, 0, 0, NULL);
    input_set_unpacked(unpacked, g_steal_pointer(&data), packing->unpacked_size);
    unpacked->expanded = true;
    /* A host file's other bundles may hold code, so this one does not speak for it. */
    unpacked->named = compressed->named && compressed->offset == 0;
    walk_whole(&walk, unpacked);
}

bool walk_packed(Walk *walk, Input *part, Packing packing) {
    part->packing = packing;
    bool is_huge = packing.unpacked_size > (uint64_t)MAX_UNPACKED_GIB << 30;
    if (is_huge || is_past_ratio(packing.unpacked_size, span_of(part).size))
        return walk_refuse(
            walk, part, 0,
            "the compressed %s would unpack to %" PRIu64 " bytes, past the limit of %d %s",
            noun_of(part), packing.unpacked_size, is_huge ? MAX_UNPACKED_GIB : MAX_RATIO,
            is_huge ? "GiB" : "times its size");
    if (part->expanded)
        walk_refuse(walk, part, 0, "a compressed %s lies inside another", noun_of(part));
    else
        walk_yield(walk, part, INPUT_COMPRESSED);
    return true;
}

size_t walk_compressed_bundle(Walk *walk, const Input *rest) {
    Span span = span_of(rest);
    Packing packing = {0};
    uint64_t size = 0;
    g_autofree char *problem = read_header(span, &packing, &size);
    if (!problem && !size)
        size = packing.header + stream_size(&packing, (Span){span.data + packing.header,
                                                             span.size - packing.header});
    if (problem || size <= packing.header || size > span.size)
        return walk_refuse(walk, rest, 0, "the compressed bundle %s",
                           problem ? problem : "is damaged or cut off");
    g_autoptr(Input) compressed = input_part(rest, 0, size, NULL);
    return walk_packed(walk, compressed, packing) ? size : 0;
}

bool looks_like_compressed_bundle(Span rest) {
    Packing packing = {0};
    uint64_t size;
    g_autofree char *problem = read_header(rest, &packing, &size);
    return !problem && span_has(rest, packing.header,
                                packing.method == METHOD_ZLIB ? "\x78" : "\x28\xb5\x2f\xfd");
}
