/* Reading MessagePack through msgpack-c. Private to this folder. */
#ifndef FENCELINE_CONTAINER_MESSAGEPACK_H
#define FENCELINE_CONTAINER_MESSAGEPACK_H

#include "base/failure.h"
#include "input/container/walk.h"

#include <msgpack.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(msgpack_unpacked, msgpack_unpacked_destroy)

/* The document points into the data. Destroy it whether or not this succeeds. */
static inline bool messagepack_read(Span data, msgpack_unpacked *document) {
    msgpack_unpacked_init(document);
    /* msgpack-c allocates for as many items as an array claims to have. */
    memory_may_fail_above(data.size * sizeof(msgpack_object_kv) +
                          2 * (size_t)MSGPACK_ZONE_CHUNK_SIZE);
    msgpack_unpack_return result =
        msgpack_unpack_next(document, (const char *)data.data, data.size, NULL);
    memory_may_fail_above(SIZE_MAX);
    return result == MSGPACK_UNPACK_SUCCESS;
}

static inline bool messagepack_spells(msgpack_object_str string, const char *text) {
    return string.size == strlen(text) && memcmp(string.ptr, text, string.size) == 0;
}

/* NULL unless the map has the key, with a value of this type. */
static inline const msgpack_object_union *
messagepack_member(const msgpack_object_map *map, const char *key, msgpack_object_type type) {
    for (const msgpack_object_kv *pair = map->ptr; pair && pair < map->ptr + map->size; pair++)
        if (pair->val.type == type && pair->key.type == MSGPACK_OBJECT_STR &&
            messagepack_spells(pair->key.via.str, key))
            return &pair->val.via;
    return NULL;
}

#endif
