/* A page fault replays a scalar load together with its neighbours in a clause, a run of scalar
 * loads. So none of them may overwrite an address that it or an earlier one reads.
 *
 * A load that stands alone is replayed only if it has written nothing, unless it spans two pages.
 * Compilers therefore let it overwrite its address where they know it to be aligned. */
#include "rules/registers/walk.h"

#include "target/function.h"

enum { ARGUMENT_ALIGNMENT = 16 }; /* all that the ABI promises of a kernel's arguments */

typedef struct Clause {
    uint32_t first, end;
    uint32_t readers[REGISTER_VCC]; /* by register: 1 + the last load that reads it */
} Clause;

static bool is_scalar_load(const Code *code, uint32_t index) {
    return index < code->count && class_at(code, index)->scalar &&
           class_at(code, index)->effect == EFFECT_LOAD;
}

/* After the last load the filter holds the results of the whole clause. */
void screen_clause(RegisterWalk *walk, const RegisterFilter *filter, uint32_t last) {
    const Code *code = walk->code;
    if (!is_scalar_load(code, last - 1) || is_scalar_load(code, last + 1))
        return;
    RegisterFilter unreadable; /* a scalar load names no register past these */
    for (unsigned i = 0; i < REGISTER_VECTOR + 2 * FILTER_RUN; i++)
        unreadable.forbidden[i] = filter->forbidden[i] & OPERAND_READ;
    for (uint32_t index = last; walk->are_clauses_clear && is_scalar_load(code, index); index--)
        code->reader->shortcuts->skip_clear(code, index, index + 1, &unreadable,
                                            &walk->are_clauses_clear);
}

bool may_replay_scalars(RegisterWalk *walk) {
    return walk->code->processor->features[FEATURE_XNACK] &&
           walk_switch(walk, FEATURE_XNACK, 0) != SWITCH_OFF;
}

/* Whether a load reads on past the alignment of a pointer that the kernel was started with. */
static bool may_span_pages(RegisterWalk *walk, uint32_t index, const Operands *load, unsigned bytes,
                           int32_t base) {
    enum { MOST_STEPS = 256 };
    const Code *code = walk->code;
    if (!code->is_kernel || function_launch(walk->facts->function).preloaded_words ||
        (uint32_t)load->offsets[0] % ARGUMENT_ALIGNMENT + bytes <= ARGUMENT_ALIGNMENT ||
        index > MOST_STEPS)
        return false;
    for (uint32_t i = 0; i < index; i++) {
        Operands operands;
        if (!code->reader->read_operands(code, i, &operands) ||
            operands_use(&operands, base, OPERAND_WRITTEN))
            return false;
    }
    return true;
}

static void judge_lone_load(RegisterWalk *walk, uint32_t index, const Operands *operands,
                            int32_t number) {
    unsigned bytes = operands->list[0].count * WORD_BYTES;
    if (bytes == WORD_BYTES)
        return;
    bool is_likely = walk_switch(walk, FEATURE_WIDE_REPLAY, index) == SWITCH_ON &&
                     may_span_pages(walk, index, operands, bytes, number);
    report_lone_load(walk, index, number, is_likely ? SEVERITY_WARNING : SEVERITY_NOTE);
}

/* Gives a register that the load overwrites and that the clause has read, or -1. */
static int32_t add_load(Clause *clause, uint32_t index, const Operands *operands) {
    const Operand *result = operands->list;
    for (const Operand *source = result + 1; source < result + operands->count; source++)
        for (int32_t i = source->value; i < source->value + source->count && i < REGISTER_VCC; i++)
            clause->readers[i] = index + 1;
    for (int32_t i = result->value; i < result->value + result->count && i < REGISTER_VCC; i++)
        if (clause->readers[i] > clause->first)
            return i;
    return -1;
}

/* Whether a clause reads no more than one wide load could, through one pointer, and only its last
 * load overwrites that. */
static bool is_like_one_load(const Code *code, const Clause *clause, uint32_t index,
                             const Operands *last) {
    enum { WIDEST_LOAD = 64 };
    bool is_like = index + 1 == clause->end && last->count == 2;
    for (uint32_t i = clause->first; is_like && i < clause->end; i++) {
        Operands operands;
        is_like = code->reader->read_operands(code, i, &operands) && operands.count == 2 &&
                  !operands.offset_unknown && operands.list[1].value == last->list[1].value &&
                  ABS((int64_t)operands.offsets[0] - last->offsets[0]) < WIDEST_LOAD;
    }
    return is_like;
}

/* One finding will do, since the clause has to be broken up in any case. */
static void judge_clause(RegisterWalk *walk, Clause *clause) {
    const Code *code = walk->code;
    for (uint32_t index = clause->first; index < clause->end; index++) {
        Operands operands;
        if (!code->reader->read_operands(code, index, &operands) || !operands.count)
            continue;
        int32_t number = add_load(clause, index, &operands);
        if (number < 0)
            continue;
        if (clause->end - clause->first == 1)
            judge_lone_load(walk, index, &operands, number);
        else if (walk_switch(walk, FEATURE_XNACK, index) == SWITCH_EITHER &&
                 is_like_one_load(code, clause, index, &operands))
            report_lone_load(walk, index, number, SEVERITY_NOTE);
        else if (!has_hazard(&walk->found, index))
            report_clause(walk, clause->first, index, number);
        return;
    }
}

void check_scalar_clauses(RegisterWalk *walk) {
    const Code *code = walk->code;
    bool judges_lone = walk->advises || code->processor->features[FEATURE_WIDE_REPLAY];
    if (!may_replay_scalars(walk) || (walk->are_clauses_clear && !walk->suspects && !judges_lone))
        return;
    if (walk_switch(walk, FEATURE_XNACK, 0) == SWITCH_EITHER && !walk->advises &&
        !function_has_target_id(walk->facts->function))
        return; /* it could give only notes */
    Clause clause = {0};
    for (Events left = walk->facts->events; left.first < left.end; left.first++) {
        if (*left.first < clause.end || !is_scalar_load(code, *left.first))
            continue;
        clause.first = clause.end = *left.first;
        while (is_scalar_load(code, clause.end))
            clause.end++;
        if (clause.end - clause.first > 1 || judges_lone)
            judge_clause(walk, &clause);
    }
}
