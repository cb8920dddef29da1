#include "rules/races/groups.h"

#include "base/bits.h"

BarrierKind barrier_kind(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    Operands operands;
    if ((effect != EFFECT_SIGNAL && effect != EFFECT_BARRIER) ||
        !code->reader->read_operands(code, index, &operands))
        return BARRIER_OTHER;
    if (!operands.count || names_barrier(&operands, GROUP_BARRIER))
        return BARRIER_GROUP;
    if (names_barrier(&operands, CLUSTER_BARRIER))
        return BARRIER_CLUSTER;
    return (int16_t)operands.list[0].value > 0 ? BARRIER_NAMED : BARRIER_OTHER;
}

uint32_t sure_threads(const Function *function) {
    enum { USUAL_BOUND = 256 };
    GroupSize size = function_group_size(function);
    bool is_default =
        size.most == MOST_GROUP_THREADS || (size.has_language && size.most == USUAL_BOUND);
    return size.required[0] ||
                   (size.most && !is_default && function_launch(function).dimensions == 1)
               ? size.most
               : 1;
}

char *name_waves(uint32_t waves) {
    GString *text = g_string_new(waves & (waves - 1) ? "waves" : "wave");
    const char *separator = " ";
    FOR_EACH_BIT(first, waves & ~(waves << 1)) {
        unsigned last = first + __builtin_ctzll(~(uint64_t)(waves >> first)) - 1;
        g_string_append_printf(text, "%s%u", separator, first);
        if (last > first)
            g_string_append_printf(text, "-%u", last);
        separator = ", ";
    }
    return g_string_free(text, FALSE);
}

void report_races_not_analysed(Facts *facts, const char *what) {
    facts_report(facts, 0,
                 finding_new(RULE_RACES_NOT_ANALYSED, "%s would pass the limit on work", what));
}
