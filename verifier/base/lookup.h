/* Searching arrays, by name and by halving, and sorting them for that. */
#ifndef FENCELINE_BASE_LOOKUP_H
#define FENCELINE_BASE_LOOKUP_H

#include "base/arrays.h"

/* The names of an array whose elements are strings, or structs that begin with one. */
typedef struct NameList {
    const void *rows;
    size_t stride;
    unsigned count;
} NameList;

#define NAMES(rows, count) ((NameList){(rows), sizeof(rows)[0], (count)})

static inline const char *name_at(NameList names, unsigned index) {
    return *(const char *const *)((const char *)names.rows + index * names.stride);
}

/* -1 if there is none. Letter case does not matter. */
static inline int name_index(NameList names, const char *name) {
    for (unsigned i = 0; i < names.count; i++)
        if (!g_ascii_strcasecmp(name_at(names, i), name))
            return (int)i;
    return -1;
}

/* The same, as the element or NULL. */
static inline const void *row_named(NameList names, const char *name) {
    int index = name_index(names, name);
    return index < 0 ? NULL : (const char *)names.rows + index * names.stride;
}

/* The first `index` below `count` for which `is_before` fails, or `count`. It must hold for all
 * before that one and for none after. */
#define PARTITION_POINT(index, count, is_before)                                                   \
    ({                                                                                             \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count), index; low_ < high_;) {                                       \
            (index) = low_ + (high_ - low_) / 2;                                                   \
            (is_before) ? (low_ = (index) + 1) : (high_ = (index));                                \
        }                                                                                          \
        low_;                                                                                      \
    })

/* Defines a comparison of two structs by one number, for sorting. */
#define DEFINE_COMPARISON(name, Type, member)                                                      \
    static int name(const void *first, const void *second) {                                       \
        return (((const Type *)first)->member > ((const Type *)second)->member) -                  \
               (((const Type *)first)->member < ((const Type *)second)->member);                   \
    }

#endif
