/* A file of a virtual instruction set, read whole into records. */
#ifndef FENCELINE_INPUT_VIRTUAL_UNIT_H
#define FENCELINE_INPUT_VIRTUAL_UNIT_H

#include "input/text.h"
#include "target/dialect.h"

/* What CodeReader.read_terms gives for one record. */
typedef struct KeptTerms {
    uint32_t end; /* among the terms, which follow those of the record before */
    uint32_t arithmetic;
} KeptTerms;

typedef struct UnitFunction {
    char *name;
    uint32_t first, count; /* records */
    bool is_kernel;
    GArray *terms, *kept; /* of SPIR-V, whose operands only its parser can tell apart */
} UnitFunction;

typedef struct Unit {
    Text bytes; /* Instruction.offset counts from their start */
    const CodeReader *reader;
    const Processor *processor; /* NULL when the tables lack the file's target */
    GArray *functions, *records;
    GArray *lines; /* of text: one uint32_t for each record */
    char *refusal; /* what follows the file's name in a message, or NULL */
} Unit;

/* NULL when the bytes are of no virtual instruction set. They must outlive the unit. */
Unit *unit_read(const char *bytes, size_t size);
void unit_free(Unit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unit, unit_free)

static inline UnitFunction *unit_function(const Unit *unit, size_t index) {
    return &g_array_index(unit->functions, UnitFunction, index);
}

static inline Instruction *unit_record(const Unit *unit, size_t index) {
    return &g_array_index(unit->records, Instruction, index);
}

Code unit_code(const Unit *unit, size_t index);

/* The parts of the readers. */
bool is_ptx(Text rest);
bool is_spirv(Text bytes);
void ptx_read(Unit *unit);
void spirv_read(Unit *unit);

/* A virtual instruction has terms in place of machine registers, so this gives none. */
bool unit_read_operands(const Code *code, uint32_t index, Operands *operands);

/* forms.c holds the qualifiers of one instruction to the rows of virtual/forms.csv. */

typedef struct Phrase {
    const Processor *processor;
    unsigned version; /* of the file, in tenths */
    const Opname *mnemonic;
    uint64_t words;
    Flaw flaw; /* one that a single word has shown */
} Phrase;

void phrase_add(Phrase *phrase, const Word *word);

/* Gives the record its flaw, if the phrase fits no form. */
void phrase_mark(const Phrase *phrase, Instruction *record);

#endif
