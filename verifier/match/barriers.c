/* The operands of a barrier: its number, and in PTX how many threads meet there. */
#include "match/match.h"

static BarrierOperands operands_of(const Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    const Code *code = &match->code;
    uint32_t site = pairing_site(match, pairing);
    if (!code->isa->dialect) {
        int number = intent->barrier.number ? code_barrier_number(code, site) : 0;
        return (BarrierOperands){.number = number ? (uint32_t)number : intent->barrier.number};
    }
    return code->isa->dialect->format == DIALECT_PTX
               ? virtual_barrier_operands(code, site, intent->cell.returns)
               : intent->barrier;
}

/* The halves of a cluster's barrier differ in their orderings. */
static bool is_weaker(const Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    return intent->states == STATES_RECORD &&
           !ordering_covers(
               strength_ordering(match->code.instructions[pairing_site(match, pairing)].bits),
               strength_ordering(intent->stated.bits));
}

static Likeness compare(uint32_t first, uint32_t second) {
    return first == OPERAND_NOT_CONSTANT || second == OPERAND_NOT_CONSTANT ? MAY_DIFFER
           : first == second                                               ? ALIKE
                                                                           : DIFFERENT;
}

Likeness barrier_likeness(const Match *match, const NodePairing *pairing) {
    NodeKind kind = pairing_node(match, pairing)->kind;
    if ((kind != NODE_BARRIER && kind != NODE_SIGNAL) || !pairing_has_place(pairing))
        return ALIKE;
    BarrierOperands due = pairing_intent(match, pairing)->barrier,
                    given = operands_of(match, pairing);
    if (!match->events.is_virtual)
        return due.number == given.number ? ALIKE : DIFFERENT;
    return is_weaker(match, pairing)
               ? DIFFERENT
               : MAX(compare(due.number, given.number), compare(due.threads, given.threads));
}

/* A new string, such as "barrier 1 of 64 threads". */
static char *text_of(BarrierOperands barrier, bool is_virtual) {
    if (barrier.number == (uint32_t)CLUSTER_BARRIER ||
        (!is_virtual && barrier.number == (uint32_t)GROUP_BARRIER))
        return g_strdup(barrier.number == (uint32_t)CLUSTER_BARRIER ? "the cluster's barrier"
                                                                    : "the work-group's barrier");
    GString *text = g_string_new("barrier");
    if (barrier.number != OPERAND_NOT_CONSTANT)
        g_string_append_printf(text, " %u", barrier.number);
    if (barrier.threads && barrier.threads != OPERAND_NOT_CONSTANT)
        g_string_append_printf(text, " of %u threads", barrier.threads);
    return g_string_free(text, FALSE);
}

void report_other_barrier(Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    uint32_t site = pairing_site(match, pairing);
    g_autofree char *given = text_of(operands_of(match, pairing), match->events.is_virtual),
                    *due = text_of(intent->barrier, match->events.is_virtual);
    Finding *finding =
        is_weaker(match, pairing) && g_str_equal(given, due)
            ? finding_new(RULE_WEAK_ORDERING, "%s lacks the ordering %s", given,
                          ordering_names[strength_ordering(intent->stated.bits)])
            : finding_new(RULE_MISSING_BARRIER, "%s stands where %s is due", given, due);
    finding_set_excerpt(finding, &match->code, site, site, site, NULL);
    report_intent(&match->reporter, intent, site, finding);
}
