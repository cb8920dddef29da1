/* What the generator makes of tables/encodings/. The arrays are shared by every encoding and refer
 * to each other by index, so that they need no relocation. Index 0 of each means "none". */
#ifndef FENCELINE_TARGET_ENCODING_H
#define FENCELINE_TARGET_ENCODING_H

#include "target/isa.h"

enum {
    WORD_BYTES = 4,
    MOST_WORDS = 7, /* of an instruction and its literal */
    LEAD_SHIFT = 23,
    LEAD_COUNT = 1 << (32 - LEAD_SHIFT),
    PATTERN_WORDS = 3,
    QUICK_OPERANDS = 4,
    USUAL_SPANS = 4,
    MOST_SELECTORS = 4,
    MOST_MODIFIER_PIECES = 5
};

/* An operand code is a scalar or a constant below CODE_VECTOR; these two bits tell the rest. */
enum { CODE_VECTOR = 256, CODE_ACCUMULATOR = 512, CODE_HIGH_HALF = 128 };

/* Some bits of one word, rotated left and then masked. */
typedef struct BitPiece {
    uint32_t mask;
    uint8_t word, rotation;
} BitPiece;

typedef struct BitField {
    BitPiece pieces[2];
    uint32_t flip;
    uint32_t sign; /* the sign bit, if it has one */
} BitField;

typedef struct ModifierLayout {
    uint64_t any; /* all the pieces, which lie in the first two words */
    BitPiece pieces[MOST_MODIFIER_PIECES];
} ModifierLayout;

/* A register count that depends on other fields. Their values, end to end, index `counts`. */
typedef struct Sizing {
    uint16_t selectors[MOST_SELECTORS];
    uint8_t widths[MOST_SELECTORS];
    uint32_t counts; /* in encoding_counts */
} Sizing;

typedef enum SpecKind {
    SPEC_REGISTER,
    SPEC_SOURCE, /* a register field that may ask for a literal */
    SPEC_LITERAL,
    SPEC_IMMEDIATE,
    SPEC_TARGET,
    SPEC_SYMBOLIC,
    SPEC_SECOND, /* begins the second half of a dual instruction; counts[0] is its operation */
    SPEC_OFFSET,
    SPEC_SECOND_OFFSET,
    SPEC_GUARD,
    SPEC_TABLE,
    SPEC_COUNT,
    SPEC_SELECTOR,
    SPEC_MODIFIERS
} SpecKind;

typedef enum SpecTrait {
    TRAIT_POSITIONAL = 1, /* assembly gives it a place among the operands */
    TRAIT_CONTINUES = 2,  /* it shares a bracketed list with the operand before it */
    TRAIT_FIXED = 4,      /* there is only one register that it can be */
    TRAIT_HALF = 8,
    TRAIT_OPTIONAL = 16 /* it is left out where another would be printed as off */
} SpecTrait;

typedef struct OperandSpec {
    uint16_t field;
    uint16_t high; /* the field that picks the half; with none, CODE_HIGH_HALF does */
    uint16_t sizing;
    uint16_t text;
    uint8_t kind, traits, window;
    uint8_t counts[2]; /* in wave32 and in wave64 */
    uint8_t flags[2];  /* without and with any of `with_bits`; 0 means that it is absent */
    uint8_t with_bits;
} OperandSpec;

/* A shortcut for the opcodes whose operands are all plain registers or constants, which are most.
 * The operand is `template`, masked with its code's `keep` and joined with its `set`. */
typedef struct QuickSpec {
    Operand template[2]; /* in wave32 and in wave64 */
    uint16_t mask, flip;
    uint8_t shift; /* within the first two words */
} QuickSpec;

typedef struct QuickCode {
    Operand keep, set;
} QuickCode;

/* A run of operand codes that an instruction may name. Its spans cover all its registers, and
 * those that it may write come first. */
typedef struct CodeSpan {
    uint64_t uses;          /* a byte for each code, as in a RegisterFilter */
    uint32_t mask, base;    /* the first code is the masked word plus `base` */
    uint8_t byte, rotation; /* where the word lies, and how far it is first rotated right */
} CodeSpan;

/* What is left to do once the opcode is known. */
typedef enum Finish {
    FINISH_NONE,
    FINISH_LIST, /* among the Events, as all those below are too */
    FINISH_BITS,
    FINISH_VARIANT_AND_BITS, /* in a slot only: its variants are all of one length */
    FINISH_WAIT,
    FINISH_WAIT_WITH_REGISTER,
    FINISH_BRANCH,
    FINISH_GET_PC,
    FINISH_TRANSFER,
    FINISH_RARE,  /* a trap, or a part of relative addressing */
    FINISH_CHOOSE /* in a slot only: the opcode or the length takes a closer look */
} Finish;

/* One mnemonic in one format. `Instruction.opcode` indexes these. */
typedef struct Opcode {
    uint16_t name, suffix; /* texts */
    uint16_t operands;     /* in encoding_specs */
    uint16_t words;        /* the same, for what is printed after the operands */
    uint16_t choices;
    uint16_t
        quick; /* in encoding_quick_specs: its guard field, and then at least QUICK_OPERANDS more */
    uint16_t spans;  /* in encoding_spans, where at least USUAL_SPANS can be read; or 0 */
    uint16_t detail; /* a modifier layout for FINISH_BITS; else the field of the immediate */
    uint8_t operand_count, word_count, quick_count, span_count;
    uint8_t class_id, finish;
    uint8_t bytes, literal_bytes;
    uint8_t alu_operation;
    uint8_t offset_shift; /* from the unit of its offsets to bytes */
    bool has_offset, shows_suffix;
} Opcode;

typedef struct BitPattern {
    uint32_t mask[PATTERN_WORDS], value[PATTERN_WORDS];
} BitPattern;

/* An instruction that matches the pattern is really this opcode. Pattern 0 ends a list. */
typedef struct Choice {
    uint16_t pattern, opcode;
} Choice;

/* An opcode, its class from bit SLOT_CLASS up, and its Finish from bit SLOT_FINISH up. */
typedef uint32_t Slot;
enum { SLOT_CLASS = 16, SLOT_FINISH = 24 };

/* Finds, in all the source fields of the first two words at once, any that may lengthen the
 * instruction: one whose `care` bits equal `want`. `lows` and `highs` are the fields' end bits. */
typedef struct SourceTest {
    uint64_t want, care, lows, highs;
} SourceTest;

/* For one value of the first word's top bits: which further bits select a slot. */
typedef struct Lead {
    _Alignas(64) SourceTest test; /* one cache line, found by a shift */
    uint32_t slots, mask, shift;
} Lead;

typedef enum CodeKind { CODE_NONE, CODE_REGISTER, CODE_CONSTANT, CODE_LITERAL } CodeKind;

typedef struct ScalarCode {
    int32_t value; /* a register, a constant, or the size of the literal */
    uint16_t name;
    uint8_t kind;
    uint8_t most; /* registers from here on; of a literal, the longest format that may ask for it */
} ScalarCode;

/* A run of codes under one name: a numbered file, a pair with two halves, or one register. */
typedef struct RegisterName {
    uint16_t name;
    uint8_t first, count;
    bool numbered;
} RegisterName;

typedef struct Encoding {
    const char *name;
    uint32_t leads;
    uint32_t lengths; /* in encoding_lengths: the usual one for each top byte of the first word */
    uint32_t forms;   /* in encoding_form_lists, which a mnemonic's text then indexes */
    uint16_t codes;   /* in encoding_codes */
    uint16_t quick_codes;
    uint16_t register_names; /* a list that ends with name 0 */
    bool has_wave32, has_wave64;
} Encoding;

extern const char encoding_characters[];
extern const uint32_t encoding_texts[]; /* where each begins, and then where the last ends */
extern const BitField encoding_fields[];
extern const ModifierLayout encoding_modifier_layouts[];
extern const Sizing encoding_sizings[];
extern const uint8_t encoding_counts[];
extern const OperandSpec encoding_specs[];
extern const QuickSpec encoding_quick_specs[];
extern const QuickCode encoding_quick_codes[];
extern const CodeSpan encoding_spans[];
extern const Opcode encoding_opcodes[];
extern const BitPattern encoding_patterns[];
extern const Choice encoding_choices[];
extern const Slot encoding_slots[];
extern const Lead encoding_leads[];
extern const uint8_t encoding_lengths[];
extern const ScalarCode encoding_codes[];
extern const RegisterName encoding_register_names[];

/* Mnemonics are the first texts. The hash table holds their numbers, and is probed linearly. */
extern const uint16_t encoding_mnemonic_hash[];
extern const uint32_t encoding_mnemonic_mask;
extern const uint16_t encoding_form_lists[];
extern const uint16_t encoding_forms[]; /* lists of opcodes that end with 0, shortest form first */

static inline const char *encoding_text(unsigned text) {
    return &encoding_characters[encoding_texts[text]];
}

/* Where there is a choice, wave32 is the default. */
static inline bool encoding_uses_wave64(const Encoding *encoding, bool asked_for) {
    return encoding->has_wave64 && (asked_for || !encoding->has_wave32);
}

#define FOR_EACH_SPEC(spec, opcode)                                                                \
    for (const OperandSpec *(spec) = &encoding_specs[(opcode)->operands],                          \
                           *spec##_end = (spec) + (opcode)->operand_count;                         \
         (spec) < spec##_end; (spec)++)

#endif
