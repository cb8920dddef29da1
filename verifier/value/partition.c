#include "value/partition.h"

#include "flow/loops.h"
#include "value/concrete.h"
#include "value/facts.h"

/* How many values one phi may take. Those that are not concrete are seldom seen to repeat. */
enum { MOST_TURNS = 64, MOST_SYMBOLIC_TURNS = 8, FEW_TURNS = 4 };

/* A counter of which higher bits matter is taken not to come round. */
enum { MOST_WRAPPING_BITS = 20 };

/* A block has up to so many copies, and fewer where the function would grow past so many
 * instructions or parts. Any other path takes the copy that knows no phi. */
enum { MOST_COPIES = 2 * MOST_TURNS, MOST_INSTRUCTIONS = 1 << 19 };
enum { MOST_PARTS = 1024, PARTS_PER_BLOCK = 8 };

typedef struct Copy {
    uint32_t first_part, origin;
    Environment environment; /* only as much of it as is used */
} Copy;

typedef struct Unfolder {
    Partition *partition;
    Evaluator *evaluator;
    const Cfg *original;
    const Phis *addressed; /* what the addresses alone ask of each value */
    bool *has_turns;       /* by block: an address is made from an induction variable of it */
    Block *blocks;
    Part *parts;
    uint32_t count, capacity; /* of those two */
    uint32_t *plain;          /* by block: 1 + the first part of its copy that knows no phi, or 0 */
    uint32_t *copy_counts;    /* by block */
    uint8_t *turn_counts;     /* by phi */
    GHashTable *turns;        /* the pairs of a phi and a value that were counted */
    GHashTable *columns;      /* from the numbers of a value to the first value that had them */
    bool is_brief;            /* UNFOLD_FIRST_TRIPS */
} Unfolder;

static guint hash_copy(gconstpointer key) {
    const Copy *copy = key;
    guint hash = copy->origin;
    for (uint32_t i = 0; i < copy->environment.count; i++)
        hash = hash * 31 + copy->environment.list[i].value;
    return hash;
}

static gboolean copies_are_equal(gconstpointer first, gconstpointer second) {
    const Copy *a = first, *b = second;
    return a->origin == b->origin && a->environment.count == b->environment.count &&
           !memcmp(&a->environment, &b->environment, environment_size(&a->environment));
}

/* Of a sample of a column, since g_bytes_hash is slow on so many bytes. */
static guint hash_numbers(gconstpointer bytes) {
    gsize size;
    const uint32_t *numbers = g_bytes_get_data((GBytes *)bytes, &size);
    uint32_t hash = 0;
    for (size_t i = 0, count = size / sizeof *numbers; i < count; i += 1 + i / 8)
        hash = hash * 31 + numbers[i];
    return hash;
}

/* Of a counter; else 0. */
static uint32_t step_of(const Ssa *ssa, ValueId phi) {
    const SsaValue *node = ssa_at(ssa, phi);
    uint32_t step;
    return node->operation == SSA_INDUCTION ? ssa_at(ssa, node->inputs[1])->number
           : node->operation == SSA_LOOP_PHI && ssa_base(ssa, node->inputs[1], &step) == phi ? step
                                                                                             : 0;
}

/* Whether the bits of a phi that addresses need may repeat within so many turns. A loop that
 * shares out an array among the lanes may well end as soon. */
static bool may_repeat(const Unfolder *unfolder, ValueId phi, unsigned turns) {
    const Ssa *ssa = unfolder->evaluator->ssa;
    uint32_t step = step_of(ssa, phi);
    return !step || unfolder->addressed->demands[phi].bits >> __builtin_ctz(step) < turns ||
           (unfolder->evaluator->overall[phi].depends & DIVERGENT &&
            cfg_drops_lanes(unfolder->original, phi_block(ssa, phi)));
}

/* A counter is followed only if the bits that matter repeat, or its loop ends, soon enough. The
 * other counters of that loop then show when it does. */
static bool is_worth_following(void *context, ValueId phi) {
    const Unfolder *unfolder = context;
    const Ssa *ssa = unfolder->evaluator->ssa;
    const SsaValue *node = ssa_at(ssa, phi);
    bool is_read =
        unfolder->addressed->demands[phi].is_read && unfolder->addressed->demands[phi].bits;
    if (unfolder->is_brief)
        return is_read;
    return (node->operation == SSA_INDUCTION && node->number < MOST_TURNS &&
            unfolder->has_turns[phi_block(ssa, phi)]) ||
           (is_read && may_repeat(unfolder, phi, MOST_TURNS));
}

static unsigned most_turns(const Unfolder *unfolder, ValueId phi, bool is_known) {
    if (!unfolder->is_brief)
        return is_known ? MOST_TURNS : MOST_SYMBOLIC_TURNS;
    return !is_known ? 0 : may_repeat(unfolder, phi, FEW_TURNS) ? FEW_TURNS : 1;
}

/* One value for all that have the same number in each thread, or UNKNOWN_VALUE. */
static ValueId representative(Unfolder *unfolder, ValueId id) {
    Evaluator *evaluator = unfolder->evaluator;
    Estimate overall = evaluate_overall(evaluator, id);
    if (range_is_exact(estimate_range(&overall)))
        return ssa_constant(&unfolder->partition->phis.values->ssa, overall.numbers.range.low);
    const uint32_t *numbers = evaluate_concretely(evaluator, id);
    uint32_t offset;
    if (!numbers) /* then only a value that the code has, plus a constant, is likely to come again
                   */
        return overall.depends & VARIANT ||
                       ssa_base(evaluator->ssa, id, &offset) >= unfolder->addressed->count
                   ? UNKNOWN_VALUE
                   : id;
    g_autoptr(GBytes) key = g_bytes_new(numbers, evaluator->group.threads * sizeof *numbers);
    gpointer first = g_hash_table_lookup(unfolder->columns, key);
    if (!first && budget_spend(evaluator->budget, g_bytes_get_size(key) * MASK_BITS))
        g_hash_table_insert(unfolder->columns, g_bytes_ref(key), GUINT_TO_POINTER(id));
    return first ? GPOINTER_TO_UINT(first) : id;
}

/* What the environment is to keep of a phi's new value, or UNKNOWN_VALUE. */
static ValueId turn_of(Unfolder *unfolder, PhiValue known) {
    Ssa *ssa = &unfolder->partition->phis.values->ssa;
    uint32_t bits = unfolder->addressed->demands[known.phi].bits, mask = bits ? bits : UINT32_MAX;
    ValueId low =
        representative(unfolder, ssa_binary(ssa, SSA_AND, known.value, ssa_constant(ssa, mask)));
    if (low == UNKNOWN_VALUE)
        return low;
    evaluate_overall(unfolder->evaluator, low);
    /* Only its low half is hashed. */
    gpointer turn = GSIZE_TO_POINTER((uint64_t)known.phi << 32 | (low ^ known.phi << 12));
    if (!g_hash_table_contains(unfolder->turns, turn)) {
        if (unfolder->turn_counts[known.phi] >=
            most_turns(unfolder, known.phi, is_concrete(unfolder->evaluator, low)))
            return UNKNOWN_VALUE;
        unfolder->turn_counts[known.phi]++;
        g_hash_table_add(unfolder->turns, turn);
    }
    return ssa_binary(ssa, SSA_OR, ssa_binary(ssa, SSA_AND, known.phi, ssa_constant(ssa, ~mask)),
                      low);
}

/* One wave signals the barrier of a cluster for its whole group, so the others do not meet there.
 */
static Effect effect_in_group(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    Operands operands;
    return (effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER) &&
                   code->reader->read_operands(code, index, &operands) &&
                   names_barrier(&operands, CLUSTER_BARRIER)
               ? EFFECT_OTHER
               : effect;
}

static void add_part(Unfolder *unfolder, Block block, Part part) {
    if (unfolder->count == unfolder->capacity) {
        unfolder->capacity = 2 * MAX(unfolder->capacity, unfolder->original->block_count);
        unfolder->blocks = g_renew(Block, unfolder->blocks, unfolder->capacity);
        unfolder->parts = g_renew(Part, unfolder->parts, unfolder->capacity);
    }
    unfolder->blocks[unfolder->count] = block;
    unfolder->parts[unfolder->count++] = part;
}

static void add_copy(Unfolder *unfolder, uint32_t origin, const Environment *environment) {
    const Code *code = unfolder->original->code;
    Block rest = unfolder->original->blocks[origin];
    Part part = {origin, environment, .ways = {UINT32_MAX, UINT32_MAX}};
    bool may_meet = unfolder->partition->phis.values->slice.has_barrier[origin];
    for (uint32_t i = rest.first; may_meet && i + 1 < rest.end; i++) {
        if (class_at(code, i)->effect != EFFECT_SIGNAL &&
            class_at(code, i)->effect != EFFECT_BARRIER)
            continue;
        part.effect = effect_in_group(code, i);
        add_part(unfolder,
                 (Block){rest.first, i + 1, .successors = {NO_BLOCK, unfolder->count + 1}}, part);
        rest.first = i + 1;
    }
    part.effect = effect_in_group(code, rest.end - 1);
    rest.successors[EDGE_TAKEN] = rest.successors[EDGE_NOT_TAKEN] = NO_BLOCK;
    add_part(unfolder, rest, part);
}

/* Each of these two gives the first part of a copy, which it makes if there is none. */
static uint32_t enter_plain(Unfolder *unfolder, uint32_t origin) {
    static const Environment empty;
    if (!unfolder->plain[origin]) {
        unfolder->plain[origin] = unfolder->count + 1;
        add_copy(unfolder, origin, &empty);
    }
    return unfolder->plain[origin] - 1;
}

static uint32_t enter(Unfolder *unfolder, Copy *wanted) {
    Copy *copy = g_hash_table_lookup(unfolder->partition->copies, wanted);
    if (copy)
        return copy->first_part;
    if (++unfolder->copy_counts[wanted->origin] >
            MIN(unfolder->is_brief ? FEW_TURNS : MOST_COPIES,
                MOST_INSTRUCTIONS / unfolder->original->code->count) ||
        unfolder->count > MOST_PARTS + PARTS_PER_BLOCK * unfolder->original->block_count)
        return enter_plain(unfolder, wanted->origin);
    wanted->first_part = unfolder->count;
    copy = g_memdup2(wanted, offsetof(Copy, environment) + environment_size(&wanted->environment));
    g_hash_table_add(unfolder->partition->copies, copy);
    add_copy(unfolder, copy->origin, &copy->environment);
    return copy->first_part;
}

static void find_ways(Unfolder *unfolder, Part *part) {
    Evaluator *evaluator = unfolder->evaluator;
    const WorkGroup *group = &evaluator->group;
    Phis *phis = &unfolder->partition->phis;
    phis_assume(phis, part->environment);
    ValueId tested = phis_substitute(phis, phis->values->conditions[part->origin]);
    unsigned depends = evaluate_overall(evaluator, tested).depends;
    part->may_diverge = depends & DIVERGENT;
    if (!part->may_diverge && !is_concrete(evaluator, tested))
        return;
    EdgeCondition taken = cfg_edge_condition(unfolder->original, part->origin, EDGE_TAKEN);
    /* A function, or a fragment with no descriptor, may start with any exec. */
    bool knows_lanes =
        taken.tested.value == REGISTER_SCC || function_launch(phis->values->function).is_described;
    const uint32_t *numbers = taken.tested.count && unfolder->original->code->is_kernel &&
                                      knows_lanes && !(depends & FOLDED)
                                  ? evaluate_concretely(evaluator, tested)
                                  : NULL;
    for (unsigned wave = 0; numbers && wave < group_waves(group); wave++)
        part->ways[(numbers[wave * group->wave] != 0) == taken.is_set ? EDGE_NOT_TAKEN
                                                                      : EDGE_TAKEN] &=
            ~(1U << wave);
    part->may_diverge &= !numbers;
    /* A branch on exec only skips code in which no lane is active. */
    part->is_doubtful = part->may_diverge && taken.tested.value != REGISTER_EXEC;
    unfolder->partition->branches_on_shape |= part->is_doubtful && depends & SHAPE_DEPENDENT;
}

static uint32_t follow_edge(Unfolder *unfolder, const Part *part, Edge edge) {
    Copy next;
    Environment *environment = &next.environment;
    next.origin = unfolder->original->blocks[part->origin].successors[edge];
    if (!part->environment->count && !unfolder->partition->phis.first[next.origin])
        return enter_plain(unfolder, next.origin);
    memcpy(environment, part->environment, environment_size(part->environment));
    uint32_t kept = phis_cross(&unfolder->partition->phis, environment, part->origin, edge);
    for (uint32_t i = kept; i < environment->count; i++) {
        PhiValue known = {environment->list[i].phi, turn_of(unfolder, environment->list[i])};
        if (known.value != UNKNOWN_VALUE)
            environment->list[kept++] = known;
    }
    environment->count = kept;
    return kept ? enter(unfolder, &next) : enter_plain(unfolder, next.origin);
}

static void add_waves(Unfolder *unfolder, uint32_t id, uint32_t waves, GArray *queue) {
    Part *part = &unfolder->parts[id];
    if (waves & ~part->waves)
        g_array_append_val(queue, id);
    part->waves |= waves;
}

/* An edge is followed once some wave can take it. */
static void unfold(Unfolder *unfolder) {
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    add_waves(unfolder, enter_plain(unfolder, 0),
              range_low_mask(group_waves(&unfolder->evaluator->group)), queue);
    for (unsigned i = 0; i < queue->len; i++) {
        uint32_t id = g_array_index(queue, uint32_t, i);
        Block block = unfolder->blocks[id];
        const uint32_t *ends = unfolder->original->blocks[unfolder->parts[id].origin].successors;
        bool is_new = block.successors[EDGE_TAKEN] == NO_BLOCK &&
                      block.successors[EDGE_NOT_TAKEN] == NO_BLOCK;
        if (is_new && ends[EDGE_TAKEN] != NO_BLOCK && ends[EDGE_NOT_TAKEN] != NO_BLOCK)
            find_ways(unfolder, &unfolder->parts[id]);
        Part part = unfolder->parts[id];
        bool is_last = block.end == unfolder->original->blocks[part.origin].end;
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            uint32_t *next = &block.successors[edge], waves = part.waves & part.ways[edge];
            if (*next == NO_BLOCK && is_last && ends[edge] != NO_BLOCK && waves)
                *next = follow_edge(unfolder, &part, edge);
            if (*next != NO_BLOCK)
                add_waves(unfolder, *next, waves, queue);
        }
        unfolder->blocks[id] = block;
    }
}

/* Puts the parts in the order of the graph. So far `is_doubtful` marks the branches, and their arms
 * are taken to last until every way from them has come to one place in that order. */
static void arrange(Partition *partition, const Block *blocks, const Part *parts) {
    const Cfg *graph = &partition->graph;
    g_autofree uint32_t *sources = g_new0(uint32_t, graph->block_count);
    partition->parts = g_new(Part, graph->block_count);
    for (uint32_t id = 0, arms_end = 0; id < graph->block_count; id++) {
        const uint32_t *next = graph->blocks[id].successors;
        Part *part = &partition->parts[id];
        *part = parts[sources[id]];
        bool is_on_arm = id < arms_end;
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            if (next[edge] == NO_BLOCK)
                continue;
            sources[next[edge]] = blocks[sources[id]].successors[edge];
            arms_end = is_on_arm || part->is_doubtful ? MAX(arms_end, next[edge]) : arms_end;
        }
        if (is_on_arm && next[EDGE_TAKEN] == NO_BLOCK && next[EDGE_NOT_TAKEN] == NO_BLOCK)
            arms_end = NO_BLOCK;
        part->is_doubtful = is_on_arm;
        partition->splits_waves |= part_splits_waves(part);
    }
}

Partition partition_new(Values *values, Evaluator *evaluator, const GArray *addresses,
                        Unfolding unfolding) {
    const Cfg *original = values->cfg;
    g_autoptr(GArray) uses = g_array_copy((GArray *)addresses);
    for (uint32_t at = 0; addresses->len && at < original->reachable_count; at++)
        if (values->conditions[original->order[at]])
            g_array_append_val(
                uses, ((Use){values->conditions[original->order[at]], original->order[at]}));
    g_auto(Phis) addressed = phis_new(values, addresses, evaluator, evaluator->budget);
    Partition partition = {.phis = phis_new(values, uses, NULL, evaluator->budget),
                           g_hash_table_new_full(hash_copy, copies_are_equal, g_free, NULL)};
    g_autofree bool *has_turns = g_new0(bool, original->block_count);
    for (ValueId id = 0; id < addressed.count; id++)
        if (addressed.demands[id].bits >> MOST_WRAPPING_BITS &&
            ssa_at(&values->ssa, id)->operation == SSA_INDUCTION)
            has_turns[phi_block(&values->ssa, id)] = true;
    g_autofree uint32_t *plain = g_new0(uint32_t, original->block_count);
    g_autofree uint32_t *copy_counts = g_new0(uint32_t, original->block_count);
    g_autofree uint8_t *turn_counts = g_new0(uint8_t, addressed.count);
    g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) columns =
        g_hash_table_new_full(hash_numbers, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Unfolder unfolder = {&partition,
                         evaluator,
                         original,
                         &addressed,
                         has_turns,
                         .plain = plain,
                         copy_counts,
                         turn_counts,
                         turns,
                         columns,
                         unfolding == UNFOLD_FIRST_TRIPS};
    phis_choose(&partition.phis, is_worth_following, &unfolder);
    unfold(&unfolder);
    partition.graph = cfg_from_blocks(original, unfolder.blocks, unfolder.count);
    arrange(&partition, unfolder.blocks, unfolder.parts);
    g_free(unfolder.blocks);
    g_free(unfolder.parts);
    return partition;
}

void partition_clear(Partition *partition) {
    cfg_clear(&partition->graph);
    g_free(partition->parts);
    phis_clear(&partition->phis);
    g_hash_table_unref(partition->copies);
}
