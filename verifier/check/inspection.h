/* One function under the rules that need no intent. Each rule is a file of this folder. */
#ifndef FENCELINE_CHECK_INSPECTION_H
#define FENCELINE_CHECK_INSPECTION_H

#include "analysis/graph.h"
#include "input/module.h"
#include "report/finding.h"

typedef struct Inspection {
    const Function *function;
    const Code *code;
    bool advice;
    Events events;
    unsigned effects;          /* bit n: some event has Effect n */
    uint32_t cache_operations; /* the same for the cache operations of its instruction set */
    bool writes_back;
    bool copies;         /* some instruction copies to or from LDS */
    GPtrArray *findings; /* NULL until there is one */
    Graph graph;         /* see inspection_graph */
} Inspection;

typedef struct Program Program;

typedef struct Checks {
    bool advice;
    Program *program; /* the intent, or NULL */
    bool skips[GROUP_COUNT];
} Checks;

/* An array of Finding in the order of the code, or NULL. */
GPtrArray *inspect_function(const Function *function, const Checks *checks);

/* The same for one rule alone: that every instruction can be followed. */
GPtrArray *inspect_readability(const Function *function);

/* Built when a rule first asks, since most functions give most rules nothing to do. */
const Graph *inspection_graph(Inspection *inspection);

static inline bool inspection_has(const Inspection *inspection, Effect effect) {
    return inspection->effects >> effect & 1;
}

/* Takes the finding, and places it at an instruction. */
void inspection_report(Inspection *inspection, uint32_t instruction, Finding *finding);

/* The same, with that instruction alone as its excerpt. */
static inline void inspection_report_quoting(Inspection *inspection, uint32_t instruction,
                                             Finding *finding) {
    finding_set_excerpt(finding, inspection->code, instruction, instruction, instruction, NULL);
    inspection_report(inspection, instruction, finding);
}

/* Whether the cache bits of a load or a store give it a wider scope than a plain one has. */
static inline bool has_scope_bits(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    return isa_policy(code->isa, effect, code->instructions[index].bits)->scope >
           isa_policy(code->isa, effect, 0)->scope;
}

/* Whether an instruction is a vector access that may be to global memory. A spill through a buffer
 * cannot be told from one. */
bool reaches_global_memory(const Code *code, uint32_t index);

void check_cache_bits(Inspection *inspection, uint32_t index);
void check_qualifiers(Inspection *inspection);
void check_writebacks(Inspection *inspection);
void check_invalidates(Inspection *inspection);
void check_registers(Inspection *inspection);
void check_lds_hazards(Inspection *inspection);
void advise_on_waste(Inspection *inspection);
void advise_on_barriers(Inspection *inspection);

#endif
