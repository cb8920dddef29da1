/* Checks a virtual instruction set against its IR. An atomic there is marked as one, so operations
 * and instructions of a kind pair off in order when they are equally many. Where branches may have
 * changed that order, an error needs more: that no instruction at all serves the operation. */
#include "intent/cells.h"
#include "intent/intent.h"
#include "intent/match.h"
#include "model/dialect.h"
#include "report/breach.h"

enum { KINDS = EFFECT_CACHE + 1 };

/* One cell, claimed at every instruction of its kind. */
typedef struct Trial {
    SiteClaim *claims;
    unsigned count;
    bool any_serves;
} Trial;

typedef struct Checker {
    Inspection *inspection;
    const Routine *routine;
    const Profile *profile;
    const uint8_t *roles;
    GArray *sites[KINDS];   /* the instructions that state an ordering, in reverse postorder */
    uint32_t plain[KINDS];  /* one that states none, or NO_INSTRUCTION */
    unsigned wanted[KINDS]; /* how many the IR asks for */
    bool has_loop;
    GHashTable *trials; /* by cell */
} Checker;

static Effect effect_of(const Cell *cell) {
    static const Effect effects[] = {EFFECT_LOAD, EFFECT_STORE, EFFECT_ATOMIC, EFFECT_ATOMIC,
                                     EFFECT_CACHE};
    return effects[cell->operation];
}

/* NULL when the tables have no sequence for it. */
static const Cell *cell_of(const Checker *checker, const Intent *intent) {
    Cell asked = intent->cell;
    asked.returns = asked.operation == OPERATION_CMPXCHG;
    const Cell *cell = intent->problem ? NULL : cell_at(&asked, NULL, false);
    return cell && sequence_of(checker->profile, cell) ? cell : NULL;
}

static void find_sites(Checker *checker, const Graph *graph) {
    const Code *code = graph->code;
    for (uint32_t k = 0; k < graph->block_count; k++) {
        const Block *block = &graph->blocks[graph->order[k]];
        checker->has_loop |= block->successors[0] <= graph->order[k];
        for (uint32_t i = block->first; i < block->end; i++) {
            Effect effect = class_at(code, i)->effect;
            if (effect > EFFECT_CACHE || checker->roles[i] == ROLE_UNSHARED)
                continue;
            if (strength_ordering(code->instructions[i].bits))
                g_array_append_val(checker->sites[effect], i);
            else
                checker->plain[effect] = MIN(checker->plain[effect], i);
        }
    }
}

/* Counts the instructions that the recommended sequence has. PTX's volatile states an ordering. */
static void count(const Checker *checker, const Intent *intent, unsigned *counts) {
    const Cell *cell = cell_of(checker, intent);
    if (intent->cell.ordering ||
        (!intent->is_pooled && checker->profile->isa->dialect->format == DIALECT_PTX))
        counts[effect_of(&intent->cell)]++;
    if (cell)
        counts[EFFECT_CACHE] += sequence_of(checker->profile, cell)->step_count - 1;
}

static bool serves(const SiteClaim *claim) {
    return !claim->breaches || claim->breaches->list->rule == RULE_UNFENCED_STORAGE;
}

/* A generic pointer may have been found to lead to one space. */
static SiteClaim claim_at(const Checker *checker, const Cell *cell, uint32_t site) {
    const InstructionClass *class = class_at(checker->inspection->code, site);
    const Cell *own = is_access(class) ? cell_at(cell, class, false) : cell;
    const Sequence *sequence = own ? sequence_of(checker->profile, own) : NULL;
    return (SiteClaim){.sequence = sequence ? sequence : sequence_of(checker->profile, cell),
                       .site = site};
}

/* Leaves each claim with the breaches of its recommended sequence, unless an alternative holds. */
static void judge_alternatives(const Checker *checker, SiteClaim *claims, unsigned count) {
    const Graph *graph = inspection_graph(checker->inspection);
    g_autofree SiteClaim *others = g_memdup2(claims, count * sizeof *claims);
    obligations_judge(graph, checker->roles, checker->profile, claims, count);
    /* The spaces of one cell have equally many alternatives. */
    while (count && others->sequence->alternative) {
        for (unsigned i = 0; i < count; i++)
            others[i] =
                (SiteClaim){.sequence = sequence_alternative(checker->profile, others[i].sequence),
                            .site = others[i].site};
        obligations_judge(graph, checker->roles, checker->profile, others, count);
        for (unsigned i = 0; i < count; i++) {
            if (!others[i].breaches && !others[i].is_undecided)
                g_clear_pointer(&claims[i].breaches, g_free);
            g_free(others[i].breaches);
        }
    }
}

static void trial_free(gpointer data) {
    g_autofree Trial *trial = data;
    for (unsigned i = 0; i < trial->count; i++)
        g_free(trial->claims[i].breaches);
    g_free(trial->claims);
}

/* Its last claim is on a plain access, if there is one. */
static const Trial *trial_of(const Checker *checker, const Cell *cell) {
    Trial *trial = g_hash_table_lookup(checker->trials, cell);
    if (trial)
        return trial;
    const GArray *sites = checker->sites[effect_of(cell)];
    uint32_t plain = checker->plain[effect_of(cell)];
    g_hash_table_insert(checker->trials, (gpointer)cell, trial = g_new0(Trial, 1));
    trial->count = sites->len + (plain != NO_INSTRUCTION);
    trial->claims = g_new(SiteClaim, trial->count);
    for (unsigned i = 0; i < trial->count; i++)
        trial->claims[i] =
            claim_at(checker, cell, i < sites->len ? g_array_index(sites, uint32_t, i) : plain);
    if (trial->count)
        judge_alternatives(checker, trial->claims, trial->count);
    for (unsigned i = 0; i < trial->count; i++)
        trial->any_serves |= serves(&trial->claims[i]);
    return trial;
}

static void report(const Checker *checker, const Intent *intent, uint32_t site, Finding *finding) {
    inspection_report(checker->inspection, site, finding);
    finding_set_source(finding, intent->file, intent->source_line);
}

static void report_breaches(const Checker *checker, const Intent *intent, const SiteClaim *claim) {
    for (unsigned i = 0; claim->breaches && i < claim->breaches->count; i++) {
        const Breach *breach = &claim->breaches->list[i];
        Finding *finding = finding_from_breach(checker->inspection->code, breach,
                                               MIN(claim->site, breach->due), breach->due);
        finding->cell = cell_of(checker, intent);
        finding->profile = checker->profile;
        report(checker, intent, breach->due, finding);
    }
}

/* `ordinal` is its place among those of its kind. Gives why it cannot be judged, or NULL. */
static const char *judge(const Checker *checker, const Intent *intent, unsigned ordinal) {
    const Cell *cell = cell_of(checker, intent);
    if (!cell)
        return intent->problem ? intent->problem : NO_SEQUENCE;
    const Trial *trial = trial_of(checker, cell);
    Effect effect = effect_of(cell);
    bool is_paired = checker->sites[effect]->len == checker->wanted[effect];
    bool always_runs = !routine_node(checker->routine, intent->node)->block;
    const SiteClaim *claim =
        trial->count ? &trial->claims[is_paired ? ordinal : trial->count - 1] : NULL;
    if (!(is_paired && claim && serves(claim))) {
        if (intent->is_idempotent ||
            (effect == EFFECT_ATOMIC && checker->has_loop && checker->sites[EFFECT_CACHE]->len))
            return "it may have become a load, or a loop between fences";
        if (trial->any_serves && !(is_paired && checker->routine->blocks->len == 1))
            return "it cannot be told from the others of its kind";
        if (!is_paired && !always_runs && checker->sites[effect]->len)
            return "the compiler may have proved that it never runs";
    }
    if (claim)
        report_breaches(checker, intent, claim);
    else if (always_runs)
        report(checker, intent, 0,
               finding_new(RULE_MISSING_ACCESS, "%s has vanished: no instruction performs it",
                           cell->name));
    return claim || always_runs ? NULL : "the compiler may have proved that it never runs";
}

unsigned check_stated(Inspection *inspection, const Routine *routine) {
    const Graph *graph = inspection_graph(inspection);
    g_autofree uint8_t *roles = roles_new(inspection->code);
    g_autoptr(GHashTable) trials = g_hash_table_new_full(NULL, NULL, NULL, trial_free);
    Checker checker = {inspection, routine, function_profile(inspection->function), roles,
                       .trials = trials};
    for (unsigned kind = 0; kind < KINDS; kind++) {
        checker.sites[kind] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        checker.plain[kind] = NO_INSTRUCTION;
    }
    find_sites(&checker, graph);
    unsigned ordinals[KINDS] = {0}, operations = 0;
    for (uint32_t i = 0; i < routine->intents->len; i++)
        count(&checker, routine_intent(routine, i), checker.wanted);
    for (uint32_t i = 0; i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        const char *why = !intent->cell.ordering ? NULL
                          : graph->unreadable != NO_INSTRUCTION
                              ? "the code of its function cannot be followed"
                              : judge(&checker, intent, ordinals[effect_of(&intent->cell)]);
        if (why)
            report(&checker, intent, 0, finding_unmatched(routine, intent, why));
        operations += intent->cell.ordering != ORDERING_NONE;
        count(&checker, intent, ordinals);
    }
    for (unsigned kind = 0; kind < KINDS; kind++)
        g_array_unref(checker.sites[kind]);
    return operations;
}
