#include "match/intent.h"

#include "match/addresses.h"
#include "match/coverage.h"
#include "match/match.h"
#include "target/dialect.h"

#include <stdlib.h>

/* The line of the last .loc directive between two places in a text, or else `line`. */
static uint32_t line_between(const char *from, const char *to, uint32_t line) {
    static const char DIRECTIVE[] = ".loc";
    while ((from = memmem(from, to - from, DIRECTIVE, strlen(DIRECTIVE)))) {
        from += strlen(DIRECTIVE);
        g_autofree char *operands = g_strndup(from, MIN(to - from, 32));
        char *after_file;
        strtoul(operands, &after_file, 10);
        if (g_ascii_isspace(*operands) && after_file != operands)
            line = strtoul(after_file, NULL, 10);
    }
    return line;
}

/* A new array with the debug line of each access, or NULL when the code has none. */
static uint32_t *read_lines(const Function *function) {
    const Code *code = &function->code;
    const char *text = (const char *)code->bytes;
    g_autofree uint32_t *lines = g_new0(uint32_t, code->count);
    bool has_any = false;
    for (uint32_t i = 1; i < code->count; i++) {
        if (function->is_listed)
            lines[i] = line_between(text + code->instructions[i - 1].offset,
                                    text + code->instructions[i].offset, lines[i - 1]);
        else if (class_at(code, i)->memories)
            lines[i] = function_place(function, i).source_line;
        has_any |= lines[i] != 0;
    }
    /* A clause of accesses bears the line of its first alone. */
    for (uint32_t i = code->count; --i;)
        if (class_at(code, i - 1)->memories && lines[i] == lines[i - 1])
            lines[i] = 0;
    return has_any ? g_steal_pointer(&lines) : NULL;
}

/* The scalar loads that may read more than a kernel's arguments. */
static GArray *find_scalar_loads(const Values *values, const Routine *routine) {
    const Cfg *cfg = values->cfg;
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (Site site = {0}; routine->totals.may_load_scalars && site.index < cfg->code->count;
         site.index++) {
        const InstructionClass *class = class_at(cfg->code, site.index);
        site.block += site.index == cfg->blocks[site.block].end;
        if (class->scalar && class->effect == EFFECT_LOAD && !values_loads_arguments(values, site))
            g_array_append_val(loads, site.index);
    }
    return loads;
}

/* With two, one is the dispatch packet, and an offset does not say which argument is read. */
static bool has_one_launch_pointer(const Ssa *ssa) {
    ValueId pointer = ZERO_VALUE;
    for (const SsaValue *node = ssa->list; node < ssa->list + ssa->count; node++) {
        if (node->operation != SSA_ARGUMENT)
            continue;
        if (pointer && pointer != node->inputs[0])
            return false;
        pointer = node->inputs[0];
    }
    return true;
}

static Role role_in(const Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    NodeKind kind = pairing_node(match, pairing)->kind;
    if (kind == NODE_SIGNAL || kind == NODE_BARRIER)
        return ROLE_ATOMIC;
    if (!intent || !intent->cell.ordering)
        return match->events.list[pairing->event].effect == EFFECT_ATOMIC ? ROLE_ATOMIC
                                                                          : ROLE_OTHER;
    return intent->cell.ordering == ORDERING_SEQ_CST ? ROLE_SEQ_CST : ROLE_ATOMIC;
}

/* An access that has moved in from another segment may be global too. */
static bool is_generic_in(const Match *match, const NodePairing *pairing) {
    const Node *node = pairing_node(match, pairing);
    return !node->has_global && node->most[match->events.list[pairing->event].measure] &&
           !(match->constraints.relaxation >= RELAX_SUNK && node->sunk[MEASURE_LOADS]);
}

/* An instruction has the least demanding role of those that the alignments give it. Where there are
 * only flat instructions, the IR says which of them cannot reach LDS. */
static void assign_roles(Match *match) {
    Code *code = &match->code;
    g_autofree bool *is_taken = g_new0(bool, code->count);
    g_autofree bool *is_generic = g_new0(bool, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        match->prover.roles[i] = class_at(code, i)->stack ? ROLE_UNSHARED : ROLE_OTHER;
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        uint32_t site = pairing_site(match, pairing);
        if (!pairing->is_alive || !pairing_takes_event(match, pairing))
            continue;
        Role role = role_in(match, pairing);
        if (role == ROLE_OTHER && !match->routine->uses_buffers && code_is_frame_access(code, site))
            continue;
        match->prover.roles[site] = is_taken[site] ? MIN(match->prover.roles[site], role) : role;
        bool is_first = !is_taken[site];
        is_taken[site] = true;
        is_generic[site] = is_generic_in(match, pairing) && (is_first || is_generic[site]);
    }
    for (uint32_t i = 0; !match->events.has_global && !code->isa->dialect && i < code->count; i++)
        if (is_flat(class_at(code, i)) && !is_generic[i])
            code->instructions[i].class_id = class_at(code, i)->as_global;
}

/* With no kernel in its file and no --mode, the function's own features give its mode. */
static const Mode *mode_of(const Function *function, const Routine *routine) {
    const Family *family = function->code.processor->family;
    bool may_choose = routine->features && !function->code.is_kernel && !function->has_given_mode;
    for (unsigned i = 0; may_choose && i < family->mode_count; i++)
        if (family->modes[i].feature && strstr(routine->features, family->modes[i].feature))
            return &family->modes[i];
    return function_mode(function);
}

/* Reports on the present alignment, and gives the number of errors. */
static unsigned judge_alignment(Match *match) {
    const Facts *facts = match->reporter.facts;
    memcpy(match->code.instructions, facts->code->instructions,
           match->code.count * sizeof(Instruction));
    memset(match->reporter.is_reported, false, match->routine->intents->len);
    assign_roles(match);
    judge_reorderable(match);
    judge_ordered(match);
    judge_stated(match);
    judge_marks(match);
    unsigned errors = 0;
    for (unsigned i = 0; facts->findings && i < facts->findings->len; i++)
        errors += ((Finding *)facts->findings->pdata[i])->severity == SEVERITY_ERROR;
    return errors;
}

/* A store that left its loop can be misread as loads that sank, and a load that floats as a fence
 * that did. That alignment shows false errors. So the errors must remain when one access is allowed
 * to move instead. Where moves were only confined to LDS, the wider reading names the fault. */
static void judge_match(Match *match) {
    GPtrArray **findings = &match->reporter.facts->findings;
    unsigned errors = judge_alignment(match);
    bool was_confined = match->constraints.moves_in_lds;
    if (!errors || !match_allow_move(match))
        return;
    g_autoptr(GPtrArray) without_move = g_steal_pointer(findings);
    if (judge_alignment(match) >= errors && !was_confined) {
        g_ptr_array_unref(*findings);
        *findings = g_steal_pointer(&without_move);
    }
}

/* Unless `unreachable` follows a trap, the compiler lays out the code as if it went on, and the IR
 * goes on too. The signs are code after it that nothing else reaches, or more traps than the IR has
 * dead ends. Gives a graph in which those traps fall through, or an empty one if there are none. */
static Cfg graph_past_traps(Match *match) {
    Code *code = &match->code;
    const Cfg *graph = &match->graph;
    unsigned before_joins = 0, passed = 0, inert = 0;
    while (code->isa->classes[inert].effect != EFFECT_OTHER || code->isa->classes[inert].traps)
        inert++;
    for (const Block *next = graph->blocks + 1; next < graph->blocks + graph->block_count; next++)
        before_joins += !next->is_side_entry && code_aborts(code, next->first - 1);
    bool passes_all = before_joins && before_joins > match->routine->dead_end_count;
    for (const Block *next = graph->blocks + 1; next < graph->blocks + graph->block_count; next++)
        if ((passes_all || next->is_side_entry) && code_aborts(code, next->first - 1)) {
            code->instructions[next->first - 1].class_id = inert;
            passed++;
        }
    Cfg past_traps = passed ? cfg_build(code) : (Cfg){0};
    past_traps.code = match->reporter.facts->code; /* in which they are traps still */
    return past_traps;
}

static const char *match_and_judge(Match *match) {
    const Function *function = match->reporter.facts->function;
    if (match->graph.unreadable != NO_INSTRUCTION)
        return CANNOT_BE_FOLLOWED;
    g_auto(Cfg) past_traps = graph_past_traps(match);
    const Cfg *graph = past_traps.blocks ? &past_traps : facts_cfg(match->reporter.facts);
    bool is_virtual = function->code.isa->dialect;
    g_autoptr(Values) values =
        (is_virtual ? values_of_virtual : values_with_loads)(function, graph);
    const Routine *routine = match->routine;
    bool knows_arguments = has_one_launch_pointer(&values->ssa);
    g_autofree uint32_t *lines =
        routine->has_lines && !function->code.origins && !is_virtual ? read_lines(function) : NULL;
    g_autofree TestSet *tests = knows_arguments ? coverage_of_code(values, routine) : NULL;
    g_autofree Address *addresses = addresses_of_code(values, routine);
    match->values = values;
    match->scalar_loads = find_scalar_loads(values, routine);
    match->graph = *values->cfg;
    match->graph.code = &match->code;
    match->events = events_build(values, routine, lines, tests, addresses);
    Routine fixed = match->events.has_floating_apart ? routine_without_floating(routine) : *routine;
    match->routine = &fixed;
    match->constraints.has_calls = facts_has(match->reporter.facts, EFFECT_CALL);
    match->constraints.is_one_wave =
        !is_virtual && match->routine->most_lanes <= (match->code.wave64 ? 64U : 32U);
    match->constraints.splits_barriers = !is_virtual &&
                                         sequence_of(match->prover.profile, &barriers->cell) &&
                                         barrier_is_split(match->prover.profile, &barriers->cell);
    match->constraints.has_scalar_loads = match->scalar_loads->len;
    const char *problem = match_find(match);
    if (!problem)
        judge_match(match);
    if (fixed.nodes != routine->nodes)
        g_array_unref(fixed.nodes);
    match->routine = routine;
    return problem;
}

static gpointer place_and_rule(const Finding *finding) {
    return GSIZE_TO_POINTER((finding->address + finding->line) * RULE_COUNT + finding->rule);
}

/* Puts the findings that need no intent first. What is found both ways is said once, with it. */
static void merge_findings(Facts *facts, GPtrArray *earlier) {
    GPtrArray *later = facts->findings ? facts->findings : g_ptr_array_new();
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < later->len; i++)
        g_hash_table_add(found, place_and_rule(later->pdata[i]));
    for (unsigned i = earlier->len; i--;)
        if (g_hash_table_contains(found, place_and_rule(earlier->pdata[i])))
            g_ptr_array_remove_index_fast(earlier, i);
    g_ptr_array_extend_and_steal(facts->findings = earlier, later);
}

unsigned check_intent(Facts *facts, const Routine *routine) {
    const Function *function = facts->function;
    const Code *code = &function->code;
    g_autofree Instruction *instructions =
        g_memdup2(code->instructions, code->count * sizeof *instructions);
    g_autofree uint8_t *roles = g_new(uint8_t, code->count);
    g_autofree bool *is_reported = g_new0(bool, routine->intents->len);
    Match match = {
        routine,
        {facts, routine, &match.prover, is_reported},
        {&match.code, &match.graph, roles,
         .profile = profile_of(code->processor, mode_of(function, routine), function->edition)},
        .code = *code,
        .graph = *facts_cfg(facts)};
    match.code.instructions = instructions;
    GPtrArray *earlier = g_steal_pointer(&facts->findings);
    const char *problem = match_and_judge(&match);
    unsigned operations = 0;
    FOR_EACH(const Intent, intent, routine->intents) {
        operations += is_judged(&match, intent);
        if (problem && is_judged(&match, intent))
            report_unmatched(&match.reporter, intent, 0, problem);
    }
    if (earlier)
        merge_findings(facts, earlier);
    product_clear(&match.product);
    path_search_clear(&match.search);
    g_free(match.events.list);
    g_clear_pointer(&match.scalar_loads, g_array_unref);
    return operations;
}
