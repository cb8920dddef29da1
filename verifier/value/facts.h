/* What rules ask of one function, each part built on first use, and what they have found in it. */
#ifndef FENCELINE_VALUE_FACTS_H
#define FENCELINE_VALUE_FACTS_H

#include "base/lookup.h"
#include "flow/budget.h"
#include "target/finding.h"
#include "value/values.h"

typedef struct Facts {
    const Function *function;
    const Code *code;
    bool advice, trusts_source;
    const bool *is_off; /* by rule, or NULL */
    bool cites_source;  /* findings are to stand at the user's source */
    bool is_unkept;     /* the code was made for this run, so nobody can look at its lines */
    const GArray *tags; /* of SourcePlace: what the debug lines of the code stand for, or NULL */
    Events events;
    unsigned effects;          /* bit n: some event has Effect n */
    uint32_t cache_operations; /* the same for the cache operations of its instruction set */
    bool writes_back;
    bool copies;                 /* some instruction copies to or from LDS */
    GPtrArray *findings;         /* NULL until there is one */
    Cfg graph;                   /* see facts_cfg */
    Values *values;              /* see facts_values */
    struct Addresses *addresses; /* see facts_addresses */
    Budget address_budget;
    GArray *lds_hazards;     /* those that rules/lds has reported, or NULL */
    struct Indexes *indexes; /* while the register rules run on code that has indexing */
} Facts;

/* Built when a rule first asks, since most functions give most rules nothing to do. */
const Cfg *facts_cfg(Facts *facts);

/* On that graph, in DETAIL_ALL. */
const Values *facts_values(Facts *facts);

/* On that graph, unfolded. Each call starts their budget afresh, so a rule asks once. */
struct Addresses *facts_addresses(Facts *facts);

/* Those if a rule has asked for them, and else far cheaper ones that follow a loop for a few trips.
 */
struct Addresses *facts_brief_addresses(Facts *facts);

/* Whether an instruction can be reached only through a trap that ends the wave. No rule reports
 * such a one. */
static inline bool facts_is_dead(Facts *facts, uint32_t index) {
    return G_UNLIKELY(facts->code->has_traps) && index != NO_INSTRUCTION &&
           facts_cfg(facts)->blocks[cfg_block_of(facts_cfg(facts), index)].is_dead;
}

/* A finding speaks for all that its fix mends, so a rule that is off must make none. */
static inline bool facts_runs(const Facts *facts, RuleId rule) {
    return !facts->is_off || !facts->is_off[rule];
}

static inline bool facts_has(const Facts *facts, Effect effect) {
    return facts->effects >> effect & 1;
}

/* Those from one instruction up to another. */
static inline Events events_between(Events events, uint32_t first, uint32_t end) {
    events.first += PARTITION_POINT(i, events.end - events.first, events.first[i] < first);
    return (Events){events.first,
                    events.first + PARTITION_POINT(i, MIN(events.end - events.first, end - first),
                                                   events.first[i] < end)};
}

/* How a wave arrives at a barrier. Where barriers are split that is a signal, and EFFECT_BARRIER
 * only waits. */
static inline Effect facts_arrival(const Facts *facts) {
    return facts_has(facts, EFFECT_SIGNAL) ? EFFECT_SIGNAL : EFFECT_BARRIER;
}

/* Whether a signal or a wait has this constant for the number of its barrier. */
static inline bool names_barrier(const Operands *operands, int number) {
    return operands->count && operands->list[0].flags & OPERAND_CONSTANT &&
           (int16_t)operands->list[0].value == number;
}

/* Frees the facts, and gives an array of Finding in the order of the code, or NULL. */
GPtrArray *facts_conclude(Facts *facts);

/* Takes the finding, and places it at an instruction. */
void facts_report(Facts *facts, uint32_t instruction, Finding *finding);

/* A new string by which a message points to another instruction, such as "line 12" or "0x1f0". */
char *facts_cite(const Facts *facts, uint32_t instruction);

/* Gives a finding the other instructions that its fix mends. It sorts them. */
void facts_list_mended(const Facts *facts, Finding *finding, uint32_t *instructions,
                       uint32_t count);

/* As facts_report, with that instruction alone as its excerpt. */
static inline void facts_report_quoting(Facts *facts, uint32_t instruction, Finding *finding) {
    finding_set_excerpt(finding, facts->code, instruction, instruction, instruction, NULL);
    facts_report(facts, instruction, finding);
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

#endif
