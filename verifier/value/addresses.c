#include "value/addresses.h"

#include "flow/solver.h"
#include "target/lds_form.h"

static ValueId vector_operand(Reads reads, unsigned address_flag) {
    for (const Read *read = reads.first; read < reads.end; read++)
        if (read->number >= REGISTER_VECTOR && (read->flags & OPERAND_ADDRESS) == address_flag)
            return read->value;
    return UNKNOWN_VALUE;
}

static ValueId lds_address(Values *values, Site site, const LdsForm *form) {
    Ssa *ssa = &values->ssa;
    if (form->address != LDS_ADDRESS_LANES)
        return vector_operand(values_reads(values, site),
                              form->address == LDS_ADDRESS_DATA ? 0 : OPERAND_ADDRESS);
    ValueId lane = ssa_value(ssa, SSA_LANE, 0, ZERO_VALUE, ZERO_VALUE, ZERO_VALUE);
    return ssa_binary(ssa, SSA_ADD, values_register(values, site, REGISTER_M0),
                      ssa_binary(ssa, SSA_MULTIPLY, lane, ssa_constant(ssa, form->stride)));
}

static LdsAccess describe_access(Values *values, Site site) {
    const Code *code = values->cfg->code;
    const LdsForm *form = lds_form_of(&code->instructions[site.index]);
    LdsAccess access = {
        UNKNOWN_VALUE, values_register(values, site, REGISTER_ACTIVE), UINT32_MAX, {0}, 1, 1};
    Operands operands;
    if (!code->reader->read_operands(code, site.index, &operands))
        return access;
    if (form->address != LDS_ADDRESS_UNKNOWN && !operands.offset_unknown)
        access.address = lds_address(values, site, form);
    access.offsets[0] = (uint32_t)operands.offsets[0] - operands.constant_address;
    access.offsets[1] = operands.offsets[1];
    access.offset_count += form->address == LDS_ADDRESS_PAIR;
    access.bytes = MAX(form->bytes, 1);
    return access;
}

/* Evaluates only what leads to an address or a branch, which most of a kernel's values do not. */
static void find_accesses(Addresses *addresses, const Function *function) {
    const Cfg *graph = addresses->graph;
    Values *values = addresses->values;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LdsAccess));
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(ValueId));
    g_array_append_vals(wanted, values->conditions, graph->block_count);
    addresses->places = g_new(uint32_t, values->site_count);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (Site site = {id, graph->blocks[id].first}; site.index < graph->blocks[id].end;
             site.index++) {
            if (!may_touch_lds(class_at(graph->code, site.index)))
                continue;
            LdsAccess access = describe_access(values, site);
            addresses->places[values_site(values, site)] = list->len;
            g_array_append_val(list, access);
            g_array_append_vals(wanted, (ValueId[]){access.address, access.active}, 2);
        }
    addresses->accesses = (void *)g_array_free(list, FALSE);
    addresses->evaluator = evaluator_new(&values->ssa, work_group_of(function), addresses->budget,
                                         (void *)wanted->data, wanted->len);
    for (unsigned i = 0; i < wanted->len; i++) {
        unsigned depends = addresses->evaluator.overall[g_array_index(wanted, ValueId, i)].depends;
        addresses->depends_on_loop |=
            depends & LOOP_CARRIED && (i >= graph->block_count || depends & DIVERGENT);
    }
}

/* A branch on exec only skips code in which no lane is active. */
static bool tests_exec(const Cfg *graph, uint32_t block) {
    return cfg_edge_condition(graph, block, EDGE_TAKEN).tested.value == REGISTER_EXEC;
}

/* A scalar test of a wave's id keeps the other waves from an edge. */
static bool filter_waves(void *context, void *state, uint32_t from, Edge edge) {
    Addresses *addresses = context;
    Evaluator *evaluator = &addresses->evaluator;
    ValueId tested = addresses->values->conditions[from];
    if (!evaluator->is_per_thread[tested] ||
        (evaluator->group.dimensions > 1 && !evaluator->group.shape[0]))
        return true;
    EdgeCondition condition = cfg_edge_condition(addresses->graph, from, edge);
    if (!condition.tested.count || condition.tested.value == REGISTER_EXEC)
        return true;
    evaluator_limit_memory(evaluator);
    Column column = evaluate_threads(evaluator, tested);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread += evaluator->group.wave) {
        Range range = estimate_range(column_at(column, thread));
        if (range_is_exact(range) && (range.low != 0) != condition.is_set)
            *(uint32_t *)state &= ~(1U << thread / evaluator->group.wave);
    }
    return true;
}

static void note_waves(void *context, void *state, const Block *block, bool settled) {
    Addresses *addresses = context;
    uint32_t waves = *(uint32_t *)state, id = block - addresses->graph->blocks;
    for (uint32_t i = block->first; settled && waves != UINT32_MAX && i < block->end; i++)
        if (may_touch_lds(class_at(addresses->graph->code, i)))
            access_at(addresses, (Site){id, i})->waves = waves;
}

bool join_bits(G_GNUC_UNUSED void *context, void *state, const void *incoming) {
    uint32_t gained = *(const uint32_t *)incoming & ~*(uint32_t *)state;
    *(uint32_t *)state |= gained;
    return gained;
}

Addresses *addresses_new(const Function *function, const Cfg *graph, Budget *budget) {
    static const Analysis waves = {sizeof(uint32_t), note_waves, join_bits,
                                   .edge_transfer = filter_waves};
    Addresses *addresses = g_new0(Addresses, 1);
    GroupSize size = function_group_size(function);
    addresses->graph = graph;
    addresses->budget = budget;
    addresses->launch = function_launch(function);
    addresses->values = values_new(function, graph, DETAIL_MEMORY);
    find_accesses(addresses, function);
    addresses->is_size_stated = size.most && addresses->launch.is_described;
    addresses->is_size_checked = size.required[0] || !addresses->launch.lds_bytes;
    addresses->sure_threads = addresses->evaluator.group.threads;
    addresses->first_divergent_block = NO_BLOCK;
    for (uint32_t id = graph->block_count; id-- > 0;) {
        unsigned depends = addresses->evaluator.overall[addresses->values->conditions[id]].depends;
        if (!(depends & DIVERGENT) || tests_exec(graph, id))
            continue;
        addresses->branches_on_shape |= (depends & SHAPE_DEPENDENT) != 0;
        addresses->first_divergent_block = id + 1;
    }
    if (addresses->first_divergent_block != NO_BLOCK)
        solve(graph, &waves, &(uint32_t){UINT32_MAX}, NULL, addresses);
    return addresses;
}

void addresses_free(Addresses *addresses) {
    g_clear_pointer(&addresses->footprints, g_hash_table_unref);
    evaluator_clear(&addresses->evaluator);
    values_free(addresses->values);
    g_free(addresses->accesses);
    g_free(addresses->places);
    g_free(addresses);
}

bool addresses_diverge(const Addresses *addresses, uint32_t block) {
    const uint32_t *successors = addresses->graph->blocks[block].successors;
    return successors[0] != NO_BLOCK && successors[1] != NO_BLOCK &&
           addresses->evaluator.overall[addresses->values->conditions[block]].depends & DIVERGENT;
}
