/* The MessagePack notes of a code object. They can be as large as the code, so they are read only
 * for what nothing else tells. */
#include "input/container/image.h"

#include <msgpack.h>

enum { NT_AMDGPU_METADATA = 32 };

static bool is_string(const msgpack_object *value, const char *text) {
    return value->type == MSGPACK_OBJECT_STR && value->via.str.size == strlen(text) &&
           memcmp(value->via.str.ptr, text, strlen(text)) == 0;
}

/* msgpack-c bounds the depth. */
static void collect(const msgpack_object *value, const char *key, GPtrArray *strings) {
    if (value->type == MSGPACK_OBJECT_ARRAY)
        for (uint32_t index = 0; index < value->via.array.size; index++)
            collect(&value->via.array.ptr[index], key, strings);
    if (value->type != MSGPACK_OBJECT_MAP)
        return;
    for (uint32_t index = 0; index < value->via.map.size; index++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[index];
        if (is_string(&pair->key, key) && pair->val.type == MSGPACK_OBJECT_STR)
            g_ptr_array_add(strings, g_strndup(pair->val.via.str.ptr, pair->val.via.str.size));
        collect(&pair->val, key, strings);
    }
}

static void collect_from_notes(Elf_Data *notes, const char *key, GPtrArray *strings) {
    GElf_Nhdr note;
    size_t at = 0, name, contents;
    while (notes && (at = gelf_getnote(notes, at, &note, &name, &contents))) {
        if (note.n_type != NT_AMDGPU_METADATA)
            continue;
        msgpack_unpacked document;
        msgpack_unpacked_init(&document);
        if (msgpack_unpack_next(&document, (const char *)notes->d_buf + contents, note.n_descsz,
                                NULL) == MSGPACK_UNPACK_SUCCESS)
            collect(&document.data, key, strings);
        msgpack_unpacked_destroy(&document);
    }
}

GPtrArray *image_metadata_strings(Image *image, const char *key) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&image->lock);
    GPtrArray *strings = g_ptr_array_new_with_free_func(g_free);
    for (guint index = 0; index < image->notes->len; index++) {
        const Region *notes = &g_array_index(image->notes, Region, index);
        collect_from_notes(
            elf_getdata_rawchunk(image->file.elf, (int64_t)notes->offset, notes->size, ELF_T_NHDR),
            key, strings);
    }
    return strings;
}
