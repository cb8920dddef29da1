#include "value/addresses.h"

#include "base/lookup.h"
#include "value/concrete.h"
#include "value/tensor.h"

/* A constant up to this size is moved from an address to the offsets. */
enum { MOST_OFFSET = 1 << 29 };

enum { MOST_FLAG_DEPTH = 6 };

/* An access as the graph of the values has it. */
typedef struct Original {
    uint32_t index;
    Shape shape;
    int32_t offsets[2];
    uint8_t offset_count;
    bool lacks_address;
    ValueId signals;
} Original;

bool flat_reaches_lds(const Function *function) {
    return !function->code.isa->flat_for_global && function_can_have_lds(function);
}

bool writes_lds(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return class->copies ? !lds_form_of(&code->instructions[index])->copies_out
                         : class->effect != EFFECT_LOAD && !class->only_computes;
}

static ValueId vector_operand(Reads reads, unsigned address_flag) {
    for (const Read *read = reads.first; read < reads.end; read++)
        if (read->number >= REGISTER_VECTOR && (read->flags & OPERAND_ADDRESS) == address_flag)
            return read->value;
    return UNKNOWN_VALUE;
}

/* A flat address whose high word is the aperture of LDS has its place there in the low word. LLVM
 * makes such ones for volatile variables, and may choose 0 for a null pointer. */
static void describe_flat(Values *values, Site site, const Operands *operands, Original *access) {
    Reads reads = values_reads(values, site);
    while (reads.first < reads.end && !(reads.first->flags & OPERAND_ADDRESS))
        reads.first++;
    if (reads.end - reads.first < 2 || reads.first[1].operand != reads.first->operand)
        return;
    const SsaValue *high = ssa_at(&values->ssa, reads.first[1].value);
    if (high->operation == SSA_SELECT && high->inputs[2] == ZERO_VALUE)
        high = ssa_at(&values->ssa, high->inputs[1]);
    if (high->operation != SSA_ENTRY || high->number != REGISTER_SHARED_BASE)
        return;
    access->shape.values[SHAPE_ADDRESS] = reads.first->value;
    access->shape.values[SHAPE_BYTES] =
        ssa_constant(&values->ssa, MAX(access_bytes_at(values->cfg->code, site.index), 1));
    access->offsets[0] = operands->offsets[0];
}

static void describe_access(Values *values, Site site, Original *access) {
    const Code *code = values->cfg->code;
    const LdsForm *form = lds_form_of(&code->instructions[site.index]);
    ValueId *shape = access->shape.values;
    const Operands *operands = slice_operands(&values->slice, site.index);
    shape[SHAPE_ACTIVE] = values_register(values, site, REGISTER_ACTIVE);
    if (!operands || operands->offset_unknown)
        return;
    if (form->address == LDS_ADDRESS_UNKNOWN) {
        if (class_at(code, site.index)->as_global)
            describe_flat(values, site, operands, access);
        return;
    }
    if (form->address == LDS_ADDRESS_TENSOR) {
        access->shape = tensor_shape(values, site);
        access->signals = tensor_field(values, site, TENSOR_SIGNALS);
        return;
    }
    shape[SHAPE_ADDRESS] =
        form->address == LDS_ADDRESS_LANES
            ? values_register(values, site, REGISTER_M0)
            : vector_operand(values_reads(values, site),
                             form->address == LDS_ADDRESS_DATA ? 0 : OPERAND_ADDRESS);
    shape[SHAPE_BYTES] = ssa_constant(&values->ssa, form->bytes);
    access->shape.stride = form->stride;
    access->offsets[0] = (uint32_t)operands->offsets[0] - operands->constant_address;
    access->offsets[1] = operands->offsets[1];
    access->offset_count += form->address == LDS_ADDRESS_PAIR;
}

/* Adds to an array of Original, and one of Use. */
static void list_block(Values *values, uint32_t id, bool has_flat, GArray *originals,
                       GArray *uses) {
    const Code *code = values->cfg->code;
    const Block *block = &values->cfg->blocks[id];
    for (uint32_t i = block->first; i < block->end; i++) {
        if (values->slice.needs[i] < NEED_EFFECT && !values->slice.reads_lds_directly)
            continue;
        const InstructionClass *class = class_at(code, i);
        bool has_address = touches_lds(class, has_flat);
        if (!has_address && class->effect != EFFECT_CALL &&
            !(values->slice.reads_lds_directly &&
              code_reads_register(code, i, REGISTER_LDS_DIRECT)))
            continue;
        Original access = {
            i, {{UNKNOWN_VALUE, UNKNOWN_VALUE, ONE_VALUE}, 0}, {0}, 1, !has_address, ZERO_VALUE};
        if (has_address)
            describe_access(values, (Site){id, i}, &access);
        for (unsigned k = 0; k < SHAPE_VALUES; k++)
            if (ssa_at(&values->ssa, access.shape.values[k])->operation != SSA_CONSTANT)
                g_array_append_val(uses, ((Use){access.shape.values[k], id}));
        g_array_append_val(originals, access);
    }
}

/* Takes a constant out of an address, so that more accesses share a footprint. */
static int32_t split_offset(const Ssa *ssa, ValueId *address) {
    uint32_t offset;
    ValueId rest = ssa_base(ssa, *address, &offset);
    if (ssa_at(ssa, rest)->operation == SSA_CONSTANT) {
        offset += ssa_at(ssa, rest)->number;
        rest = ZERO_VALUE;
    }
    if (offset + MOST_OFFSET > 2 * MOST_OFFSET)
        return 0;
    *address = rest;
    return (int32_t)offset;
}

/* In the environment that is assumed. */
static LdsAccess resolve(Addresses *addresses, uint32_t block, const Original *original) {
    const Code *code = addresses->graph->code;
    Shape shape = original->shape;
    int32_t moved = 0;
    for (unsigned i = 0; i < SHAPE_VALUES; i++) {
        shape.values[i] = phis_substitute(&addresses->partition.phis, shape.values[i]);
        if (i == SHAPE_ADDRESS)
            moved = split_offset(&addresses->values->ssa, &shape.values[i]);
        Estimate overall = evaluate_overall(&addresses->evaluator, shape.values[i]);
        if (i >= SHAPE_ACTIVE && original->shape.values[SHAPE_RUN] &&
            range_is_exact(estimate_range(&overall))) {
            shape.values[i] = ssa_constant(&addresses->values->ssa, overall.numbers.range.low);
            evaluate_overall(&addresses->evaluator, shape.values[i]);
        }
    }
    LdsAccess access = {.writes = writes_lds(code, original->index),
                        original->lacks_address,
                        .offset_count = original->offset_count,
                        .footprint = footprint_of(&addresses->footprints, &shape),
                        class_at(code, original->index),
                        {block, original->index}};
    Span extent = footprint_extent(&addresses->footprints, access.footprint);
    access.signals = original->signals &&
                     evaluate_overall(&addresses->evaluator, original->signals).numbers.range.low;
    access.base = access.footprint->base;
    for (unsigned i = 0; i < access.offset_count; i++) {
        access.offsets[i] = (uint32_t)original->offsets[i] + moved;
        Span own = span_move(extent, access.offsets[i]);
        access.extent = i ? span_join(access.extent, own) : own;
    }
    return access;
}

static void resolve_all(Addresses *addresses, const Original *originals, const uint32_t *firsts) {
    const Cfg *graph = addresses->graph;
    GArray *list = g_array_sized_new(FALSE, FALSE, sizeof(LdsAccess),
                                     firsts[addresses->values->cfg->block_count]);
    addresses->first_access = g_new(uint32_t, graph->block_count + 1);
    for (uint32_t id = 0; id < graph->block_count; id++) {
        const Part *part = &addresses->partition.parts[id];
        const Original *next = originals + firsts[part->origin],
                       *end = originals + firsts[part->origin + 1];
        addresses->first_access[id] = list->len;
        phis_assume(&addresses->partition.phis, part->environment);
        next += PARTITION_POINT(i, end - next, next[i].index < graph->blocks[id].first);
        for (; part->waves && next < end && next->index < graph->blocks[id].end; next++) {
            LdsAccess access = resolve(addresses, id, next);
            g_array_append_val(list, access);
        }
    }
    uint32_t count = addresses->first_access[graph->block_count] = list->len;
    addresses->accesses = (LdsAccess *)g_array_free(list, FALSE);
    for (LdsAccess *access = addresses->accesses; access < addresses->accesses + count; access++)
        access->alike = access;
}

/* Whether some scalar branch is known to send waves different ways. */
static bool tests_wave(const Addresses *addresses) {
    const Values *values = addresses->values;
    for (uint32_t id = 0; id < values->cfg->block_count; id++)
        if (addresses->evaluator.overall[values->conditions[id]].depends & DIVERGENT &&
            is_concrete(&addresses->evaluator, values->conditions[id]) &&
            cfg_edge_condition(values->cfg, id, EDGE_TAKEN).tested.value != REGISTER_EXEC)
            return true;
    return false;
}

/* Compilers lay out if and else as two ifs, of which the second tests a flag that the first clears.
 * Unless that phi is followed, every wave seems to take both. */
static void list_flags(const Ssa *ssa, Use use, unsigned depth, GArray *uses) {
    const SsaValue *node = ssa_at(ssa, use.value);
    if (node->operation == SSA_PHI && MIN(node->inputs[0], node->inputs[1]) <= ALL_ONES_VALUE)
        g_array_append_val(uses, use);
    else if (depth && (node->operation == SSA_PHI || node->operation >= SSA_TABLE))
        for (unsigned i = 0; i < 2; i++)
            list_flags(ssa, (Use){node->inputs[i], use.block}, depth - 1, uses);
}

/* From unfolding. A few trips seldom make a number of what data has a part in. */
static bool can_gain(const Evaluator *evaluator, ValueId id, Unfolding unfolding) {
    return !is_concrete(evaluator, id) &&
           (unfolding == UNFOLD_ALL || (evaluator->overall[id].depends &
                                        (VARIANT | DATA_DEPENDENT | SHAPE_DEPENDENT)) == VARIANT);
}

Addresses *addresses_new(const Function *function, const Cfg *original, Unfolding unfolding,
                         Budget *budget) {
    return addresses_from(values_for_accesses(function, original, SLICE_LDS), unfolding, budget);
}

/* Evaluates only what leads to an address or a branch, which most of a kernel's values do not. */
Addresses *addresses_from(Values *values, Unfolding unfolding, Budget *budget) {
    const Function *function = values->function;
    const Cfg *original = values->cfg;
    Addresses *addresses = g_new0(Addresses, 1);
    addresses->values = values;
    addresses->budget = budget;
    addresses->launch = function_launch(function);
    GroupSize size = function_group_size(function);
    addresses->is_size_stated = size.required[0] || (size.most && addresses->launch.is_described);
    g_autoptr(GArray) originals = g_array_new(FALSE, FALSE, sizeof(Original));
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    g_autofree uint32_t *firsts = g_new0(uint32_t, original->block_count + 1);
    bool has_flat = flat_reaches_lds(function);
    for (uint32_t id = 0; id < original->block_count; id++) {
        if (values->is_reached[id] && values->slice.criteria & SLICE_LDS)
            list_block(values, id, has_flat, originals, uses);
        firsts[id + 1] = originals->len;
    }
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(ValueId));
    g_array_append_vals(wanted, values->conditions, original->block_count);
    for (unsigned i = 0; i < uses->len; i++)
        g_array_append_val(wanted, g_array_index(uses, Use, i).value);
    addresses->evaluator = evaluator_new(&values->ssa, work_group_of(function), budget,
                                         (ValueId *)wanted->data, wanted->len);
    addresses->footprints = footprints_new(&addresses->evaluator);
    unsigned open = 0;
    for (unsigned i = 0; unfolding != UNFOLD_NOTHING && i < uses->len; i++)
        if (can_gain(&addresses->evaluator, g_array_index(uses, Use, i).value, unfolding))
            g_array_index(uses, Use, open++) = g_array_index(uses, Use, i);
    g_array_set_size(uses, open);
    if (unfolding != UNFOLD_NOTHING && tests_wave(addresses))
        for (uint32_t id = 0; id < original->block_count; id++)
            list_flags(&values->ssa, (Use){values->conditions[id], id}, MOST_FLAG_DEPTH, uses);
    addresses->partition = partition_new(values, &addresses->evaluator, uses, unfolding);
    addresses->graph = &addresses->partition.graph;
    resolve_all(addresses, (Original *)originals->data, firsts);
    return addresses;
}

void addresses_free(Addresses *addresses) {
    for (Derived *own = addresses->derived; own < addresses->derived + DERIVED_COUNT; own++)
        if (own->data)
            own->free(own->data);
    footprints_clear(&addresses->footprints);
    partition_clear(&addresses->partition);
    evaluator_clear(&addresses->evaluator);
    values_free(addresses->values);
    g_free(addresses->accesses);
    g_free(addresses->first_access);
    g_free(addresses->comparisons.list);
    g_free(addresses);
}

void addresses_find_alike(Addresses *addresses) {
    g_autoptr(GHashTable) firsts =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (uint32_t i = 0; i < addresses->first_access[addresses->graph->block_count]; i++) {
        LdsAccess *access = &addresses->accesses[i];
        const Instruction *instruction = &addresses->graph->code->instructions[access->site.index];
        uint64_t traits[] = {(uintptr_t)access->footprint, access->offsets[0], access->offsets[1],
                             instruction->opcode << 8 | instruction->class_id,
                             (uint64_t)access->pointer << 32 | access->base};
        g_autoptr(GBytes) key = g_bytes_new(traits, sizeof traits);
        LdsAccess *first = g_hash_table_lookup(firsts, key);
        if (first)
            access->alike = first;
        else
            g_hash_table_insert(firsts, g_bytes_ref(key), access);
    }
}
