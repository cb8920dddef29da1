#include "conform/judge.h"

#include "conform/suite.h"
#include "flow/search.h"
#include "sequence/qualifiers.h"

/* Where the operation of a probe lies in its code. */
typedef struct Marked {
    uint8_t *roles;
    uint32_t begin, end; /* the markers */
    uint32_t access;     /* one of the instructions that perform it, or NO_INSTRUCTION */
    bool has_call;
} Marked;

/* In a virtual instruction set the first store and the last bracket the operation. */
static uint32_t find_marking_store(const Code *code, int32_t number) {
    uint32_t first = NO_INSTRUCTION, last = NO_INSTRUCTION;
    for (uint32_t i = 0; i < code->count; i++)
        if (class_at(code, i)->effect == EFFECT_STORE &&
            class_at(code, i)->memories & MEMORY_GLOBAL) {
            first = MIN(first, i);
            last = i;
        }
    return first == last || number == MARKER_START ? NO_INSTRUCTION
           : number == MARKER_BEGIN                ? first + 1
                                                   : last;
}

/* NO_INSTRUCTION unless there is exactly one. */
static uint32_t find_marker(const Code *code, int32_t number) {
    if (code->isa->dialect)
        return find_marking_store(code, number);
    uint32_t found = NO_INSTRUCTION;
    for (uint32_t i = 0; i < code->count; i++) {
        Operands operands;
        if (class_at(code, i)->effect != EFFECT_MARKER ||
            !code->reader->read_operands(code, i, &operands) || !operands.count ||
            operands.list[0].value != number)
            continue;
        if (found != NO_INSTRUCTION)
            return NO_INSTRUCTION;
        found = i;
    }
    return found;
}

typedef struct Scan {
    Marked *site;
    const Code *code;
    const Step *access;
    bool reaches_end;
} Scan;

static Course scan_inside(void *context, Path *path) {
    Scan *scan = context;
    Marked *site = scan->site;
    uint32_t index = path->site.index;
    const InstructionClass *class = class_at(scan->code, index);
    if (index == site->end) {
        scan->reaches_end = true;
        return PATH_ENDS;
    }
    site->has_call |= class->effect == EFFECT_CALL;
    if (scan->access && class->effect == scan->access->effect &&
        (class->memories || !is_access(class)) && site->roles[index] != ROLE_UNSHARED) {
        site->roles[index] = ROLE_SITE;
        site->access = index;
    }
    return PATH_GOES_ON;
}

/* Follows every path from the first marker. False when none of them reaches the second. */
static bool find_access(Marked *site, const Cfg *graph, const Step *access) {
    g_auto(Search) search = {graph, .stages = 1};
    Scan scan = {site, graph->code, access, false};
    Path start = {.site = {cfg_block_of(graph, site->begin), site->begin}};
    if (cfg_reaches(graph, start.site.block))
        search_run(&search, FORWARD, start, scan_inside, &scan);
    return scan.reaches_end;
}

/* Gives why the site cannot be told, or NULL. */
static const char *locate(Marked *site, const Cfg *graph, const Step *access) {
    const Code *code = graph->code;
    site->begin = find_marker(code, MARKER_BEGIN);
    site->end = find_marker(code, MARKER_END);
    if (site->begin == NO_INSTRUCTION || site->end == NO_INSTRUCTION)
        return "the markers around the operation were lost or repeated";
    /* GCC saves registers with flat stores, which look like those of the program. */
    uint32_t start = find_marker(code, MARKER_START);
    for (uint32_t i = 0; start != NO_INSTRUCTION && i < start; i++)
        site->roles[i] = ROLE_UNSHARED;
    if (!find_access(site, graph, access))
        return "no path leads through the markers around the operation";
    if (!access)
        site->roles[site->begin] = ROLE_SITE;
    return site->has_call && site->access == NO_INSTRUCTION ? "the operation became a call" : NULL;
}

typedef struct Fault {
    const Demand *demand;
    const Breach *breach;
} Fault;

static bool allows_fault(const Profile *profile, const void *context) {
    const Fault *fault = context;
    if (!sequence_of(profile, fault->demand->cell))
        return false;
    Breaches breaches = fault->demand->check(fault->demand, profile);
    for (unsigned i = 0; i < breaches.count; i++)
        if (fault->demand->is_same_fault(&breaches.list[i], fault->breach))
            return false;
    return true;
}

GPtrArray *findings_add_breaches(GPtrArray *findings, const Target *target, const Demand *demand,
                                 const Breaches *breaches) {
    for (const Breach *breach = breaches->list; breach < breaches->list + breaches->count;
         breach++) {
        Finding *finding =
            finding_from_breach(demand->graph->code, breach, demand->first, demand->last);
        finding->cell = demand->cell;
        finding_allow_until(finding, older_edition_where(target->processor, target->profile,
                                                         allows_fault, &(Fault){demand, breach}));
        findings = findings_add(findings, finding);
    }
    return findings;
}

static Breaches check_sequence(const Demand *demand, const Profile *profile) {
    const Marked *site = demand->context;
    return obligations_check(demand->graph, site->roles, profile,
                             sequence_of(profile, demand->cell));
}

static bool breaks_same_rule(const Breach *first, const Breach *second) {
    return first->rule == second->rule;
}

static GPtrArray *check_site(const Target *target, const Probe *probe, const Cfg *graph,
                             const Marked *site) {
    /* An atomic may return a value that nobody asked for, and then counts as one that returns. */
    bool returns = site->access != NO_INSTRUCTION && class_at(graph->code, site->access)->returns;
    const Cell *cell = returns ? &cells[probe->cell->returning] : probe->cell;
    Demand demand = {graph, cell, site->begin, site->end, check_sequence, breaks_same_rule, site};
    Breaches breaches = check_sequence(&demand, target->profile);
    const Sequence *sequence = sequence_of(target->profile, cell);
    while (breaches.count && (sequence = sequence_alternative(target->profile, sequence)))
        if (!obligations_check(graph, site->roles, target->profile, sequence).count)
            return NULL;
    Finding *note = breaches.count || site->access == NO_INSTRUCTION
                        ? NULL
                        : note_unnamed_storage(graph->code, site->access);
    return note ? findings_add(NULL, note)
                : findings_add_breaches(NULL, target, &demand, &breaches);
}

static GPtrArray *judge_operation(const Target *target, const Probe *probe, const Cfg *graph) {
    g_autofree uint8_t *roles = roles_new(graph->code);
    Marked site = {.roles = roles, .access = NO_INSTRUCTION};
    const Step *access =
        sequence_access(target->profile, sequence_of(target->profile, probe->cell));
    const char *problem = locate(&site, graph, access);
    if (problem)
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "%s", problem));
    if (!access || site.access != NO_INSTRUCTION)
        return check_site(target, probe, graph, &site);
    Breach vanished = {RULE_MISSING_ACCESS, access, site.end, NO_INSTRUCTION};
    return findings_add(NULL, finding_from_breach(graph->code, &vanished, site.begin, site.end));
}

GPtrArray *judge_readable(const Target *target, const Probe *probe, const Code *code,
                          GraphJudge *judge) {
    g_auto(Cfg) graph = cfg_build(code);
    return graph.unreadable == NO_INSTRUCTION ? judge(target, probe, &graph)
                                              : findings_add(NULL, finding_unreadable(&graph));
}

GPtrArray *judge_probe(const Target *target, const Probe *probe, const Code *code) {
    return judge_readable(target, probe, code, judge_operation);
}
