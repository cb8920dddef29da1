#include "sequence/resemblance.h"

static int access_score(const Code *code, uint32_t access, const Sequence *sequence,
                        const Step *step) {
    const InstructionClass *class = class_at(code, access);
    if (class->effect != step->effect)
        return 0;
    uint8_t bits = code->instructions[access].bits & code->isa->policy_masks[class->effect];
    return 4 + 4 * (bits == step->bits) + 2 * (class->memories == sequence->memories) +
           (class->returns == sequence->returns);
}

/* 0 when the sequence lacks the operation or the step. */
static int score_of(const Profile *profile, const Sequence *sequence, const Code *code,
                    const CacheOperation *operation, uint32_t access, const Step *wanted,
                    const Step **cited) {
    int score = 0, for_access = 0;
    *cited = NULL;
    for (unsigned i = 0; i < sequence->step_count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        const CacheOperation *listed = &code->isa->cache_operations[step->cache_operation];
        if (score && !*cited && step->action == wanted->action && step->counter == wanted->counter)
            *cited = step;
        else if (step->action == ACTION_CACHE && listed->class_id == operation->class_id)
            score = listed == operation ? 32 : 16;
        else if (step->action == ACTION_ACCESS && access != NO_INSTRUCTION)
            for_access = access_score(code, access, sequence, step);
    }
    return *cited ? score + for_access : 0;
}

void finding_cite(Finding *finding, const Profile *profile, const Code *code, uint32_t operation,
                  uint32_t access, Action action, unsigned operand) {
    const Step wanted = {.action = action, .counter = operand};
    int best = 0;
    for (const Cell *cell = cells; cell < cells + cells_count; cell++) {
        const Sequence *sequence = cell->one_as ? NULL : sequence_of(profile, cell);
        const Step *step = NULL;
        int score = sequence && !sequence->equivalence
                        ? score_of(profile, sequence, code, code_cache_operation(code, operation),
                                   access, &wanted, &step)
                        : 0;
        if (score <= best)
            continue;
        best = score;
        finding->cell = cell;
        finding->profile = profile;
        finding->step = step;
        finding->table_row = string_at(step->row);
    }
}
