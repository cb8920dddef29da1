/* Judges the machine code of a barrier probe.
 *
 * Every barrier instruction is a site, in the place of a sequence's access. The steps before it are
 * due where the wavefront arrives, and those after it count from where it has waited. */
#include "conform/barriers/parts.h"
#include "conform/judge.h"
#include "flow/solver.h"
#include "sequence/breach.h"
#include "value/facts.h"

/* The barrier instruction of one half. Where barriers are split, the wait follows the signal. */
static const Step *step_of(const Profile *profile, const Cell *barrier, SequencePart part) {
    const Sequence *whole = sequence_of(profile, barrier);
    unsigned first = 0;
    while (sequence_step(profile, whole, first)->action != ACTION_ACCESS)
        first++;
    return sequence_step(profile, whole,
                         first + (part == PART_LEAVING && barrier_is_split(profile, barrier)));
}

/* Where barriers are numbered, only the one that the step names holds the work-group. */
static bool is_barrier_step(const Code *code, uint32_t index, const Step *step) {
    Operands operands;
    return class_at(code, index)->effect == step->effect &&
           (!step->is_numbered || (code->reader->read_operands(code, index, &operands) &&
                                   names_barrier(&operands, step->barrier_id)));
}

/* The probes have no generic pointers, so whatever can reach global memory does. */
static uint8_t memory_of(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    if (!is_access(class) || code_is_frame_access(code, index))
        return 0;
    return class->memories & MEMORY_GLOBAL ? MEMORY_GLOBAL : class->memories & MEMORY_LOCAL;
}

/* The memories that were read, and written, on some path since the barrier got so far. */
typedef struct Unseparated {
    uint8_t unsignalled[2], unawaited[2]; /* by whether it was a write */
} Unseparated;

typedef struct Separation {
    const Code *code;
    uint8_t fenced;
    const Step *arrival, *departure;
    uint32_t racing; /* an access that no barrier parts from one of the other kind */
    bool lacks_signal;
} Separation;

static void follow_accesses(void *context, void *state, const Block *block, bool settled) {
    Separation *separation = context;
    Unseparated *accesses = state;
    for (uint32_t i = block->first; i < block->end; i++) {
        Effect effect = class_at(separation->code, i)->effect;
        uint8_t memory = memory_of(separation->code, i) & separation->fenced;
        bool writes = effect != EFFECT_LOAD;
        if (is_barrier_step(separation->code, i, separation->arrival))
            memset(accesses->unsignalled, 0, sizeof accesses->unsignalled);
        if (is_barrier_step(separation->code, i, separation->departure))
            memcpy(accesses->unawaited, accesses->unsignalled, sizeof accesses->unawaited);
        if (settled && accesses->unawaited[!writes] & memory &&
            separation->racing == NO_INSTRUCTION) {
            separation->racing = i;
            separation->lacks_signal = accesses->unsignalled[!writes] & memory;
        }
        accesses->unsignalled[writes] |= memory;
        accesses->unawaited[writes] |= memory;
    }
}

static bool join_accesses(void *context G_GNUC_UNUSED, void *state, const void *incoming) {
    Unseparated *accesses = state, before = *accesses;
    const Unseparated *other = incoming;
    for (unsigned writes = 0; writes < 2; writes++) {
        accesses->unsignalled[writes] |= other->unsignalled[writes];
        accesses->unawaited[writes] |= other->unawaited[writes];
    }
    return memcmp(&before, accesses, sizeof before) != 0;
}

static uint32_t first_with(const Code *code, Effect effect) {
    for (uint32_t i = 0; i < code->count; i++)
        if (class_at(code, i)->effect == effect && (effect != EFFECT_LOAD || memory_of(code, i)))
            return i;
    return NO_INSTRUCTION;
}

static bool has_barrier_step(const Code *code, const Step *step) {
    for (uint32_t i = 0; i < code->count; i++)
        if (is_barrier_step(code, i, step))
            return true;
    return false;
}

static Finding *missing_barrier(const Code *code, const Step *step, uint32_t due) {
    Finding *finding = finding_new(RULE_MISSING_BARRIER, "%s can be reached with no %s before it",
                                   instruction_noun(code, due), string_at(step->text));
    finding->step = step;
    finding->table_row = string_at(step->row);
    finding->instruction = code_text(code, due);
    finding->cause = g_strdup(string_at(step->text));
    finding_set_excerpt(finding, code, 0, due, due, g_strdup(string_at(step->text)));
    return finding;
}

/* In the source a barrier parts every read from every write. Only fenced accesses must stay so. */
static Finding *check_separation(const Cfg *graph, const Profile *profile, const Cell *barrier) {
    static const Analysis analysis = {sizeof(Unseparated), follow_accesses, .join = join_accesses};
    const Code *code = graph->code;
    Separation separation = {code,
                             sequence_of(profile, barrier)->memories,
                             step_of(profile, barrier, PART_ARRIVING),
                             step_of(profile, barrier, PART_LEAVING),
                             NO_INSTRUCTION,
                             false};
    solve(graph, &analysis, &(Unseparated){0}, NULL, &separation);
    if (separation.racing != NO_INSTRUCTION)
        return missing_barrier(code,
                               separation.lacks_signal ? separation.arrival : separation.departure,
                               separation.racing);
    for (SequencePart part = PART_ARRIVING; part <= PART_LEAVING; part++) {
        const Step *step = step_of(profile, barrier, part);
        if (!has_barrier_step(code, step))
            return missing_barrier(code, step, first_with(code, EFFECT_LOAD));
    }
    return NULL;
}

static GPtrArray *check_barriers(const Target *target, const Cell *barrier, const Cfg *graph) {
    Finding *lost = check_separation(graph, target->profile, barrier);
    if (lost)
        return findings_add(NULL, lost);
    const Code *code = graph->code;
    uint8_t fenced = sequence_of(target->profile, barrier)->memories;
    g_autofree uint8_t *roles = g_new(uint8_t, code->count);
    Prover prover = {code, graph, roles, .profile = target->profile};
    GPtrArray *findings = NULL;
    for (SequencePart part = PART_ARRIVING; part <= PART_LEAVING; part++) {
        const Step *step = step_of(target->profile, barrier, part);
        for (uint32_t i = 0; i < code->count; i++)
            roles[i] = is_barrier_step(code, i, step) ? ROLE_SITE
                       : memory_of(code, i) & fenced  ? ROLE_OTHER
                                                      : ROLE_UNSHARED;
        findings = findings_add_breaches(findings, &prover, barrier, part, 0, code->count - 1);
    }
    return findings;
}

static GPtrArray *judge_shape(const Target *target, const Probe *probe, const Cfg *graph) {
    const Code *code = graph->code;
    if (first_with(code, EFFECT_CALL) != NO_INSTRUCTION)
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "the probe makes a call"));
    if (first_with(code, EFFECT_LOAD) == NO_INSTRUCTION)
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "the probe's loads are gone"));
    GPtrArray *findings = check_barriers(target, probe->cell, graph);
    FOR_EACH(Finding, finding, findings)
        finding->probe_shape[0] = ((const Lowering *)probe->subject)->shape->name;
    return findings;
}

GPtrArray *lowering_judge(const Target *target, const Probe *probe, const Code *code) {
    return judge_readable(target, probe, code, judge_shape);
}
