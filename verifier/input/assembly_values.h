/* The syntax of operands in assembly. */
#ifndef FENCELINE_INPUT_ASSEMBLY_VALUES_H
#define FENCELINE_INPUT_ASSEMBLY_VALUES_H

#include "input/assembly_symbols.h"
#include "target/encoding.h"

typedef enum ValueKind {
    VALUE_REGISTER,
    VALUE_CONSTANT,
    VALUE_OFF,
    VALUE_OTHER,     /* a modifier, or an expression that is no constant */
    VALUE_UNREADABLE /* a register whose number is no constant */
} ValueKind;

typedef struct Value {
    ValueKind kind;
    uint32_t number; /* an operand code, or the constant */
    unsigned count;
    unsigned half; /* its OperandFlag, if it names one */
} Value;

/* Takes the next operand or modifier off the front of `rest`. */
bool next_token(Text *rest, Text *token);

/* Whether the token begins with `prefix`, in any letter case; if so it loses it. */
bool take_prefix(Text *token, const char *prefix);

/* A whole number, or a constant expression. */
bool token_integer(Symbols *symbols, Text token, int64_t *value);

Value token_value(const Encoding *encoding, Symbols *symbols, Text token);

#endif
