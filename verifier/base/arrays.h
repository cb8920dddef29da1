/* A loop over a GArray, by pointer. The array must not grow meanwhile. */
#ifndef FENCELINE_BASE_ARRAYS_H
#define FENCELINE_BASE_ARRAYS_H

#define FOR_EACH(Type, item, array)                                                                \
    for (__typeof__(Type) *item = (void *)(array)->data,                                           \
                          *item##_end = (item) ? (item) + (array)->len : NULL;                     \
         (item) != item##_end; (item)++)

#endif
