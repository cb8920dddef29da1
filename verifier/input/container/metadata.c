/* The MessagePack notes of a code object. They can be as large as the code, so they are read only
 * for what nothing else tells. */
#include "input/container/image.h"
#include "input/container/messagepack.h"

enum { NT_AMDGPU_METADATA = 32 };

typedef void MapVisitor(const msgpack_object_map *map, void *context);

/* msgpack-c bounds the depth. */
static void visit_maps(const msgpack_object *value, MapVisitor *visit, void *context) {
    if (value->type == MSGPACK_OBJECT_ARRAY)
        for (uint32_t index = 0; index < value->via.array.size; index++)
            visit_maps(&value->via.array.ptr[index], visit, context);
    if (value->type != MSGPACK_OBJECT_MAP)
        return;
    visit(&value->via.map, context);
    for (uint32_t index = 0; index < value->via.map.size; index++)
        visit_maps(&value->via.map.ptr[index].val, visit, context);
}

static void visit_notes(Elf_Data *notes, MapVisitor *visit, void *context) {
    GElf_Nhdr note;
    size_t at = 0, name, contents;
    while (notes && (at = gelf_getnote(notes, at, &note, &name, &contents))) {
        if (note.n_type != NT_AMDGPU_METADATA)
            continue;
        g_auto(msgpack_unpacked) document;
        if (messagepack_read((Span){(const uint8_t *)notes->d_buf + contents, note.n_descsz},
                             &document))
            visit_maps(&document.data, visit, context);
    }
}

static void visit_metadata(Image *image, MapVisitor *visit, void *context) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&image->lock);
    FOR_EACH(const Region, notes, image->notes)
        visit_notes(
            elf_getdata_rawchunk(image->file.elf, (int64_t)notes->offset, notes->size, ELF_T_NHDR),
            visit, context);
}

typedef struct StringSearch {
    const char *key;
    GPtrArray *strings;
} StringSearch;

static void collect_string(const msgpack_object_map *map, void *context) {
    const StringSearch *search = context;
    const msgpack_object_union *value = messagepack_member(map, search->key, MSGPACK_OBJECT_STR);
    if (value)
        g_ptr_array_add(search->strings, g_strndup(value->str.ptr, value->str.size));
}

GPtrArray *image_metadata_strings(Image *image, const char *key) {
    StringSearch search = {key, g_ptr_array_new_with_free_func(g_free)};
    visit_metadata(image, collect_string, &search);
    return search.strings;
}

static void note_argument(const msgpack_object_map *map, void *size) {
    const msgpack_object_union *kind = messagepack_member(map, ".value_kind", MSGPACK_OBJECT_STR);
    ((GroupSize *)size)->takes_lds |= kind && (messagepack_spells(kind->str, DYNAMIC_LDS_POINTER) ||
                                               messagepack_spells(kind->str, DYNAMIC_LDS_SIZE));
    const msgpack_object_union *offset =
        kind && messagepack_spells(kind->str, HIDDEN_GROUP_SIZE)
            ? messagepack_member(map, ".offset", MSGPACK_OBJECT_POSITIVE_INTEGER)
            : NULL;
    if (offset)
        ((GroupSize *)size)->hidden_size = offset->u64 + 1;
}

static void collect_group_size(const msgpack_object_map *map, void *sizes) {
    const msgpack_object_union *symbol = messagepack_member(map, ".symbol", MSGPACK_OBJECT_STR);
    if (!symbol)
        return;
    const msgpack_object_union *most =
        messagepack_member(map, ".max_flat_workgroup_size", MSGPACK_OBJECT_POSITIVE_INTEGER);
    const msgpack_object_union *required =
        messagepack_member(map, ".reqd_workgroup_size", MSGPACK_OBJECT_ARRAY);
    GroupSize *size = g_new0(GroupSize, 1);
    size->most = most ? most->u64 : 0;
    size->has_language = messagepack_member(map, ".language", MSGPACK_OBJECT_STR);
    size->is_compiled =
        messagepack_member(map, ".vgpr_spill_count", MSGPACK_OBJECT_POSITIVE_INTEGER);
    const msgpack_object_union *arguments = messagepack_member(map, ".args", MSGPACK_OBJECT_ARRAY);
    if (arguments)
        visit_maps(&(msgpack_object){MSGPACK_OBJECT_ARRAY, *arguments}, note_argument, size);
    for (unsigned i = 0; required && i < MIN(required->array.size, 3); i++)
        if (required->array.ptr[i].type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            size->required[i] = required->array.ptr[i].via.u64;
    g_hash_table_insert(sizes, g_strndup(symbol->str.ptr, symbol->str.size), size);
}

GHashTable *code_object_group_sizes(CodeObject *object) {
    GHashTable *sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    visit_metadata((Image *)object, collect_group_size, sizes);
    return sizes;
}
