/* The probes of the address-spaces suite. In source, `subject` is a Placement, and for a conversion
 * `other` is the one converted to. In LLVM IR, `subject` is a SpaceNumber. */
#ifndef FENCELINE_CONFORM_SPACE_PROBES_H
#define FENCELINE_CONFORM_SPACE_PROBES_H

#include "conform/suite.h"
#include "target/spaces.h"

#define PRODUCT_IR "ir"

/* In the order of their products: IR, messages, assembly. */
typedef enum SpaceQuestion {
    ASK_NUMBER,
    ASK_SIZE,
    ASK_NULL,
    ASK_SPELL, /* whether a spelling is taken at all */
    ASK_ASSIGN,
    ASK_CAST,
    ASK_WRITE,
    ASK_LOAD,
    ASK_STORE,
    ASK_COUNT
} SpaceQuestion;

/* The first word of its symbol. */
const char *space_probe_question(const Probe *probe);

/* Where the probe's space lands. */
const SpaceNumber *space_probe_number(const Target *target, const Probe *probe);

/* Appends the probe's source, which is one line in the languages of the C family. */
void space_probe_append(GString *text, const Target *target, const Probe *probe,
                        const char *symbol);

GPtrArray *space_judge_code(const Target *target, const Probe *probe, const Code *code);
GPtrArray *space_judge_text(const Target *target, const Probe *probe, const char *symbol,
                            const char *output);

#endif
