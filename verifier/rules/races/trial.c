/* A trial launch, for a kernel whose addresses depend on a size or a shape that it does not state.
 * The group is doubled along X and then Y for as long as it fits the kernel's LDS: no thread leaves
 * it, and no two store to one byte. A group that is too small only hides races.
 *
 *     float tile[16][17]      With 32 columns, thread (17, 0) would store where (0, 1) does,
 *     tile[y][x] = ...        and with 32 rows, (0, 16) past the end. So it is 16 by 16.
 */
#include "rules/races/race.h"

#include "base/arrays.h"
#include "value/concrete.h"

enum { DIMENSIONS = 3, SIZE_BITS = 16, MOST_LDS = 1 << 19, USUAL_THREADS = 256 };

/* Sizes are half-words. Gives the dimension whose size a value starts with, or else DIMENSIONS. */
static unsigned size_dimension(const Ssa *ssa, const SsaValue *node, const SizePlaces *places) {
    for (unsigned i = 0; node->operation == SSA_ARGUMENT && i < places->count; i++) {
        uint32_t past = node->number - places->list[i].offset;
        if (ssa_at(ssa, node->inputs[0])->number == places->list[i].pointer && past % 2 == 0 &&
            past / 2 < DIMENSIONS)
            return past / 2;
    }
    return DIMENSIONS;
}

/* Puts numbers in place of the sizes that `from` reads. The two graphs may be one. */
static void bind_sizes(const Ssa *from, SsaValue *to, const SizePlaces *places,
                       const uint32_t *shape) {
    for (ValueId id = 0; id < from->count; id++) {
        unsigned dimension = size_dimension(from, ssa_at(from, id), places);
        if (dimension == DIMENSIONS)
            continue;
        bool has_next = !ssa_at(from, id)->inputs[1] && dimension + 1 < DIMENSIONS;
        to[id] = (SsaValue){.operation = SSA_CONSTANT,
                            shape[dimension] | (has_next ? shape[dimension + 1] << SIZE_BITS : 0)};
    }
}

static bool reads_size(const Evaluator *evaluator, const SizePlaces *places) {
    for (ValueId id = 0; id < MIN(evaluator->ssa->count, evaluator->capacity); id++)
        if (evaluator->knowledge[id].is_estimated &&
            size_dimension(evaluator->ssa, ssa_at(evaluator->ssa, id), places) < DIMENSIONS)
            return true;
    return false;
}

/* Whether a read and a write were left undecided, though no data has a part in their addresses. */
static bool is_worth_trying(const Racer *racer) {
    bool is_open = false;
    FOR_EACH(const Race, race, racer->races) {
        if (race->caveat < FIRST_NOTE)
            return false;
        unsigned depends = 0;
        for (unsigned side = 0; side < 2; side++)
            depends |= racer->addresses->evaluator
                           .overall[race->accesses[side]->footprint->shape.values[SHAPE_ADDRESS]]
                           .depends;
        is_open |= race->caveat <= CAVEAT_THREADS && !(depends & DATA_DEPENDENT) &&
                   race->accesses[0]->writes != race->accesses[1]->writes;
    }
    return is_open;
}

typedef struct Fitting {
    const Addresses *addresses;
    SizePlaces places;
    Ssa ssa;            /* that of the addresses, with the sizes of one shape */
    GHashTable *owners; /* from where a store starts to 1 + its thread, since the last barrier */
    uint32_t end;       /* of LDS */
} Fitting;

/* A thread of which it is not known is taken to be active, unless all have one address. */
static bool access_fits(const Fitting *fitting, Evaluator *evaluator, const LdsAccess *access) {
    const ValueId *values = access->footprint->shape.values;
    uint32_t threads = evaluator->group.threads;
    if (!(evaluate_overall(evaluator, values[SHAPE_ADDRESS]).depends & DIVERGENT))
        return true;
    evaluate_overall(evaluator, values[SHAPE_ACTIVE]);
    bool is_active[MOST_GROUP_THREADS];
    const uint32_t *numbers = evaluate_concretely(evaluator, values[SHAPE_ACTIVE]);
    for (uint32_t thread = 0; thread < threads; thread++)
        is_active[thread] = !numbers || numbers[thread];
    numbers = evaluate_concretely(evaluator, values[SHAPE_ADDRESS]);
    budget_spend(evaluator->budget, threads);
    for (uint32_t i = 0; numbers && i < threads * access->offset_count; i++) {
        uint32_t thread = i % threads, start = numbers[thread] + access->offsets[i / threads];
        if (!is_active[thread])
            continue;
        gpointer key = GUINT_TO_POINTER(start), own = GUINT_TO_POINTER(thread + 1),
                 owner = g_hash_table_lookup(fitting->owners, key);
        if (start >= fitting->end || (owner && owner != own))
            return false;
        g_hash_table_insert(fitting->owners, key, own);
    }
    return true;
}

static bool fits(Fitting *fitting, uint32_t columns, uint32_t rows) {
    const Addresses *addresses = fitting->addresses;
    /* Lane masks are known only in whole waves. */
    WorkGroup group = {columns * rows,
                       MIN(addresses->evaluator.group.wave, columns * rows),
                       {columns, rows, 1},
                       DIMENSIONS};
    bind_sizes(&addresses->values->ssa, fitting->ssa.list, &fitting->places, group.shape);
    g_auto(Evaluator) evaluator =
        evaluator_new(&fitting->ssa, group, addresses->budget, &(ValueId){ZERO_VALUE}, 1);
    for (uint32_t id = 0; id < addresses->graph->block_count; id++) {
        g_hash_table_remove_all(fitting->owners);
        for (uint32_t i = addresses->first_access[id]; i < addresses->first_access[id + 1]; i++)
            if (addresses->accesses[i].class->effect == EFFECT_STORE &&
                !access_fits(fitting, &evaluator, &addresses->accesses[i]))
                return false;
    }
    return budget_lasts(addresses->budget);
}

/* A row that fits in LDS may be filled by fewer threads, so none is wider than a small wave. */
static void choose_shape(const Addresses *addresses, const SizePlaces *places, uint32_t *shape) {
    const Ssa *ssa = &addresses->values->ssa;
    const WorkGroup *group = &addresses->evaluator.group;
    g_autofree SsaValue *list = g_memdup2(ssa->list, ssa->count * sizeof *list);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    bool is_fixed =
        addresses->launch.lds_bytes && !function_group_size(addresses->values->function).takes_lds;
    /* Arrays that arguments point to are set far apart. */
    for (uint32_t i = 0; !is_fixed && i < addresses->first_access[addresses->graph->block_count];
         i++) {
        const SsaValue *base = ssa_at(ssa, addresses->accesses[i].base);
        if (base->operation == SSA_ARGUMENT)
            list[addresses->accesses[i].base] =
                (SsaValue){.operation = SSA_CONSTANT, (base->number + 1) * MOST_LDS};
    }
    Fitting fitting = {addresses,
                       *places,
                       {list, .count = ssa->count},
                       owners,
                       is_fixed ? addresses->launch.lds_bytes : UINT32_MAX};
    uint32_t most =
        is_fixed || group->threads < MOST_GROUP_THREADS ? group->threads : USUAL_THREADS;
    uint32_t columns = 1, rows = group->dimensions > 1 && fits(&fitting, 2, 2) ? 2 : 1;
    while (2 * columns <= (rows > 1 ? MIN(most / 2, MASK_BITS) : most) &&
           fits(&fitting, 2 * columns, rows))
        columns *= 2;
    while (rows > 1 && 2 * columns * rows <= most && fits(&fitting, columns, 2 * rows))
        rows *= 2;
    memcpy(shape, (uint32_t[]){columns, rows, 1}, DIMENSIONS * sizeof *shape);
}

Addresses *trial_addresses_new(const Racer *racer, Function *function) {
    const Addresses *addresses = racer->addresses;
    const WorkGroup *group = &addresses->evaluator.group;
    if (racer->rule != RULE_LDS_RACE || addresses->values->function != racer->facts->function ||
        !addresses->launch.is_described || !budget_lasts(addresses->budget) ||
        !is_worth_trying(racer))
        return NULL;
    *function = *racer->facts->function;
    SizePlaces places = function_size_places(function);
    if ((group->shape[0] || group->dimensions == 1) && !reads_size(&addresses->evaluator, &places))
        return NULL;
    if (!group->shape[0])
        choose_shape(addresses, &places, function->tried_shape);
    WorkGroup tried = work_group_of(function);
    if (group_waves(&tried) == 1)
        return NULL;
    Values *values = values_for_accesses(function, addresses->values->cfg, SLICE_LDS);
    bind_sizes(&values->ssa, values->ssa.list, &places, tried.shape);
    return addresses_from(values, UNFOLD_ALL, addresses->budget);
}
