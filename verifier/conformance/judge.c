#include "conformance/judge.h"

#include "conformance/suite.h"
#include "report/breach.h"

/* Where the operation of a probe lies in its code. */
typedef struct Site {
    uint8_t *roles;
    uint32_t begin, end; /* the markers */
    uint32_t access;     /* one of the instructions that perform it, or NO_INSTRUCTION */
    bool has_call;
} Site;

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

static uint32_t block_of(const Graph *graph, uint32_t instruction) {
    uint32_t block = 0;
    while (graph->blocks[block].end <= instruction)
        block++;
    return block;
}

/* Takes note of the instructions from `first` on, and says whether the end marker is among them. */
static bool scan_inside(Site *site, const Code *code, uint32_t first, uint32_t end,
                        const Step *access) {
    for (uint32_t i = first; i < end; i++) {
        const InstructionClass *class = class_at(code, i);
        if (i == site->end)
            return true;
        site->has_call |= class->effect == EFFECT_CALL;
        if (access && class->effect == access->effect && (class->memories || !is_access(class)) &&
            site->roles[i] != ROLE_UNSHARED) {
            site->roles[i] = ROLE_SITE;
            site->access = i;
        }
    }
    return false;
}

/* Follows every path from the first marker. False when none of them reaches the second. */
static bool find_access(Site *site, const Graph *graph, const Step *access) {
    g_autofree bool *seen = g_new0(bool, graph->block_count);
    g_autofree uint32_t *waiting = g_new(uint32_t, graph->block_count + 1);
    uint32_t count = 1, first = site->begin;
    bool reaches_end = false;
    for (waiting[0] = block_of(graph, site->begin); count; first = NO_INSTRUCTION) {
        const Block *block = &graph->blocks[waiting[--count]];
        bool ends_here = scan_inside(
            site, graph->code, first == NO_INSTRUCTION ? block->first : first, block->end, access);
        reaches_end |= ends_here;
        for (unsigned k = 0; k < 2 && !ends_here; k++)
            if (block->successors[k] != NO_BLOCK && !seen[block->successors[k]]) {
                seen[block->successors[k]] = true;
                waiting[count++] = block->successors[k];
            }
    }
    return reaches_end;
}

static bool is_reachable(const Graph *graph, uint32_t instruction) {
    uint32_t block = block_of(graph, instruction);
    for (uint32_t i = 0; i < graph->reachable_count; i++)
        if (graph->order[i] == block)
            return true;
    return false;
}

static const Step *access_step(const Profile *profile, const Sequence *sequence) {
    for (unsigned i = 0; i < sequence->step_count; i++)
        if (sequence_step(profile, sequence, i)->action == ACTION_ACCESS)
            return sequence_step(profile, sequence, i);
    return NULL;
}

/* Gives why the site cannot be told, or NULL. */
static const char *locate(Site *site, const Graph *graph, const Step *access) {
    const Code *code = graph->code;
    site->begin = find_marker(code, MARKER_BEGIN);
    site->end = find_marker(code, MARKER_END);
    if (site->begin == NO_INSTRUCTION || site->end == NO_INSTRUCTION)
        return "the markers around the operation were lost or repeated";
    /* GCC saves registers with flat stores, which look like those of the program. */
    uint32_t start = find_marker(code, MARKER_START);
    for (uint32_t i = 0; start != NO_INSTRUCTION && i < start; i++)
        site->roles[i] = ROLE_UNSHARED;
    if (!is_reachable(graph, site->begin) || !find_access(site, graph, access))
        return "no path leads through the markers around the operation";
    if (!access)
        site->roles[site->begin] = ROLE_SITE;
    return site->has_call && site->access == NO_INSTRUCTION ? "the operation became a call" : NULL;
}

/* The newest older edition under which the code breaks no rule of this kind. */
static const Edition *allowed_until(const Target *target, const Cell *cell, const Graph *graph,
                                    const Site *site, RuleId rule) {
    for (const Edition *edition = target->edition; edition-- > editions;) {
        const Profile *profile = profile_of(target->processor, target->mode, edition);
        const Sequence *sequence = profile ? sequence_of(profile, cell) : NULL;
        if (!sequence)
            return NULL;
        Breaches breaches = obligations_check(graph, site->roles, profile, sequence);
        if (!breaches_include(&breaches, rule))
            return edition;
    }
    return NULL;
}

static GPtrArray *check_site(const Target *target, const Probe *probe, const Graph *graph,
                             const Site *site) {
    /* An atomic may return a value that nobody asked for, and then counts as one that returns. */
    bool returns = site->access != NO_INSTRUCTION && class_at(graph->code, site->access)->returns;
    const Cell *cell = returns ? &cells[probe->cell->returning] : probe->cell;
    const Sequence *sequence = sequence_of(target->profile, cell);
    Breaches breaches = obligations_check(graph, site->roles, target->profile, sequence);
    while (breaches.count && (sequence = sequence_alternative(target->profile, sequence)))
        if (!obligations_check(graph, site->roles, target->profile, sequence).count)
            return NULL;
    GPtrArray *findings = NULL;
    for (unsigned i = 0; i < breaches.count; i++) {
        Finding *finding =
            finding_from_breach(graph->code, &breaches.list[i], site->begin, site->end);
        finding->cell = cell;
        finding_allow_until(finding, allowed_until(target, cell, graph, site, finding->rule));
        findings = findings_add(findings, finding);
    }
    return findings;
}

GPtrArray *judge_probe(const Target *target, const Probe *probe, const Code *code) {
    g_auto(Graph) graph = graph_build(code);
    if (graph.unreadable != NO_INSTRUCTION)
        return findings_add(NULL, finding_unreadable(&graph));
    g_autofree uint8_t *roles = roles_new(code);
    Site site = {.roles = roles, .access = NO_INSTRUCTION};
    const Step *access = access_step(target->profile, sequence_of(target->profile, probe->cell));
    const char *problem = locate(&site, &graph, access);
    if (problem)
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "%s", problem));
    if (!access || site.access != NO_INSTRUCTION)
        return check_site(target, probe, &graph, &site);
    Breach vanished = {RULE_MISSING_ACCESS, access, site.end, NO_INSTRUCTION};
    return findings_add(NULL, finding_from_breach(code, &vanished, site.begin, site.end));
}
