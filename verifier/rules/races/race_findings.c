/* Puts races into words. One missing barrier causes many, so a race is left out if the barrier that
 * is offered for an earlier one parts its accesses too. Notes come once for each reason. */
#include "rules/races/race.h"

#include "rules/lds/hazard.h"

static const char *const caveats[] = {
    [CAVEAT_NONE] = "",
    [CAVEAT_TRIAL] = "the size is a guess, which --group-size or .reqd_workgroup_size would settle",
    [CAVEAT_GUARD] = "it is not proved that both threads pass their bounds checks",
    [CAVEAT_BASE] = "it is not known where that array lies",
    [CAVEAT_SIZE] = "the size of the work-group is not stated (.max_flat_workgroup_size)",
    [CAVEAT_ADDRESS] = "an address comes from data, or is not known well enough to tell",
    [CAVEAT_LAUNCH] = "the size or the shape of the work-group decides whether those threads exist",
    [CAVEAT_THREADS] = "the data decides which threads take part",
    [CAVEAT_PATHS] = "it is not proved that the waves take the branches that lead to both",
    [CAVEAT_CALL] = "a function that is called may hold a barrier",
    [CAVEAT_FLAG] = "a loop that polls a flag may order them",
    [CAVEAT_REPLICATED] = "the waves may all store one value there",
    [CAVEAT_UNUSED] = "nothing uses what is read"};

static const char *verb(const LdsAccess *access) {
    return access->lacks_address                    ? "may touch"
           : access->class->effect == EFFECT_ATOMIC ? "updates"
           : access->writes                         ? "writes"
                                                    : "reads";
}

static uint32_t index_of(const Race *race, unsigned side) {
    return race->accesses[side]->site.index;
}

bool lies_in_gap(const Facts *facts, uint32_t index) {
    for (Events before = events_between(facts->events, 0, index);
         facts_has(facts, EFFECT_SIGNAL) && before.end-- > before.first;) {
        Effect effect = class_at(facts->code, *before.end)->effect;
        if (effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER)
            return effect == EFFECT_SIGNAL;
    }
    return false;
}

static const char *mend(const Facts *facts, const Race *race) {
    if (race->accesses[0] == race->accesses[1])
        return "no barrier can part them, so one thread alone should store";
    if (lies_in_gap(facts, index_of(race, 0)))
        return "that access follows a barrier's signal, and must come before it";
    if (lies_in_gap(facts, index_of(race, 1)))
        return "this access precedes a barrier's wait, and must come after it";
    if (!race->is_on_one_path)
        return "the waves run different code, and need a barrier after one access and before the "
               "other";
    return index_of(race, 0) >= index_of(race, 1) && race->accesses[0] > race->accesses[1]
               ? "a barrier at the end of the loop, or before this access, would mend it"
               : "a barrier before this access would mend it";
}

static void report(const Racer *racer, const Race *race) {
    Facts *facts = racer->facts;
    const Overlap *overlap = &race->overlap;
    const LdsAccess *first = race->accesses[0], *second = race->accesses[1];
    g_autofree char *where = facts_cite(facts, first->site.index);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *memory = racer->rule == RULE_LDS_RACE ? "LDS" : "global memory";
    if (race->caveat == CAVEAT_ADDRESS || race->caveat == CAVEAT_THREADS)
        g_string_printf(text, "one wave %s %s here and another %s it at %s", verb(second), memory,
                        verb(first), where);
    else
        g_string_printf(text, "thread %u %s byte %d of %s here and thread %u %s it at %s",
                        overlap->threads[1], verb(second),
                        (int32_t)overlap->byte - (first->footprint->base ? BASE_BIAS : 0),
                        first->pointer ? "a global array"
                        : first->base  ? "an array in LDS"
                                       : memory,
                        overlap->threads[0], verb(first), where);
    g_string_append(text, ", with no barrier between");
    const uint32_t *tried = racer->addresses->values->function->tried_shape;
    if (tried[0])
        g_string_append_printf(text,
                               tried[1] > 1 ? ", in a group of %u by %u" : ", in a group of %u",
                               tried[0], tried[1]);
    if (race->caveat < FIRST_NOTE && (overlap->threads[0] ^ overlap->threads[1]) < 2 * MASK_BITS)
        g_string_append(text, " (a wave has 32 lanes, not 64)");
    if (race->caveat)
        g_string_append_printf(text, "; %s", caveats[race->caveat]);
    if (race->caveat < FIRST_NOTE)
        g_string_append_printf(text, "; %s", mend(facts, race));
    Finding *finding = finding_new(racer->rule, "%s", text->str);
    finding->severity = race->caveat >= FIRST_NOTE ? SEVERITY_NOTE
                        : race->caveat             ? SEVERITY_WARNING
                                                   : SEVERITY_ERROR;
    finding->cause = race->caveat >= FIRST_NOTE
                         ? g_strdup(caveats[race->caveat])
                         : g_strconcat(verb(first), verb(second), caveats[race->caveat], NULL);
    finding->producer = first->class->name;
    finding->excerpt.lines = g_ptr_array_new_with_free_func(g_free);
    for (unsigned side = first == second; side < 2; side++)
        g_ptr_array_add(finding->excerpt.lines, code_text(facts->code, index_of(race, side)));
    facts_report(facts, second->site.index, finding);
}

/* Errors first, so that a warning hides none; and of those, the ones with a plain mend. */
static int compare_races(gconstpointer first, gconstpointer second) {
    const Race *a = first, *b = second;
    int64_t left = (int64_t)(2 * a->caveat + !a->is_on_one_path) << 32 | index_of(a, 1),
            right = (int64_t)(2 * b->caveat + !b->is_on_one_path) << 32 | index_of(b, 1);
    return (left > right) - (left < right);
}

/* Whether a barrier before `place` would lie between the two, by the order of the code. */
static bool is_parted_at(const Race *race, uint32_t place, const Race *offered) {
    uint32_t first = index_of(race, 0), second = index_of(race, 1);
    if (!race->is_on_one_path && place == first) /* copies of one code need it alike */
        return true;
    if (first < second)
        return first < place && place <= second;
    return place == second || (place < second && index_of(offered, 0) >= second);
}

static gpointer pair_key(const Facts *facts, uint32_t a, uint32_t b) {
    return GSIZE_TO_POINTER((size_t)MIN(a, b) * facts->code->count + MAX(a, b));
}

/* The pairs that lack a wait too, and that the group `lds` has blamed for it. */
static GHashTable *list_reported(const Facts *facts) {
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; facts->lds_hazards && i < facts->lds_hazards->len; i++) {
        const LdsHazard *hazard = &g_array_index(facts->lds_hazards, LdsHazard, i);
        if (!hazard->excuse)
            g_hash_table_add(pairs, pair_key(facts, hazard->source, hazard->later));
    }
    return pairs;
}

/* A trial launch adds no notes to those that led to it. Two stores that meet there more likely show
 * that its shape is wrong. */
static bool is_retold(const Racer *racer, const Race *race) {
    const Function *function = racer->addresses->values->function;
    return function != racer->facts->function &&
           (race->caveat >= FIRST_NOTE ||
            (function->tried_shape[0] && race->accesses[0]->writes && race->accesses[1]->writes));
}

void report_races(Racer *racer) {
    g_autoptr(GHashTable) reported = list_reported(racer->facts);
    Caveat last = CAVEAT_NONE;
    g_array_sort(racer->races, compare_races);
    const Race *races = (const Race *)racer->races->data;
    g_autoptr(GPtrArray) offered = g_ptr_array_new();
    for (const Race *race = races; race < races + racer->races->len; race++) {
        bool is_told = race->caveat >= FIRST_NOTE && race->caveat == last;
        is_told |= is_retold(racer, race);
        is_told |= g_hash_table_contains(
            reported, pair_key(racer->facts, index_of(race, 0), index_of(race, 1)));
        for (unsigned i = offered->len;
             !is_told && i-- > 0 && budget_spend(racer->addresses->budget, 1);)
            is_told = is_parted_at(race, index_of(offered->pdata[i], 1), offered->pdata[i]);
        if (is_told)
            continue;
        if (race->caveat < FIRST_NOTE)
            g_ptr_array_add(offered, (gpointer)race);
        last = race->caveat;
        report(racer, race);
    }
}
