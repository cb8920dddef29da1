#include "value/addresses.h"

/* The waves that may leave a block by each edge, of which the first is the branch taken. */
static void split_waves(Addresses *addresses, uint32_t id, uint32_t *by_edge) {
    Evaluator *evaluator = &addresses->evaluator;
    Condition condition = addresses->accesses.conditions[id];
    bool takes_set = condition.operation == ALU_BRANCH_IF_SET;
    by_edge[0] = by_edge[1] = UINT32_MAX;
    if ((!takes_set && condition.operation != ALU_BRANCH_IF_CLEAR) ||
        !evaluator->is_sharper[condition.term] ||
        (evaluator->group.dimensions > 1 && !evaluator->group.shape[0]))
        return;
    evaluator_limit_memory(evaluator);
    Column values = evaluate_threads(evaluator, condition.term);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread += evaluator->group.wave) {
        const Value *value = column_at(values, thread);
        if (!value->base && range_is_exact(value->range))
            by_edge[(value->range.low != 0) == takes_set] &=
                ~(1U << thread / evaluator->group.wave);
    }
}

/* A scalar test of a wave's id keeps the other waves from the accesses behind it. */
static void find_waves(Addresses *addresses) {
    const Cfg *graph = addresses->graph;
    g_autofree uint32_t *waves = g_new0(uint32_t, graph->block_count);
    waves[0] = UINT32_MAX;
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t id = 0; id < graph->block_count; id++) {
            uint32_t by_edge[2];
            split_waves(addresses, id, by_edge);
            for (unsigned k = 0; k < 2; k++) {
                uint32_t next = graph->blocks[id].successors[k];
                if (next == NO_BLOCK)
                    continue;
                grew |= next <= id && waves[id] & by_edge[k] & ~waves[next];
                waves[next] |= waves[id] & by_edge[k];
            }
        }
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first;
             waves[id] != UINT32_MAX && i < graph->blocks[id].end; i++)
            if (may_touch_lds(class_at(graph->code, i)))
                access_at(&addresses->accesses, (Site){id, i})->waves = waves[id];
}

/* A new array. Most of a kernel's terms lead to no address and no branch. */
static GArray *wanted_terms(const Accesses *accesses, const Cfg *graph) {
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (unsigned i = 0; i < accesses->list->len; i++) {
        const Access *access = &g_array_index(accesses->list, Access, i);
        g_array_append_vals(wanted, (TermId[]){access->address, access->active}, 2);
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        g_array_append_val(wanted, accesses->conditions[id].term);
    return wanted;
}

Addresses *addresses_new(const Function *function, const Cfg *graph) {
    Addresses *addresses = g_new0(Addresses, 1);
    GroupSize size = function_group_size(function);
    addresses->graph = graph;
    addresses->launch = function_launch(function);
    addresses->accesses = accesses_find(graph);
    g_autoptr(GArray) wanted = wanted_terms(&addresses->accesses, graph);
    addresses->evaluator =
        evaluator_new(&addresses->accesses.terms,
                      (Group){size.most ? size.most : MOST_GROUP_THREADS,
                              function->code.wave64 ? 2 * MASK_BITS : MASK_BITS,
                              {size.required[0], size.required[1], size.required[2]},
                              function->code.is_kernel ? MAX(addresses->launch.dimensions, 1)
                                                       : G_N_ELEMENTS(size.required)},
                      wanted);
    addresses->is_size_stated = size.most && addresses->launch.is_described;
    addresses->is_size_checked = size.required[0] || !addresses->launch.lds_bytes;
    addresses->sure_threads = addresses->evaluator.group.threads;
    addresses->first_parted_block = NO_BLOCK;
    for (uint32_t id = graph->block_count; id-- > 0;) {
        Condition condition = addresses->accesses.conditions[id];
        unsigned depends =
            condition.is_exec ? 0 : addresses->evaluator.overall[condition.term].depends;
        addresses->branches_on_shape |= (depends & ON_SHAPE) != 0;
        if (depends & ON_THREAD)
            addresses->first_parted_block = id + 1;
    }
    if (addresses->first_parted_block != NO_BLOCK)
        find_waves(addresses);
    return addresses;
}

void addresses_free(Addresses *addresses) {
    g_clear_pointer(&addresses->footprints, g_hash_table_unref);
    evaluator_clear(&addresses->evaluator);
    accesses_clear(&addresses->accesses);
    g_free(addresses);
}

bool addresses_waves_part(const Addresses *addresses, uint32_t block) {
    const uint32_t *successors = addresses->graph->blocks[block].successors;
    TermId condition = addresses->accesses.conditions[block].term;
    return successors[0] != NO_BLOCK && successors[1] != NO_BLOCK &&
           addresses->evaluator.overall[condition].depends & ON_THREAD;
}

bool addresses_reads_launch_data(const Addresses *addresses, Site site) {
    const Value *base =
        &addresses->evaluator.overall[access_at(&addresses->accesses, site)->address];
    return addresses->launch.is_described && !addresses->launch.preloads_arguments &&
           addresses->accesses.terms.list[base->base].operation == TERM_ARGUMENT;
}
