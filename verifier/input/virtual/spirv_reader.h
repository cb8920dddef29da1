/* What the files of the SPIR-V reader share. */
#ifndef FENCELINE_INPUT_VIRTUAL_SPIRV_READER_H
#define FENCELINE_INPUT_VIRTUAL_SPIRV_READER_H

#include "input/virtual/unit.h"

/* SPIRV-Tools' header defines this variable in each file that includes it. */
#pragma weak kDefaultMaxIdBound
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>

/* What is known of one id. */
typedef struct Definition {
    const char *name;
    uint32_t type;
    uint32_t value; /* of a constant; the storage class of a pointer type; a label's record */
    bool has_value, is_kernel;

    /* As an operand. */
    bool is_global;   /* a variable or a constant expression outside any function */
    bool is_argument; /* then `value` is its index */
    bool is_followed; /* of a type: a boolean, a pointer or an integer of 32 bits */
    uint32_t bytes;   /* of a scalar type, or of the one that a pointer type leads to; else 0 */

    uint64_t number; /* alike for values that are computed alike; 0 for one that is only itself */
    uint32_t base;   /* of a pointer: the id that it was derived from at first, or 0 for itself */
    bool is_loaded;  /* from that base, on the way */
    bool is_indexed; /* by something that is not a constant */

    /* Of such a base, within the function `user`. */
    uint32_t user;
    uint64_t only_pointer; /* the value number that all its plain accesses go through, or 0 */
    uint8_t object;
} Definition;

typedef struct Reader {
    Unit *unit;
    const Dialect *dialect;
    GHashTable *ids, *mnemonics;
    GStringChunk *names;
    uint32_t offset;                         /* of the instruction, in bytes */
    uint32_t function;                       /* the id of the one that is open, or 0 */
    uint32_t first;                          /* its first record */
    const Definition *objects[MOST_OBJECTS]; /* the bases that it accesses */
    unsigned object_count;
    unsigned argument_count;
    GArray *terms, *kept; /* of the open function */
} Reader;

static inline Definition *definition(const Reader *reader, uint32_t id) {
    Definition *found = g_hash_table_lookup(reader->ids, GUINT_TO_POINTER(id));
    if (!found)
        g_hash_table_insert(reader->ids, GUINT_TO_POINTER(id), found = g_new0(Definition, 1));
    return found;
}

/* NULL for a number that the tables lack. */
static inline const Qualifier *numbered(const Reader *reader, Qualified field, uint32_t number) {
    for (const Qualifier *next = reader->dialect->qualifiers; next->word; next++)
        if (next->field == field && next->number == number)
            return next;
    return NULL;
}

static inline const Qualifier *storage_class_of(const Reader *reader, const Definition *pointer) {
    const Definition *type = definition(reader, pointer->type);
    return type->has_value ? numbered(reader, QUALIFIES_SPACE, type->value) : NULL;
}

/* spirv_objects.c: for each instruction of a function, for each access, and at its end. */
void spirv_follow_value(const Reader *reader, const spv_parsed_instruction_t *parsed);
void spirv_note_object(Reader *reader, uint32_t id, Instruction *record);
void spirv_settle_objects(Reader *reader);

/* spirv_terms.c: for each declaration, and for each record. A branch gives the operand that is its
 * label, and any other 0. */
void spirv_note_declaration(const Reader *reader, const spv_parsed_instruction_t *parsed);
void spirv_keep_terms(const Reader *reader, const spv_parsed_instruction_t *parsed,
                      const Instruction *record, unsigned label_operand);
unsigned spirv_read_terms(const Code *code, uint32_t index, GArray *terms);

#endif
