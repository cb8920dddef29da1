/* Limits on code, far above real use. docs/inputs.md states them. */
#ifndef FENCELINE_INPUT_CODE_LIMITS_H
#define FENCELINE_INPUT_CODE_LIMITS_H

#include <glib.h>

#define MOST_INSTRUCTIONS 16777216 /* in one function of assembly, PTX or SPIR-V */
#define MOST_CODE_MIB 256          /* in one function of machine code */
#define MOST_LINE_MIB 1            /* in one instruction of text; data and comments may be longer */
#define MOST_NESTING 256           /* of parentheses in assembly, and of braces in PTX */
#define MOST_SOURCE_MIB 256        /* of source for the assembler, with what it includes */
#define MOST_GROWTH 32             /* copies of routines, for each instruction of a function */
#define MOST_COPIES 4194304        /* and in all */
#define MOST_INCLUDES 256
#define ASSEMBLER_SECONDS 20 /* and one more for each 10,000 lines that it is given */
#define ASSEMBLER_MIB 1024

#define PAST_SOURCE "past the limit of " G_STRINGIFY(MOST_SOURCE_MIB) " MiB"
#define PAST_INSTRUCTIONS "is past the limit of " G_STRINGIFY(MOST_INSTRUCTIONS) " instructions"
#define PAST_CODE "is past the limit of " G_STRINGIFY(MOST_CODE_MIB) " MiB for a function"
#define PAST_COPIES "its calls and computed jumps have more paths than can be followed"
#define PAST_LINE "the instruction is past the limit of " G_STRINGIFY(MOST_LINE_MIB) " MiB"
#define PAST_NESTING "nest more than " G_STRINGIFY(MOST_NESTING) " deep"

#endif
