/* Runs LLVM's assembler, and clang's preprocessor, on text in memory. */
#ifndef FENCELINE_INPUT_ASSEMBLER_H
#define FENCELINE_INPUT_ASSEMBLER_H

#include "input/assembly_includes.h"

/* Source made ready for the assembler. Its own line tables name the wrong file for an include and
 * leave out macros' bodies, so each statement gets a mark: a relocation that patches nothing. */

typedef struct Origin {
    const char *file; /* interned; NULL for the input itself */
    uint32_t line;    /* 0 if it is not known */
} Origin;

/* Where the code from `position` in the object's file came from. */
typedef struct Mark {
    uint64_t position;
    Origin used;    /* the statement outside any macro */
    Origin written; /* the statement in a macro's body, if it is in one */
} Mark;

typedef struct MarkedSource {
    GString *text;      /* of the input; the files that it includes are held in memory */
    GPtrArray *files;   /* the input first */
    GArray *origins;    /* of Origin: one for each line of those files, from 1 */
    GPtrArray *targets; /* the target ids that it names */
    bool has_instructions;
    char *problem;
} MarkedSource;

/* `is_preprocessed` says that the preprocessor made the text, and left its line markers there. */
MarkedSource marked_source_new(Text text, const Includes *includes, bool is_preprocessed);
void marked_source_clear(MarkedSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MarkedSource, marked_source_clear)

/* The origin of a line of `text` or of a held file, as the assembler names them. */
Origin marked_source_origin(const MarkedSource *source, const char *name, uint32_t line);

/* A new array of Mark, by position, from the object that was made of the source. `stray` gets
 * the origin of an instruction outside any executable section, if there is one. */
GArray *marked_source_read_marks(const MarkedSource *source, GBytes *object, Origin *stray);

typedef struct Assembling {
    const Input *input;
    const Includes *includes;
    const GPtrArray *definitions; /* or NULL */
    const Processor *processor;   /* NULL while it is not known */
    const char *target_id;        /* as in .amdgcn_target, or NULL */
} Assembling;

/* Whether the value in NAME=VALUE is text, which only the preprocessor can define. */
bool definition_is_text(const char *definition);

/* Each gives NULL on failure, with what follows the input's name in a message. */
GBytes *assembler_preprocess(const Assembling *assembling, Text text, char **refusal);
GBytes *assembler_assemble(const Assembling *assembling, const MarkedSource *source,
                           char **refusal);

#endif
