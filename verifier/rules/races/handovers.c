/* Hand-overs between work-groups, held to the fences of agent scope.
 *
 *     store, write-back, wait, FLAG          POLL, invalidate, load
 *
 * An access that passes the caches by needs no write-back and no invalidate. Only a function that
 * fails with the guessed signals pays for values, and only one that fails again pays for paths. */
#include "rules/races/handovers.h"

#include "rules/rules.h"

static gpointer find_cells(gpointer unused) {
    static const Cell wanted[RECIPE_COUNT] = {
        [POLL] = {.operation = OPERATION_LOAD,
                  .ordering = ORDERING_MONOTONIC,
                  .scope = SCOPE_AGENT},
        [STREAMING] = {.operation = OPERATION_LOAD, .nontemporal = true},
        [ACQUIRE] = {.operation = OPERATION_FENCE,
                     .ordering = ORDERING_ACQUIRE,
                     .scope = SCOPE_AGENT},
        [RELEASE] = {.operation = OPERATION_FENCE,
                     .ordering = ORDERING_RELEASE,
                     .scope = SCOPE_AGENT},
        [GROUP_RELEASE] = {
            .operation = OPERATION_FENCE, .ordering = ORDERING_RELEASE, .scope = SCOPE_WORKGROUP}};
    static const Cell *found[RECIPE_COUNT];
    (void)unused;
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        for (unsigned i = 0; i < RECIPE_COUNT; i++)
            if (cell->operation == wanted[i].operation && cell->ordering == wanted[i].ordering &&
                cell->scope == wanted[i].scope && cell->nontemporal == wanted[i].nontemporal &&
                cell->space == SPACE_GLOBAL && !cell->one_as && !cell->is_volatile)
                found[i] = cell;
    return (gpointer)found;
}

static Recipe recipe_of(const Profile *profile, unsigned kind) {
    static GOnce once = G_ONCE_INIT;
    Recipe recipe = {.cell = ((const Cell **)g_once(&once, find_cells, NULL))[kind]};
    const Sequence *sequence = sequence_of(profile, recipe.cell);
    for (unsigned i = 0; sequence && i < sequence->step_count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        if (step->action == ACTION_ACCESS)
            recipe.access = step;
        else if (step->action == ACTION_WAIT)
            recipe.waits[step->counter] = step;
        else if (recipe.operation_count < MOST_OPERATIONS)
            recipe.operations[recipe.operation_count++] = step;
    }
    return recipe;
}

void report_handover(Handovers *handovers, Finding *finding, const Recipe *recipe, const Step *step,
                     uint32_t first, uint32_t place, uint32_t fix_at, GString *fix) {
    if (handovers->facts->trusts_source)
        finding->severity = SEVERITY_NOTE;
    finding->cell = recipe->cell;
    finding->profile = handovers->profile;
    finding->step = step;
    finding->table_row = step ? string_at(step->row) : NULL;
    finding_set_excerpt(finding, handovers->code, MIN(first, fix_at), MAX(place, fix_at), fix_at,
                        g_string_free(fix, !fix->len));
    facts_report(handovers->facts, place, finding);
}

bool follow_feasible_paths(Handovers *handovers, uint32_t block, bool *is_wanted, Carrier *carry) {
    const Cfg *cfg = handovers->search.cfg;
    if (!budget_lasts(&handovers->path_budget))
        return false;
    cfg_add_ancestors(cfg, is_wanted);
    g_autoptr(Conditions) conditions = conditions_new(
        handovers->facts->function, cfg, DETAIL_SCALARS, is_wanted, &handovers->path_budget);
    g_autoptr(Paths) paths = paths_new(conditions, NULL);
    return budget_spend(&handovers->path_budget, handovers->code->count) &&
           paths_run(paths, block, 0, carry, handovers);
}

static void judge_signals(Handovers *handovers) {
    g_auto(Signals) signals = signals_find(handovers->facts, handovers->parts, &handovers->budget);
    g_autofree uint32_t *reached_from = g_new0(uint32_t, handovers->search.cfg->block_count);
    handovers->signals = &signals;
    handovers->reached_from = reached_from;
    check_acquires(handovers);
    handovers->suspects = false;
    if (budget_lasts(&handovers->budget))
        check_releases(handovers);
    handovers->signals = NULL;
}

void check_handovers(Facts *facts) {
    g_autofree uint8_t *parts = facts->trusts_source && !facts->advice ? NULL : guess_parts(facts);
    if (!parts || facts_cfg(facts)->unreadable != NO_INSTRUCTION)
        return;
    const Code *code = facts->code;
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *fresh_after = g_new0(uint32_t, code->count);
    g_autofree bool *is_reported = g_new0(bool, code->count);
    Handovers handovers = {facts,
                           code,
                           function_profile(facts->function),
                           .parts = parts,
                           .budget = budget_for(code),
                           .path_budget = budget_for(code),
                           .stale = stale,
                           .fresh_after = fresh_after,
                           .is_reported = is_reported};
    for (unsigned kind = 0; kind < RECIPE_COUNT; kind++)
        handovers.recipes[kind] = recipe_of(handovers.profile, kind);
    handovers.search = (Search){facts_cfg(facts), &handovers.budget, .stages = 2 * HAS_MOVED_ON};
    check_acquires(&handovers);
    if (!handovers.suspects)
        check_releases(&handovers);
    if (handovers.suspects)
        judge_signals(&handovers);
    search_clear(&handovers.search);
    if (!budget_lasts(&handovers.budget))
        facts_report(facts, 0,
                     finding_new(RULE_HANDOVER_NOT_ANALYSED,
                                 "the function has too many polls and counters to follow"));
}
