/* Whether two accesses that share a byte in one barrier interval are a fault. Few pairs come this
 * far, so each question is put to that pair alone.
 *
 *     if (argument) write 0     Both follow one barrier, but no path has both,
 *     else          read 0      and all waves go the same way.
 */
#include "rules/races/race.h"

#include "flow/loops.h"
#include "value/concrete.h"

enum { WORD = 4, MOST_NESTING = 16 };

/* A search from one block, or towards one. */
typedef struct Run {
    Racer *racer;
    uint32_t block;
    GHashTable *reached;
} Run;

static Course pass_barriers(void *context, Path *path) {
    const Run *run = context;
    const Addresses *addresses = run->racer->addresses;
    uint32_t id = path->site.block;
    if (path->site.index + 1 < addresses->graph->blocks[id].end)
        return PATH_GOES_ON;
    if (path->stage != IN_FIRST_BLOCK)
        g_hash_table_add(run->reached, GUINT_TO_POINTER(id));
    Effect effect = addresses->partition.parts[id].effect;
    bool has_arrived = path->stage == SIGNALLED || effect == facts_arrival(run->racer->facts);
    path->stage = has_arrived ? SIGNALLED : OPEN;
    return has_arrived && effect == EFFECT_BARRIER ? PATH_ENDS : PATH_GOES_ON;
}

/* Whether the graph has a path from one block to another past no whole barrier. That rules out
 * most pairs, and then the conditions of its branches are not needed. */
static bool has_path(Racer *racer, uint32_t from, uint32_t to) {
    Run run = {racer, from, g_hash_table_lookup(racer->reaches, GUINT_TO_POINTER(from))};
    if (!run.reached) {
        g_hash_table_insert(racer->reaches, GUINT_TO_POINTER(from),
                            run.reached = g_hash_table_new(NULL, NULL));
        Site end = {from, racer->addresses->graph->blocks[from].end - 1};
        search_run(&racer->search, FORWARD, (Path){end, .stage = IN_FIRST_BLOCK}, pass_barriers,
                   &run);
    }
    return g_hash_table_contains(run.reached, GUINT_TO_POINTER(to));
}

static uint32_t wave_of(const Racer *racer, const Race *race, unsigned side) {
    return 1U << race->overlap.threads[side] / racer->addresses->evaluator.group.wave;
}

static void swap_sides(Race *race) {
    *race = (Race){
        {race->accesses[1], race->accesses[0]}, race->overlap, race->caveat, race->is_on_one_path};
    uint16_t thread = race->overlap.threads[0];
    race->overlap.threads[0] = race->overlap.threads[1];
    race->overlap.threads[1] = thread;
}

/* Whether a wave has no choice on its way from one block to a later one. */
static bool comes_straight(const Addresses *addresses, uint32_t wave, uint32_t id, uint32_t to) {
    while (id < to && budget_spend(addresses->budget, 1)) {
        const uint32_t *next = addresses->graph->blocks[id].successors;
        const uint32_t *ways = addresses->partition.parts[id].ways;
        bool takes = next[EDGE_TAKEN] != NO_BLOCK && ways[EDGE_TAKEN] & wave;
        if ((takes && next[EDGE_NOT_TAKEN] != NO_BLOCK && ways[EDGE_NOT_TAKEN] & wave) ||
            next[takes ? EDGE_TAKEN : EDGE_NOT_TAKEN] <= id)
            return false;
        id = next[takes ? EDGE_TAKEN : EDGE_NOT_TAKEN];
    }
    return id == to;
}

/* For waves that run different code. A choice of one may go with a choice of the other. */
static Caveat judge_arms(Racer *racer, const Meeting *meeting, const Race *race) {
    const Part *parts = racer->addresses->partition.parts;
    bool are_apart = meeting->blocks[0] != meeting->blocks[1], is_forced = true;
    for (unsigned side = 0; side < 2; side++) {
        uint32_t start = meeting->blocks[side], id = race->accesses[side]->site.block;
        are_apart |= parts[id].is_doubtful || !(parts[id].waves & wave_of(racer, race, !side));
        is_forced &= comes_straight(racer->addresses, wave_of(racer, race, side),
                                    start == NO_BLOCK ? 0 : start, id);
    }
    if (!are_apart || !is_forced || !meeting->is_sure)
        return are_apart ? CAVEAT_PATHS : NO_RACE;
    return can_be_reached(racer->feasibility, race->accesses[0]->site.block) &&
                   can_be_reached(racer->feasibility, race->accesses[1]->site.block)
               ? CAVEAT_NONE
               : NO_RACE;
}

static Certainty can_lead(Racer *racer, uint32_t from, uint32_t to) {
    if (from != to && !has_path(racer, from, to))
        return OVERLAP_NONE;
    Certainty path = !comes_straight(racer->addresses, UINT32_MAX, from, to)
                         ? can_follow_unordered(racer->feasibility, from, to)
                     : can_be_reached(racer->feasibility, from) ? OVERLAP_PROVED
                                                                : OVERLAP_NONE;
    return !path || budget_lasts(&racer->feasibility->budget) ? path : OVERLAP_POSSIBLE;
}

/* Waves that keep together make both accesses only if one path has both. */
static Caveat judge_paths(Racer *racer, const Meeting *meeting, Race *race) {
    if (meeting->blocks[0] != meeting->blocks[1])
        return judge_arms(racer, meeting, race);
    Race ordered = *race;
    if (ordered.accesses[0] > ordered.accesses[1])
        swap_sides(&ordered);
    for (unsigned turn = 0; turn < 2; turn++, swap_sides(&ordered)) {
        Certainty path =
            can_lead(racer, ordered.accesses[0]->site.block, ordered.accesses[1]->site.block);
        if (path) {
            *race = ordered;
            race->is_on_one_path = true;
            return path == OVERLAP_PROVED ? CAVEAT_NONE : CAVEAT_PATHS;
        }
    }
    return judge_arms(racer, meeting, race);
}

/* A loop that only loaded data can end, with no barrier and no store to global memory in it. */
static bool *find_spinning_loops(const Racer *racer) {
    const Values *values = racer->addresses->values;
    const Cfg *graph = values->cfg;
    bool *spins = g_new0(bool, graph->block_count);
    g_autofree bool *works = g_new0(bool, graph->block_count);
    for (uint32_t id = 0; id < graph->block_count; id++) {
        const Block *block = &graph->blocks[id];
        uint32_t loop = cfg_loop_of(graph, id);
        if (loop == NO_BLOCK)
            continue;
        for (uint32_t i = block->first; i < block->end; i++)
            works[loop] |= class_at(graph->code, i)->effect == EFFECT_BARRIER ||
                           (class_at(graph->code, i)->effect == EFFECT_STORE &&
                            reaches_global_memory(graph->code, i));
        unsigned depends = racer->addresses->evaluator.overall[values->conditions[id]].depends;
        spins[loop] = !works[loop] && (spins[loop] || depends & DATA_DEPENDENT);
    }
    return spins;
}

/* A poll reads one address again and again in such a loop. */
static void find_polls(Racer *racer) {
    const Addresses *addresses = racer->addresses;
    g_autofree bool *spins = find_spinning_loops(racer);
    racer->polls = g_ptr_array_new();
    for (uint32_t i = 0; i < addresses->first_access[addresses->graph->block_count]; i++) {
        LdsAccess *access = &addresses->accesses[i];
        uint32_t loop = cfg_loop_of(addresses->values->cfg,
                                    addresses->partition.parts[access->site.block].origin);
        ValueId address = access->footprint->shape.values[SHAPE_ADDRESS];
        if (loop != NO_BLOCK && spins[loop] && (!access->writes || access->class->returns) &&
            !(addresses->evaluator.overall[address].depends & VARIANT))
            g_ptr_array_add(racer->polls, access);
    }
}

/* Whether one can come after the other. Accesses lie in the order of the graph. */
static bool may_follow(const Racer *racer, const LdsAccess *later, const LdsAccess *earlier) {
    const Cfg *graph = racer->addresses->values->cfg;
    const Part *parts = racer->addresses->partition.parts;
    uint32_t loop = cfg_loop_of(graph, parts[later->site.block].origin);
    while (loop != NO_BLOCK && !cfg_loop_holds(graph, loop, parts[earlier->site.block].origin))
        loop = cfg_parent_loop(graph, loop);
    return later > earlier || loop != NO_BLOCK;
}

/* The two are the flag itself, or else a write to it follows one and a poll precedes the other. */
static bool is_handed_over(Racer *racer, const Interval *interval, const Race *race) {
    const LdsAccess *const *pair = race->accesses;
    if (!racer->polls)
        find_polls(racer);
    for (unsigned i = 0; i < racer->polls->len; i++) {
        const LdsAccess *poll = racer->polls->pdata[i];
        if (extents_meet(poll, pair[0]) && extents_meet(poll, pair[1]))
            return true;
        for (unsigned k = 0;
             k < 4 && budget_spend(racer->addresses->budget, interval->lists[k / 2]->count); k++)
            FOR_EACH_LISTED(flag, may_follow(racer, pair[!(k % 2)], poll) ? interval->lists[k / 2]
                                                                          : NULL) {
                if (flag->access->writes && extents_meet(flag->access, poll) &&
                    may_follow(racer, flag->access, pair[k % 2]))
                    return true;
            }
    }
    return false;
}

/* The register from which one side stores the byte. */
static ValueId stored_value(const Racer *racer, const Race *race, unsigned side) {
    Addresses *addresses = racer->addresses;
    const LdsAccess *access = race->accesses[side];
    const Shape *shape = &access->footprint->shape;
    const uint32_t *starts =
        evaluate_concretely(&addresses->evaluator, shape->values[SHAPE_ADDRESS]);
    if (access->class->copies || !starts || shape->stride)
        return UNKNOWN_VALUE;
    uint32_t bytes = ssa_at(&addresses->values->ssa, shape->values[SHAPE_BYTES])->number;
    uint32_t within = race->overlap.byte - starts[race->overlap.threads[side]];
    uint32_t word = within - access->offsets[0] < bytes
                        ? (within - access->offsets[0]) / WORD
                        : (within - access->offsets[1] + bytes) / WORD;
    Site site = {addresses->partition.parts[access->site.block].origin, access->site.index};
    for (Reads reads = values_reads(racer->stored, site); reads.first < reads.end; reads.first++)
        if (reads.first->number >= REGISTER_VECTOR && !(reads.first->flags & OPERAND_ADDRESS) &&
            !word--)
            return reads.first->value;
    return UNKNOWN_VALUE;
}

/* Generators often let several waves load one element, and all store it. */
static Caveat judge_stores(Racer *racer, const Race *race) {
    Evaluator *evaluator = &racer->data;
    if (!racer->stored) {
        racer->stored = values_for_accesses(
            racer->addresses->values->function, facts_cfg(racer->facts),
            SLICE_DATA | (racer->addresses->values->slice.criteria & (SLICE_LDS | SLICE_GLOBAL)));
        *evaluator = evaluator_new(&racer->stored->ssa, racer->addresses->evaluator.group,
                                   racer->addresses->budget, &(ValueId){ZERO_VALUE}, 1);
    }
    ValueId values[2];
    uint32_t numbers[2];
    unsigned known = 0, depends = 0;
    for (unsigned side = 0; side < 2; side++) {
        values[side] = stored_value(racer, race, side);
        depends |= evaluate_overall(evaluator, values[side]).depends;
        const uint32_t *column = evaluate_concretely(evaluator, values[side]);
        numbers[side] = column ? column[race->overlap.threads[side]] : 0;
        known += column != NULL;
    }
    if (values[0] == values[1] && !depends)
        return NO_RACE;
    return !known || (known == 2 && numbers[0] == numbers[1]) ? CAVEAT_REPLICATED : CAVEAT_NONE;
}

/* A read of what its own wave has stored too is only as bad as the race between those stores. */
static bool reads_own_copy(Racer *racer, const Race *race) {
    const LdsAccess *write = race->accesses[0], *read = race->accesses[1];
    uint32_t writer = wave_of(racer, race, 0), reader = wave_of(racer, race, 1);
    if (!race->is_on_one_path || write->class->effect == EFFECT_ATOMIC || write > read ||
        !(racer->addresses->partition.parts[write->site.block].waves & reader) ||
        !addresses_overlap(racer->addresses, write, read, (WavePairs){{reader, reader}, true})
             .certainty)
        return false;
    Race stores = {{write, write},
                   .overlap = addresses_overlap(racer->addresses, write, write,
                                                (WavePairs){{writer, reader}, false})};
    return stores.overlap.is_exact && judge_stores(racer, &stores) != CAVEAT_NONE;
}

/* Whether a lane mask is made of known tests and of bounds such as `index < argument`, which some
 * launch lets every thread pass. */
static bool is_bounds_check(const Evaluator *evaluator, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(evaluator->ssa, id);
    if (is_concrete(evaluator, id) || !evaluator->overall[id].depends)
        return true;
    if (node->operation == SSA_LESS || node->operation == SSA_LESS_SIGNED)
        return !(evaluator->overall[id].depends & VARIANT) ||
               (!(evaluator->overall[id].depends & DATA_DEPENDENT) &&
                ssa_at(evaluator->ssa, node->inputs[1])->operation == SSA_ARGUMENT);
    bool is_logic = node->operation == SSA_AND || node->operation == SSA_XOR ||
                    node->operation == SSA_MASK || node->operation == SSA_LANE_BIT;
    return is_logic && depth && budget_spend(evaluator->budget, MASK_BITS) &&
           is_bounds_check(evaluator, node->inputs[0], depth - 1) &&
           is_bounds_check(evaluator, node->inputs[1], depth - 1);
}

bool has_plain_mask(const Addresses *addresses, const LdsAccess *access) {
    return is_bounds_check(&addresses->evaluator, access->footprint->shape.values[SHAPE_ACTIVE],
                           MOST_NESTING);
}

/* Whether the two threads exist, and take part. */
static Caveat judge_threads(const Racer *racer, const Race *race) {
    const Addresses *addresses = racer->addresses;
    const Evaluator *evaluator = &addresses->evaluator;
    if (!racer->facts->code->is_kernel ||
        (evaluator->group.dimensions > 1 && !evaluator->group.shape[0]) ||
        (wave_of(racer, race, 0) | wave_of(racer, race, 1)) & ~addresses->sure_waves)
        return CAVEAT_LAUNCH;
    if (race->overlap.certainty == OVERLAP_PROVED)
        return addresses->values->function->tried_shape[0] ? CAVEAT_TRIAL : CAVEAT_NONE;
    for (unsigned side = 0; side < 2; side++)
        if (addresses->partition.parts[race->accesses[side]->site.block].is_doubtful)
            return CAVEAT_THREADS;
    return !addresses->is_size_stated           ? CAVEAT_SIZE
           : race->accesses[0]->footprint->base ? CAVEAT_BASE
                                                : CAVEAT_GUARD;
}

static bool leads_to_write(void *context, uint32_t block) {
    const Run *goal = context;
    return block == goal->block || has_path(goal->racer, block, goal->block);
}

/* The last trip of a pipelined loop reads ahead for a trip that never comes, so only the paths that
 * go on to the write count. */
static bool is_unused(Racer *racer, const Race *race) {
    const LdsAccess *read = race->accesses[race->accesses[0]->writes], *write = race->accesses[1];
    if (read->writes || !has_results(racer->facts))
        return false;
    bool is_on_way =
        read != write && race->is_on_one_path && !lies_in_gap(racer->facts, read->site.index);
    /* The writes of one block share an answer. */
    gpointer key =
        GSIZE_TO_POINTER((size_t)(is_on_way ? 2 * write->site.block + (write < read) + 1 : 0) *
                             racer->addresses->first_access[racer->addresses->graph->block_count] +
                         (read - racer->addresses->accesses));
    gpointer answer;
    if (!g_hash_table_lookup_extended(racer->unused, key, NULL, &answer)) {
        Run goal = {racer, write->site.block, NULL};
        answer = GINT_TO_POINTER(result_is_dead_towards(&racer->liveness, read->site,
                                                        (is_on_way ? write : read)->site.index,
                                                        is_on_way ? leads_to_write : NULL, &goal));
        g_hash_table_insert(racer->unused, key, answer);
    }
    return answer;
}

static bool has_call(const AccessList *list) {
    FOR_EACH_LISTED(member, list) {
        if (member->access->class->effect == EFFECT_CALL)
            return true;
    }
    return false;
}

Caveat judge_race(Racer *racer, const Interval *interval, Race *race) {
    bool are_stores = true;
    for (unsigned side = 0; side < 2; side++)
        are_stores &=
            race->accesses[side]->writes && race->accesses[side]->class->effect != EFFECT_ATOMIC;
    Caveat caveat = are_stores ? judge_stores(racer, race) : CAVEAT_NONE,
           threads = judge_threads(racer, race);
    caveat = MAX(caveat, threads);
    if (caveat >= FIRST_NOTE)
        return caveat;
    Caveat paths = judge_paths(racer, &interval->meeting, race);
    if (paths)
        return paths;
    budget_spend(racer->addresses->budget, interval->lists[0]->count + interval->lists[1]->count);
    if (has_call(interval->lists[0]) || has_call(interval->lists[1]))
        return CAVEAT_CALL;
    if (is_handed_over(racer, interval, race))
        return CAVEAT_FLAG;
    if (is_unused(racer, race))
        return CAVEAT_UNUSED;
    return !race->accesses[1]->writes && reads_own_copy(racer, race) ? CAVEAT_REPLICATED : caveat;
}
