#include "rules/rules.h"

#include "sequence/breach.h"
#include "sequence/resemblance.h"

/* Gives the memory of the list, if the reader had none. */
static uint32_t *list_events(const Code *code, Events *events) {
    *events = code->events;
    if (events->first)
        return NULL;
    uint32_t *list = g_new(uint32_t, code->count), *end = list;
    for (uint32_t i = 0; i < code->count; i++) {
        *end = i;
        end += !class_at(code, i)->only_computes | (code->instructions[i].bits != 0);
    }
    *events = (Events){list, end};
    return list;
}

static void note_cache_operation(Facts *facts, uint32_t index) {
    const CacheOperation *operation = code_cache_operation(facts->code, index);
    if (!operation)
        return;
    facts->cache_operations |= 1U << (operation - facts->code->isa->cache_operations);
    facts->writes_back |= operation->writes_back;
}

/* The one pass that every function gets, so it only ticks off effects. Says whether any instruction
 * cannot be followed. */
static bool scan(Facts *facts) {
    const Instruction *instructions = facts->code->instructions;
    const InstructionClass *classes = facts->code->isa->classes;
    unsigned effects = 0, targetless = 0;
    bool copies = false;
    for (Events left = facts->events; left.first < left.end; left.first++) {
        const Instruction *instruction = &instructions[*left.first];
        const InstructionClass *class = &classes[instruction->class_id];
        effects |= 1U << class->effect;
        targetless |= (unsigned)(instruction->target == NO_INSTRUCTION) << class->effect;
        copies |= class->copies;
        if (G_UNLIKELY(instruction->bits))
            check_cache_bits(facts, *left.first);
        if (G_UNLIKELY(class->effect == EFFECT_CACHE))
            note_cache_operation(facts, *left.first);
    }
    facts->effects = effects;
    facts->copies = copies;
    return facts_has(facts, EFFECT_UNKNOWN) ||
           targetless & (1U << EFFECT_JUMP | 1U << EFFECT_BRANCH);
}

void check_readability(Facts *facts) {
    const Cfg *graph = facts_cfg(facts);
    if (graph->unreadable != NO_INSTRUCTION)
        facts_report(facts, graph->unreadable, finding_unreadable(graph));
}

static void drop_dead_findings(Facts *facts) {
    g_autoptr(GPtrArray) all = g_steal_pointer(&facts->findings);
    for (unsigned i = 0; i < all->len; i++)
        if (!facts_is_dead(facts, ((const Finding *)all->pdata[i])->record))
            facts->findings = findings_add(facts->findings, g_steal_pointer(&all->pdata[i]));
}

static void report_no_sequences(Facts *facts, uint32_t index) {
    facts_report(
        facts, index,
        finding_new(RULE_NO_SEQUENCES,
                    "%s has no documented sequences, so its atomics and fences are not judged",
                    facts->code->processor->name));
}

/* Code with no atomic, no scope and no cache operation has nothing that a sequence could rule. */
static void find_unruled(Facts *facts) {
    const Code *code = facts->code;
    for (Events left = facts->events; left.first < left.end; left.first++) {
        const InstructionClass *class = class_at(code, *left.first);
        if (class->effect == EFFECT_CACHE ||
            (class->memories & MEMORY_GLOBAL &&
             (class->effect == EFFECT_ATOMIC || has_scope_bits(code, *left.first))))
            return report_no_sequences(facts, *left.first);
    }
}

void run_rules(Facts *facts, const bool skips[GROUP_COUNT]) {
    bool is_documented = !facts->code->processor->family->lacks_sequences;
    bool sequences = !skips[GROUP_SEQUENCES] && is_documented, lds = !skips[GROUP_LDS];
    if (facts->code->isa->dialect) {
        check_qualifiers(facts);
        return;
    }
    g_autofree uint32_t *own_events G_GNUC_UNUSED = list_events(facts->code, &facts->events);
    if (scan(facts))
        check_readability(facts);
    if (!is_documented)
        find_unruled(facts);
    if (sequences && facts->writes_back)
        check_writebacks(facts);
    if (sequences && facts->cache_operations)
        check_invalidates(facts);
    if (!skips[GROUP_REGISTERS])
        check_registers(facts);
    if (lds && (facts->copies || facts_has(facts, EFFECT_BARRIER)))
        check_lds_hazards(facts);
    if (!skips[GROUP_RACES]) {
        check_barrier_counts(facts);
        check_split_barriers(facts);
        check_lds_bytes(facts);
        check_data_races(facts);
    }
    if (!skips[GROUP_RACES] && is_documented)
        check_handovers(facts);
    if (facts->advice && sequences)
        advise_on_waste(facts);
    if (facts->advice && lds && facts_has(facts, EFFECT_BARRIER))
        advise_on_barriers(facts);
    if (facts->findings && facts->code->has_traps)
        drop_dead_findings(facts);
}
