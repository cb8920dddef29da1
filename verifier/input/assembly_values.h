/* The syntax of operands in assembly, with constant expressions and the symbols that `.set` and `=`
 * give values. */
#ifndef FENCELINE_INPUT_ASSEMBLY_VALUES_H
#define FENCELINE_INPUT_ASSEMBLY_VALUES_H

#include "input/text.h"
#include "target/encoding.h"

typedef struct Symbols Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);

/* Definitions come in the order of the text, and before any expression is taken. */
void symbols_define(Symbols *symbols, Text name, Text expression);

/* Takes the longest expression at the front of `text`, which lies in the same text as the
 * definitions: a symbol has the value that it was last given above. False if it is no constant. */
bool take_expression(Symbols *symbols, Text *text, int64_t *value);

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

/* A whole number, or a constant expression. */
bool token_integer(Symbols *symbols, Text token, int64_t *value);

Value token_value(const Encoding *encoding, Symbols *symbols, Text token);

/* Takes a label off the front of `text`, and gives its value. Else it leaves the text alone. */
typedef bool TakeLabel(void *context, Text *text, int64_t *value);

/* Takes an expression in which labels have values too. */
bool take_label_expression(Symbols *symbols, Text *text, TakeLabel *take_label, void *context,
                           int64_t *value);

#endif
