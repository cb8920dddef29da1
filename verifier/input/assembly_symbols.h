/* Constant expressions in assembly, and the symbols that `.set` and `=` give values. */
#ifndef FENCELINE_INPUT_ASSEMBLY_SYMBOLS_H
#define FENCELINE_INPUT_ASSEMBLY_SYMBOLS_H

#include "input/text.h"

typedef struct Symbols Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);

/* Definitions come in the order of the text, and before any expression is taken. */
void symbols_define(Symbols *symbols, Text name, Text expression);

/* Takes the longest expression at the front of `text`, which lies in the same text as the
 * definitions: a symbol has the value that it was last given above. False if it is no constant. */
bool take_expression(Symbols *symbols, Text *text, int64_t *value);

/* Takes a label off the front of `text`, and gives its value. Else it leaves the text alone. */
typedef bool TakeLabel(void *context, Text *text, int64_t *value);

/* The same, where labels have values too. */
bool take_label_expression(Symbols *symbols, Text *text, TakeLabel *take_label, void *context,
                           int64_t *value);

#endif
