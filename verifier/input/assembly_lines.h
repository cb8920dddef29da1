/* The lines of assembly source as they are written, with macros and conditions unexpanded. */
#ifndef FENCELINE_INPUT_ASSEMBLY_LINES_H
#define FENCELINE_INPUT_ASSEMBLY_LINES_H

#include "input/text.h"

typedef enum LineKind {
    LINE_EMPTY,      /* nothing but labels and comments */
    LINE_IN_BLOCK,   /* of a descriptor or of metadata, where no other directive may stand */
    LINE_HASH,       /* a comment, or for the C preprocessor; `word` follows the # */
    LINE_CONTINUED,  /* more of a #define, after a backslash */
    LINE_ASSIGNMENT, /* NAME = VALUE */
    LINE_STATEMENT   /* `word` is empty if it begins with no name */
} LineKind;

typedef struct SourceLine {
    LineKind kind;
    Text whole;
    Text word, operands; /* with no trailing comment */
    bool has_label, starts_in_comment;
} SourceLine;

/* Starts with `rest` alone. */
typedef struct SourceLines {
    Text rest;
    bool in_comment, in_block, in_definition;
} SourceLines;

bool source_next_line(SourceLines *lines, SourceLine *line);

/* Whether a line that starts with # shows that its file is for the C preprocessor. To the assembler
 * all such lines are comments, and "# if the lane is active" is meant as one. */
bool source_needs_preprocessor(Text line);

/* The name in `.include "NAME"` or `#include <NAME>`; empty for any other line. */
Text source_included_name(const SourceLine *line);

/* Whether a directive opens a body that `.end_` and its name closes. */
bool directive_opens_block(Text name);

/* Bytes in each value of `.long` and its like; 0 for any other directive. */
unsigned directive_data_size(Text name);

/* The name in a label that is no symbol to the assembler, as in "f(int*):" and in the
 * "0000000000001000 f:" of an old disassembler. Empty for any other line. */
Text source_printed_label(Text line);

/* listing_pasted.c: a new reference to the same lines, less colours, no-break spaces, timestamps
 * and line numbers. */
GBytes *without_decoration(GBytes *bytes);

/* Such as "$ llvm-objdump -d k.o" and "me@host:~$". */
bool is_shell_prompt(Text line);

#endif
