/* CUDA's fat binaries, for the PTX in them. NVIDIA publishes no layout: this one was read off what
 * nvcc writes in each --compress-mode. A header is followed by entries, each with its data. */
#include "input/container/walk.h"

enum { VERSION = 4, HEADER_SIZE = 6, SIZE = 8, HEADER = 16 };
enum { KIND = 0, ENTRY_HEADER_SIZE = 4, DATA_SIZE = 8, PACKED_SIZE = 16, ARCHITECTURE = 28 };
enum { FLAGS = 40, UNPACKED_SIZE = 56, ENTRY = 64 };
enum { KIND_PTX = 1, KIND_CUBIN = 2, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

static uint64_t kind_at(Span fatbin, size_t at) {
    return number_at(fatbin.data + at + KIND, 2);
}

static uint64_t data_of(Span fatbin, size_t at) {
    return at + number_at(fatbin.data + at + ENTRY_HEADER_SIZE, 4);
}

static bool holds_entry(Span fatbin, size_t at) {
    return span_holds(fatbin, at, ENTRY) && data_of(fatbin, at) >= at + ENTRY &&
           span_holds(fatbin, data_of(fatbin, at), field_at(fatbin, at + DATA_SIZE));
}

static void walk_fatbin_entry(Walk *walk, const Input *rest, size_t at) {
    Span span = span_of(rest);
    uint64_t flags = field_at(span, at + FLAGS), size = field_at(span, at + DATA_SIZE);
    g_autofree char *id =
        g_strdup_printf("nvptx64--sm_%u", (unsigned)number_at(span.data + at + ARCHITECTURE, 4));
    if (!(flags & (FLAG_LZ4 | FLAG_ZSTD))) {
        walk_entry(walk, rest, data_of(span, at), size, id);
        return;
    }
    size = MIN(size, number_at(span.data + at + PACKED_SIZE, 4));
    g_autoptr(Input) entry = input_entry(rest, data_of(span, at), size, id);
    walk_packed(walk, entry,
                (Packing){flags & FLAG_LZ4 ? METHOD_LZ4 : METHOD_ZSTD,
                          .unpacked_size = field_at(span, at + UNPACKED_SIZE)});
}

static bool has_known_header(Span span) {
    return number_at(span.data + VERSION, 2) == 1 &&
           number_at(span.data + HEADER_SIZE, 2) == HEADER;
}

/* The cubins of a fat binary are compiled from the same source as its PTX, so they matter only
 * where there is none. */
size_t walk_fatbin(Walk *walk, const Input *rest) {
    Span span = span_of(rest);
    if (span.size < HEADER || !span_holds(span, HEADER, field_at(span, SIZE)))
        return walk_refuse(walk, rest, 0, "the CUDA fat binary is cut off");
    if (!has_known_header(span))
        return walk_refuse(walk, rest, VERSION, "this version of CUDA's fat binaries is not known");
    Span fatbin = {span.data, HEADER + field_at(span, SIZE)};
    size_t other = 0;
    bool has_ptx = false;
    for (size_t at = HEADER; at < fatbin.size;
         at = data_of(fatbin, at) + field_at(fatbin, at + DATA_SIZE)) {
        if (!holds_entry(fatbin, at))
            return walk_refuse(walk, rest, at,
                               "an entry of the CUDA fat binary is damaged or cut off");
        has_ptx |= kind_at(fatbin, at) == KIND_PTX;
        if (kind_at(fatbin, at) == KIND_PTX)
            walk_fatbin_entry(walk, rest, at);
        else if (!other || kind_at(fatbin, other) != KIND_CUBIN)
            other = at;
    }
    if (other && !has_ptx)
        walk_fatbin_entry(walk, rest, other);
    return fatbin.size;
}

bool looks_like_fatbin(Span rest) {
    return holds_entry(rest, HEADER) && has_known_header(rest);
}
