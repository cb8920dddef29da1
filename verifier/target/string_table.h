/* The strings of the large generated tables. They are held by offset, since the loader would have
 * to relocate each pointer at every start. Equal strings have equal ids. */
#ifndef FENCELINE_TARGET_STRING_TABLE_H
#define FENCELINE_TARGET_STRING_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t StringId; /* 0 is none */

extern const char string_table[];

static inline const char *string_at(StringId id) {
    return id ? string_table + id : NULL;
}

#endif
