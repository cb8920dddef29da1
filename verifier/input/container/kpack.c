/* ROCm's kpack archives, which hold the code objects that were taken out of its libraries. A header
 * points to a table of contents in MessagePack, which gives each library's code for each processor
 * an ordinal among the blobs. The library keeps a marker with its name in that table. */
#include "input/container/messagepack.h"

enum { VERSION = 4, CONTENTS = 8, HEADER = 16, FRAME_FIELD = 4, MAX_NAME = 4096 };

typedef struct Blob {
    uint64_t offset, size;
} Blob;

typedef struct Kpack {
    Walk *walk;
    const Input *input;
    GArray *blobs;
    bool is_compressed;
} Kpack;

static char *copy_name(msgpack_object_str name) {
    return g_strndup(name.size ? name.ptr : "", MIN(name.size, MAX_NAME));
}

/* UINT64_MAX, which fits nowhere, if it is missing. */
static uint64_t number_under(const msgpack_object *map, const char *key) {
    const msgpack_object_union *value =
        map->type == MSGPACK_OBJECT_MAP
            ? messagepack_member(&map->via.map, key, MSGPACK_OBJECT_POSITIVE_INTEGER)
            : NULL;
    return value ? value->u64 : UINT64_MAX;
}

static bool add_blob(Kpack *kpack, Span within, uint64_t offset, uint64_t size) {
    Blob blob = {offset, size};
    g_array_append_val(kpack->blobs, blob);
    return span_holds(within, offset, size);
}

static bool list_plain_blobs(Kpack *kpack, const msgpack_object *contents) {
    const msgpack_object_union *list =
        messagepack_member(&contents->via.map, "blobs", MSGPACK_OBJECT_ARRAY);
    for (uint32_t i = 0; list && i < list->array.size; i++)
        if (!add_blob(kpack, span_of(kpack->input), number_under(&list->array.ptr[i], "offset"),
                      number_under(&list->array.ptr[i], "size")))
            return false;
    return list;
}

/* A count, and then each zstd frame after its size. */
static bool list_frames(Kpack *kpack, const msgpack_object *contents) {
    Span span = span_of(kpack->input);
    uint64_t at = number_under(contents, "zstd_offset"), size = number_under(contents, "zstd_size");
    if (!span_holds(span, at, size) || size < FRAME_FIELD)
        return false;
    span.size = at + size;
    uint64_t left = number_at(span.data + at, FRAME_FIELD);
    for (at += FRAME_FIELD; left > 0; left--, at += FRAME_FIELD + size) {
        if (!span_holds(span, at, FRAME_FIELD))
            return false;
        size = number_at(span.data + at, FRAME_FIELD);
        if (!add_blob(kpack, span, at + FRAME_FIELD, size))
            return false;
    }
    return true;
}

/* A library with several bundles has the names NAME#0, NAME#1 and so on. */
static char *key_of_library(const char *name) {
    const char *number = strrchr(name, '#');
    return g_strdup_printf("kpack:%.*s", (int)(number ? (size_t)(number - name) : strlen(name)),
                           name);
}

static bool walk_code(Kpack *kpack, const char *library, const msgpack_object_kv *pair) {
    uint64_t ordinal = number_under(&pair->val, "ordinal");
    if (pair->key.type != MSGPACK_OBJECT_STR || ordinal >= kpack->blobs->len)
        return false;
    const Blob *blob = &g_array_index(kpack->blobs, Blob, ordinal);
    if (!walk_spend(kpack->walk, kpack->input, blob->size))
        return true;
    g_autofree char *processor = copy_name(pair->key.via.str);
    g_autofree char *label = g_strdup_printf("(%s)", library);
    g_autoptr(Input) part = input_part(kpack->input, blob->offset, blob->size, label);
    g_autoptr(Input) entry = input_entry(part, 0, blob->size, processor);
    entry->platform = PLATFORM_AMD;
    g_free(entry->provides);
    entry->provides = key_of_library(library);
    if (kpack->is_compressed)
        walk_packed(
            kpack->walk, entry,
            (Packing){METHOD_ZSTD, .unpacked_size = number_under(&pair->val, "original_size")});
    else
        walk_image(kpack->walk, entry);
    return true;
}

static bool walk_libraries(Kpack *kpack, const msgpack_object_map *libraries) {
    for (uint32_t i = 0; i < libraries->size; i++) {
        const msgpack_object_kv *library = &libraries->ptr[i];
        if (library->key.type != MSGPACK_OBJECT_STR || library->val.type != MSGPACK_OBJECT_MAP)
            return false;
        g_autofree char *name = copy_name(library->key.via.str);
        for (uint32_t k = 0; k < library->val.via.map.size; k++)
            if (!walk_code(kpack, name, &library->val.via.map.ptr[k]))
                return false;
    }
    return true;
}

/* Gives what is wrong with the table of contents, or NULL. */
static const char *walk_contents(Kpack *kpack, const msgpack_object *contents) {
    const msgpack_object_map *map = &contents->via.map;
    const msgpack_object_union *libraries = messagepack_member(map, "toc", MSGPACK_OBJECT_MAP);
    const msgpack_object_union *scheme =
        messagepack_member(map, "compression_scheme", MSGPACK_OBJECT_STR);
    kpack->is_compressed = scheme && !messagepack_spells(scheme->str, "none");
    if (kpack->is_compressed && !messagepack_spells(scheme->str, "zstd-per-kernel"))
        return "names a compression scheme that is not known";
    if (!(kpack->is_compressed ? list_frames : list_plain_blobs)(kpack, contents))
        return "places code outside the file";
    return libraries && walk_libraries(kpack, &libraries->map) ? NULL : "is damaged";
}

void walk_kpack(Walk *walk, const Input *input) {
    Span span = span_of(input);
    if (span.size < HEADER || field_at(span, CONTENTS) >= span.size) {
        walk_refuse(walk, input, 0, "the kpack archive is cut off");
        return;
    }
    unsigned version = number_at(span.data + VERSION, 4);
    if (version != 1) {
        walk_refuse(walk, input, VERSION, "kpack version %u is not known", version);
        return;
    }
    uint64_t at = field_at(span, CONTENTS);
    g_auto(msgpack_unpacked) contents;
    g_autoptr(GArray) blobs = g_array_new(FALSE, FALSE, sizeof(Blob));
    const char *problem = "is damaged or cut off";
    if (messagepack_read((Span){span.data + at, span.size - at}, &contents) &&
        contents.data.type == MSGPACK_OBJECT_MAP)
        problem = walk_contents(&(Kpack){walk, input, blobs, false}, &contents.data);
    if (problem)
        walk_refuse(walk, input, at, "the kpack archive's table of contents %s", problem);
}

/* A marker that does not name its library is content with any archive. */
void walk_kpack_marker(Walk *walk, Input *marker) {
    g_auto(msgpack_unpacked) document;
    const msgpack_object_union *name = NULL, *paths = NULL;
    if (messagepack_read(span_of(marker), &document) && document.data.type == MSGPACK_OBJECT_MAP) {
        const msgpack_object_map *map = &document.data.via.map;
        name = messagepack_member(map, "kernel_name", MSGPACK_OBJECT_STR);
        paths = messagepack_member(map, "kpack_search_paths", MSGPACK_OBJECT_ARRAY);
    }
    g_autofree char *library = name ? copy_name(name->str) : g_strdup("");
    g_autofree char *path =
        paths && paths->array.size && paths->array.ptr->type == MSGPACK_OBJECT_STR
            ? copy_name(paths->array.ptr->via.str)
            : g_strdup("a .kpack file");
    g_autofree char *problem =
        g_strdup_printf("its GPU code was moved to a kpack archive: check %s with it", path);
    g_free(marker->needs);
    marker->needs = key_of_library(library);
    marker->platform = PLATFORM_AMD;
    walk_report(walk, marker, INPUT_UNREADABLE, problem);
}
