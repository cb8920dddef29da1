/* Checks a virtual instruction set against its IR. An atomic there is marked as one, so operations
 * and instructions of a kind pair off in order when they are equally many. Where branches may have
 * changed that order, an error needs more: that no instruction at all serves the operation. */
#include "intent/cells.h"
#include "intent/findings.h"
#include "intent/intent.h"
#include "model/dialect.h"

/* The kinds are the effects up to a fence's, and then barriers. */
enum { BARRIERS = EFFECT_CACHE + 1, KINDS };

/* A wider load or store may be made of an exchange. */
enum { WIDEST_DIRECT_BYTES = 8 };

/* Where a fence or barrier must lie: from the instruction `first`, and before `end`. */
typedef struct Window {
    uint32_t first, end;
} Window;

/* One cell, claimed at every instruction of its kind. */
typedef struct Trial {
    SiteClaim *claims;
    unsigned count;
    unsigned passed; /* claims that can serve no later fence of straight code */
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
    bool has_loop, has_call;
    bool is_placed;     /* every access and barrier has its instruction, so `windows` holds */
    bool is_certain;    /* straight code, with nothing in it that cannot be foreseen */
    Window *windows;    /* by intent */
    GHashTable *trials; /* by cell */
} Checker;

/* KINDS for what is not paired with an instruction. PTX's volatile states an ordering. */
static unsigned kind_of(const Checker *checker, const Intent *intent) {
    if (routine_node(checker->routine, intent->node)->kind == NODE_BARRIER)
        return BARRIERS;
    bool is_stated =
        intent->cell.ordering || (!intent->is_pooled && !intent->callee &&
                                  checker->profile->isa->dialect->format == DIALECT_PTX);
    return is_stated ? cell_effect(&intent->cell) : KINDS;
}

/* A PTX barrier that only arrives, or only waits, states half of the ordering. */
static bool gathers_workgroup(const Code *code, uint32_t index) {
    const Instruction *barrier = &code->instructions[index];
    return barrier->stated.meets >= scope_index("workgroup") &&
           (code->isa->dialect->format != DIALECT_PTX ||
            strength_ordering(barrier->bits) == ORDERING_ACQ_REL);
}

/* NULL when the tables have no sequence for it. */
static const Cell *cell_of(const Checker *checker, const Intent *intent) {
    const Cell *cell = intent_cell(intent);
    return cell && sequence_of(checker->profile, cell) ? cell : NULL;
}

static void find_sites(Checker *checker, const Graph *graph) {
    const Code *code = graph->code;
    for (uint32_t k = 0; k < graph->block_count; k++) {
        const Block *block = &graph->blocks[graph->order[k]];
        checker->has_loop |= block->successors[0] <= graph->order[k];
        for (uint32_t i = block->first; i < block->end; i++) {
            Effect effect = class_at(code, i)->effect;
            checker->has_call |= effect == EFFECT_CALL;
            if (effect == EFFECT_BARRIER && gathers_workgroup(code, i))
                g_array_append_val(checker->sites[BARRIERS], i);
            if (effect > EFFECT_CACHE || checker->roles[i] == ROLE_UNSHARED)
                continue;
            if (strength_ordering(code->instructions[i].bits))
                g_array_append_val(checker->sites[effect], i);
            else
                checker->plain[effect] = MIN(checker->plain[effect], i);
        }
    }
}

/* Counts the instructions that the recommended sequence has. */
static void count(const Checker *checker, const Intent *intent, unsigned *counts) {
    const Cell *cell = cell_of(checker, intent);
    if (kind_of(checker, intent) < KINDS)
        counts[kind_of(checker, intent)]++;
    if (cell)
        counts[EFFECT_CACHE] += sequence_of(checker->profile, cell)->step_count - 1;
}

static bool is_wide(const Intent *intent) {
    return intent->cell.operation <= OPERATION_STORE && intent->bytes > WIDEST_DIRECT_BYTES;
}

static uint32_t block_of(const Checker *checker, uint32_t intent) {
    return routine_node(checker->routine, routine_intent(checker->routine, intent)->node)->block;
}

/* Sets one side of each window, within its block. An acquire stays below earlier reads and above
 * everything later; a release stays above later writes and below everything earlier. */
static void bound_windows(const Checker *checker, const uint32_t *sites, bool sets_end) {
    uint32_t length = checker->routine->intents->len, open = sets_end ? NO_INSTRUCTION : 0;
    uint32_t any = open, some = open, block = 0;
    for (uint32_t k = 0; k < length; k++) {
        uint32_t i = sets_end ? length - 1 - k : k;
        const Intent *intent = routine_intent(checker->routine, i);
        unsigned kind = kind_of(checker, intent);
        if (block_of(checker, i) != block)
            any = some = open;
        block = block_of(checker, i);
        bool orders_all = kind == BARRIERS ||
                          (sets_end ? cell_acquires(&intent->cell) : cell_releases(&intent->cell));
        *(sets_end ? &checker->windows[i].end : &checker->windows[i].first) =
            orders_all ? any : some;
        if (sites[i] == NO_INSTRUCTION)
            continue;
        any = sites[i] + !sets_end;
        some = kind == (sets_end ? EFFECT_LOAD : EFFECT_STORE) ? some : any;
    }
}

static void find_windows(Checker *checker, const Graph *graph) {
    const Routine *routine = checker->routine;
    checker->is_placed = true;
    for (unsigned kind = 0; kind < KINDS; kind++)
        checker->is_placed &=
            kind == EFFECT_CACHE || checker->sites[kind]->len == checker->wanted[kind];
    checker->is_certain = routine->blocks->len == 1 && !routine->calls_defined;
    for (uint32_t i = 0; i < graph->code->count; i++) {
        Effect effect = class_at(graph->code, i)->effect;
        checker->is_certain &= effect != EFFECT_JUMP && effect != EFFECT_BRANCH;
    }
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        checker->is_certain &= !routine_node(routine, i)->is_opaque;
    if (!checker->is_placed)
        return;
    g_autofree uint32_t *sites = g_new0(uint32_t, routine->intents->len);
    unsigned ordinals[KINDS] = {0};
    for (uint32_t i = 0; i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        unsigned kind = kind_of(checker, intent);
        bool stays = kind < KINDS && kind != EFFECT_CACHE && !intent->is_pooled;
        sites[i] =
            stays ? g_array_index(checker->sites[kind], uint32_t, ordinals[kind]) : NO_INSTRUCTION;
        /* One that may move, or change its kind, could upset the pairing. */
        checker->is_certain &= kind == KINDS || !(intent->is_pooled || is_wide(intent));
        count(checker, intent, ordinals);
    }
    bound_windows(checker, sites, false);
    bound_windows(checker, sites, true);
}

static Window window_of(const Checker *checker, const Intent *intent) {
    return checker->windows[intent - routine_intent(checker->routine, 0)];
}

static bool is_within(Window window, uint32_t site) {
    return site >= window.first && site < window.end;
}

static bool serves(const Checker *checker, const SiteClaim *claim) {
    return claim_serves(checker->profile->isa, claim);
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
static Trial *trial_of(const Checker *checker, const Cell *cell) {
    Trial *trial = g_hash_table_lookup(checker->trials, cell);
    if (trial)
        return trial;
    const GArray *sites = checker->sites[cell_effect(cell)];
    uint32_t plain = checker->plain[cell_effect(cell)];
    g_hash_table_insert(checker->trials, (gpointer)cell, trial = g_new0(Trial, 1));
    trial->count = sites->len + (plain != NO_INSTRUCTION);
    trial->claims = g_new(SiteClaim, trial->count);
    for (unsigned i = 0; i < trial->count; i++)
        trial->claims[i] =
            claim_at(checker, cell, i < sites->len ? g_array_index(sites, uint32_t, i) : plain);
    if (trial->count)
        judge_alternatives(checker, trial->claims, trial->count);
    for (unsigned i = 0; i < trial->count; i++)
        trial->any_serves |= serves(checker, &trial->claims[i]);
    return trial;
}

static void report(const Checker *checker, const Intent *intent, uint32_t site, Finding *finding) {
    inspection_report(checker->inspection, site, finding);
    finding_set_source(finding, intent->file, intent->source_line);
}

static void report_breaches(const Checker *checker, const Intent *intent, const SiteClaim *claim) {
    for (unsigned i = 0; claim->breaches && i < claim->breaches->count; i++) {
        const Breach *breach = &claim->breaches->list[i];
        report(checker, intent, breach->due,
               finding_from_claim(checker->inspection->code, checker->profile,
                                  cell_of(checker, intent), claim, breach));
    }
}

/* Reports a fence of straight code that no instruction serves in its place. */
static bool report_displaced(const Checker *checker, const Intent *intent, Trial *trial) {
    Window window = window_of(checker, intent);
    while (trial->passed < trial->count && (trial->claims[trial->passed].site < window.first ||
                                            !serves(checker, &trial->claims[trial->passed])))
        trial->passed++;
    if (trial->passed < trial->count && trial->claims[trial->passed].site < window.end)
        return false;
    Finding *finding =
        finding_new(RULE_MISSING_FENCE, "%s no longer lies between the accesses that it orders",
                    cell_of(checker, intent)->name);
    report(checker, intent, window.end == NO_INSTRUCTION ? window.first : window.end, finding);
    return true;
}

static const char *judge_barrier(const Checker *checker, const Intent *intent, unsigned ordinal) {
    const GArray *sites = checker->sites[BARRIERS];
    bool always_runs = !routine_node(checker->routine, intent->node)->block;
    if (sites->len != checker->wanted[BARRIERS]) {
        if (intent->problem && checker->has_call)
            return "it may have stayed a call";
        if (ordinal < sites->len || !(checker->is_certain || (always_runs && !sites->len)))
            return "it cannot be told from the others of its kind";
        report(checker, intent, 0,
               finding_new(RULE_MISSING_BARRIER,
                           "a barrier has vanished: the IR has %u, and the code %u",
                           checker->wanted[BARRIERS], sites->len));
        return NULL;
    }
    uint32_t site = g_array_index(sites, uint32_t, ordinal);
    if (checker->is_placed && is_within(window_of(checker, intent), site))
        return intent->problem;
    if (!checker->is_placed || !checker->is_certain)
        return "its place among the accesses cannot be told";
    report(checker, intent, site,
           finding_new(RULE_MISSING_BARRIER,
                       "barrier no longer lies between the accesses that it parts"));
    return NULL;
}

/* `ordinal` is its place among those of its kind. Gives why it cannot be judged, or NULL. */
static const char *judge(const Checker *checker, const Intent *intent, unsigned ordinal) {
    const Cell *cell = cell_of(checker, intent);
    if (!cell)
        return why_no_sequence(intent);
    Trial *trial = trial_of(checker, cell);
    Effect effect = cell_effect(cell);
    bool is_paired = checker->sites[effect]->len == checker->wanted[effect];
    bool always_runs = !routine_node(checker->routine, intent->node)->block;
    const SiteClaim *claim =
        trial->count ? &trial->claims[is_paired ? ordinal : trial->count - 1] : NULL;
    bool is_served = is_paired && claim && serves(checker, claim);
    if (effect == EFFECT_CACHE && trial->any_serves && (is_served || !is_paired)) {
        if (checker->is_placed && checker->is_certain && report_displaced(checker, intent, trial))
            return NULL;
        if (is_served &&
            !(checker->is_placed && is_within(window_of(checker, intent), claim->site))) {
            report_breaches(checker, intent, claim);
            return "its place among the accesses cannot be told";
        }
    }
    if (!is_served) {
        if (is_wide(intent) && checker->sites[EFFECT_ATOMIC]->len)
            return "it may have become an exchange";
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
        report(checker, intent, 0, finding_vanished(checker->routine, intent));
    return claim || always_runs ? NULL : "the compiler may have proved that it never runs";
}

unsigned check_stated(Inspection *inspection, const Routine *routine) {
    const Graph *graph = inspection_graph(inspection);
    g_autofree uint8_t *roles = roles_new(inspection->code);
    g_autoptr(GHashTable) trials = g_hash_table_new_full(NULL, NULL, NULL, trial_free);
    g_autofree Window *windows = g_new0(Window, routine->intents->len);
    Checker checker = {
        inspection,         routine,         function_profile(inspection->function), roles,
        .windows = windows, .trials = trials};
    for (unsigned kind = 0; kind < KINDS; kind++) {
        checker.sites[kind] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        checker.plain[kind] = NO_INSTRUCTION;
    }
    find_sites(&checker, graph);
    unsigned ordinals[KINDS] = {0}, operations = 0;
    for (uint32_t i = 0; i < routine->intents->len; i++)
        count(&checker, routine_intent(routine, i), checker.wanted);
    find_windows(&checker, graph);
    for (uint32_t i = 0; i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        unsigned kind = kind_of(&checker, intent);
        bool is_operation = intent->cell.ordering || intent->callee;
        const char *why = !is_operation ? NULL
                          : graph->unreadable != NO_INSTRUCTION
                              ? "the code of its function cannot be followed"
                          : kind == KINDS    ? intent->problem
                          : kind == BARRIERS ? judge_barrier(&checker, intent, ordinals[kind])
                                             : judge(&checker, intent, ordinals[kind]);
        if (why)
            report(&checker, intent, 0, finding_unmatched(routine, intent, why));
        operations += is_operation;
        count(&checker, intent, ordinals);
    }
    for (unsigned kind = 0; kind < KINDS; kind++)
        g_array_unref(checker.sites[kind]);
    return operations;
}
