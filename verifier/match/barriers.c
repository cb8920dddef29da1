/* The operands of a PTX barrier: its number, and how many threads meet there. */
#include "match/match.h"

static BarrierOperands operands_of(const Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    const Code *code = &match->code;
    if (code->isa->dialect->format != DIALECT_PTX)
        return intent->barrier;
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    code->reader->read_terms(code, pairing_site(match, pairing), terms);
    uint32_t found[] = {OPERAND_NOT_CONSTANT, 0};
    /* One that reduces has its result before these two, and its predicate after them. */
    unsigned first =
        intent->cell.returns + (terms->len && ((Term *)terms->data)->use == TERM_GUARD);
    for (unsigned i = 0; i < 2 && first + i + intent->cell.returns < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, first + i);
        found[i] = term->kind == TERM_CONSTANT ? term->number : OPERAND_NOT_CONSTANT;
    }
    return (BarrierOperands){found[0], found[1]};
}

static Likeness compare(uint32_t first, uint32_t second) {
    return first == OPERAND_NOT_CONSTANT || second == OPERAND_NOT_CONSTANT ? MAY_DIFFER
           : first == second                                               ? ALIKE
                                                                           : DIFFERENT;
}

Likeness barrier_likeness(const Match *match, const NodePairing *pairing) {
    if (!match->events.is_virtual || pairing_node(match, pairing)->kind != NODE_BARRIER ||
        !pairing_has_place(pairing))
        return ALIKE;
    BarrierOperands due = pairing_intent(match, pairing)->barrier,
                    given = operands_of(match, pairing);
    return MAX(compare(due.number, given.number), compare(due.threads, given.threads));
}

/* A new string, such as "barrier 1 of 64 threads". */
static char *text_of(BarrierOperands barrier) {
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
    g_autofree char *given = text_of(operands_of(match, pairing)), *due = text_of(intent->barrier);
    Finding *finding = finding_new(RULE_MISSING_BARRIER, "%s stands where %s is due", given, due);
    finding_set_excerpt(finding, &match->code, site, site, site, NULL);
    report_intent(&match->reporter, intent, site, finding);
}
