/* The operands of a PTX barrier: its number, and how many threads meet there. */
#include "match/virtual.h"

static uint32_t constant_in(char *operand) {
    char *end;
    uint64_t value = g_ascii_strtoull(g_strstrip(operand), &end, 0);
    return end == operand || end[*end == 'U'] ? OPERAND_NOT_CONSTANT
                                              : MIN(value, OPERAND_NOT_CONSTANT);
}

BarrierOperands barrier_operands_at(const Code *code, uint32_t site, const Intent *intent) {
    if (code->isa->dialect->format != DIALECT_PTX)
        return intent->barrier;
    g_autofree char *guarded = code_text(code, site);
    const char *text = *guarded == '@' ? g_strchug(guarded + strcspn(guarded, " ")) : guarded;
    g_auto(GStrv) operands = g_strsplit(text + strcspn(text, " %"), ",", -1);
    /* One that reduces has its result before these two, and its predicate after them. */
    int first = intent->cell.returns, count = (int)g_strv_length(operands) - 2 * first;
    return (BarrierOperands){count > 0 ? constant_in(operands[first]) : OPERAND_NOT_CONSTANT,
                             count > 1 ? constant_in(operands[first + 1]) : 0};
}

static bool parts_differ(uint32_t first, uint32_t second) {
    return first != second && first != OPERAND_NOT_CONSTANT && second != OPERAND_NOT_CONSTANT;
}

bool barriers_differ(BarrierOperands first, BarrierOperands second) {
    return parts_differ(first.number, second.number) || parts_differ(first.threads, second.threads);
}

char *barrier_operands_text(BarrierOperands barrier) {
    GString *text = g_string_new("barrier");
    if (barrier.number != OPERAND_NOT_CONSTANT)
        g_string_append_printf(text, " %u", barrier.number);
    if (barrier.threads && barrier.threads != OPERAND_NOT_CONSTANT)
        g_string_append_printf(text, " of %u threads", barrier.threads);
    return g_string_free(text, FALSE);
}
