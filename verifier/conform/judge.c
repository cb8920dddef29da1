#include "conform/judge.h"

#include "conform/suite.h"
#include "flow/search.h"
#include "sequence/editions.h"
#include "sequence/qualifiers.h"

/* Where the operation of a probe lies in its code. */
typedef struct Marked {
    const Code *code;
    uint8_t *roles;
    const Step *step;    /* its access, or NULL */
    uint32_t access;     /* one of the instructions that perform it, or NO_INSTRUCTION */
    uint32_t begin, end; /* the markers */
    bool has_call, reaches_end;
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

uint32_t find_marker(const Code *code, int32_t number) {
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

static Course scan_inside(void *context, Path *path) {
    Marked *site = context;
    uint32_t index = path->site.index;
    const InstructionClass *class = class_at(site->code, index);
    if (index == site->end) {
        site->reaches_end = true;
        return PATH_ENDS;
    }
    site->has_call |= class->effect == EFFECT_CALL;
    if (site->step && class->effect == site->step->effect &&
        (class->memories || !is_access(class)) && site->roles[index] != ROLE_UNSHARED) {
        site->roles[index] = ROLE_SITE;
        site->access = index;
    }
    return PATH_GOES_ON;
}

/* Follows every path from the first marker. Gives why the site cannot be told, or NULL. */
static const char *locate(Marked *site, const Cfg *graph) {
    site->begin = find_marker(site->code, MARKER_BEGIN);
    site->end = find_marker(site->code, MARKER_END);
    if (site->begin == NO_INSTRUCTION || site->end == NO_INSTRUCTION)
        return "the markers around the operation were lost or repeated";
    /* GCC saves registers with flat stores, which look like those of the program. */
    uint32_t start = find_marker(site->code, MARKER_START);
    if (start != NO_INSTRUCTION)
        memset(site->roles, ROLE_UNSHARED, start);
    g_auto(Search) search = {graph, .stages = 1};
    Path path = {.site = {cfg_block_of(graph, site->begin), site->begin}};
    if (cfg_reaches(graph, path.site.block))
        search_run(&search, FORWARD, path, scan_inside, site);
    if (!site->reaches_end)
        return "no path leads through the markers around the operation";
    if (!site->step)
        site->roles[site->begin] = ROLE_SITE;
    return site->has_call && site->access == NO_INSTRUCTION ? "the operation became a call" : NULL;
}

GPtrArray *findings_add_breaches(GPtrArray *findings, const Prover *prover, const Cell *cell,
                                 SequencePart part, uint32_t first, uint32_t last) {
    Obligation obligation = {cell, NO_INSTRUCTION, .part = part};
    Breaches breaches = obligation_breaches(prover, obligation);
    for (const Breach *breach = breaches.list; breach < breaches.list + breaches.count; breach++) {
        Finding *finding = finding_from_breach(prover->code, breach, first, last);
        finding->cell = cell;
        finding_allow_until(finding, breach_allowed_until(prover, &obligation, breach));
        findings = findings_add(findings, finding);
    }
    return findings;
}

static GPtrArray *judge_operation(const Target *target, const Probe *probe, const Cfg *graph) {
    const Code *code = graph->code;
    const Step *step = sequence_access(target->profile, sequence_of(target->profile, probe->cell));
    g_autofree uint8_t *roles = roles_new(code);
    Marked site = {code, roles, step, .access = NO_INSTRUCTION};
    const char *problem = locate(&site, graph);
    if (problem)
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "%s", problem));
    if (step && site.access == NO_INSTRUCTION) {
        Breach vanished = {RULE_MISSING_ACCESS, step, site.end, NO_INSTRUCTION};
        return findings_add(NULL, finding_from_breach(code, &vanished, site.begin, site.end));
    }
    /* An atomic may return a value that nobody asked for, and then counts as one that returns. */
    const Cell *cell =
        step && class_at(code, site.access)->returns ? &cells[probe->cell->returning] : probe->cell;
    Prover prover = {code, graph, roles, .profile = target->profile};
    GPtrArray *findings =
        findings_add_breaches(NULL, &prover, cell, PART_WHOLE, site.begin, site.end);
    Finding *note = findings || !step ? NULL : note_unnamed_storage(code, site.access);
    return note ? findings_add(NULL, note) : findings;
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
