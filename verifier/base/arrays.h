/* One loop for both of GLib's arrays. */
#ifndef FENCELINE_BASE_ARRAYS_H
#define FENCELINE_BASE_ARRAYS_H

#include <glib.h>

static inline void *nth_pointer(const GPtrArray *array, size_t size G_GNUC_UNUSED, unsigned index) {
    return array && index < array->len ? array->pdata[index] : NULL;
}

static inline void *nth_element(const GArray *array, size_t size, unsigned index) {
    return array && index < array->len ? array->data + index * size : NULL;
}

#define NTH(array)                                                                                 \
    _Generic((array), GArray * : nth_element, const GArray * : nth_element, default : nth_pointer)

/* Points `item` at each element of a GArray in turn, or sets it to each pointer of a GPtrArray,
 * none of which may be NULL. The array itself may be. */
#define FOR_EACH(Type, item, array)                                                                \
    for (unsigned item##_index = 0; item##_index != G_MAXUINT; item##_index = G_MAXUINT)           \
        for (__typeof__(Type) *(item); ((item) = NTH(array)(array, sizeof(Type), item##_index));   \
             item##_index++)

#endif
