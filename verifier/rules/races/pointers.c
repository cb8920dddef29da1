/* The global accesses of a kernel, in the form of LDS accesses. The low word of an address is taken
 * apart as a linear sum: a pointer among the arguments, other terms that all threads share, and an
 * offset that is known in each thread. Only accesses with the same shared terms compare exactly.
 *
 *     p + 4 * (256 * group + id)      the pointer p, the term 1024 * group, and the offset 4 * id
 */
#include "rules/races/race.h"

#include "value/concrete.h"

enum { MOST_STEPS = 64, MOST_OFFSET = 1 << 29, RESOURCE_WORDS = 4, WORD = 4 };

typedef struct Term {
    ValueId value;
    uint32_t factor;
} Term;

typedef struct Sum {
    Addresses *addresses;
    unsigned steps, count;
    Term terms[MOST_STEPS]; /* the shared ones, in order */
    ValueId offset;
    uint32_t constant;
} Sum;

/* An argument that is added as it is, or else ZERO_VALUE. It passes through phis. */
static ValueId find_pointer(const Ssa *ssa, ValueId id, unsigned *steps) {
    const SsaValue *node = ssa_at(ssa, id);
    if (node->operation == SSA_ARGUMENT || node->operation == SSA_ENTRY)
        return id;
    if (++*steps > MOST_STEPS || (node->operation != SSA_ADD && phi_block(ssa, id) == NO_BLOCK))
        return ZERO_VALUE;
    ValueId first = find_pointer(ssa, node->inputs[0], steps);
    return first || node->operation != SSA_ADD ? first : find_pointer(ssa, node->inputs[1], steps);
}

static void add_shared(Sum *sum, Term term) {
    unsigned at = sum->count++;
    for (; at && sum->terms[at - 1].value > term.value; at--)
        sum->terms[at] = sum->terms[at - 1];
    sum->terms[at] = term;
}

/* Says whether it is such a sum. */
static bool add_term(Sum *sum, ValueId id, uint32_t factor) {
    const Evaluator *evaluator = &sum->addresses->evaluator;
    Ssa *ssa = &sum->addresses->values->ssa;
    SsaValue node = *ssa_at(ssa, id), first = *ssa_at(ssa, node.inputs[0]),
             second = *ssa_at(ssa, node.inputs[1]);
    if (++sum->steps > MOST_STEPS)
        return false;
    if (node.operation == SSA_CONSTANT) {
        sum->constant += factor * node.number;
        return true;
    }
    if (is_concrete(evaluator, id)) {
        sum->offset = ssa_binary(ssa, SSA_ADD, sum->offset,
                                 ssa_binary(ssa, SSA_MULTIPLY, id, ssa_constant(ssa, factor)));
        return true;
    }
    if (node.operation == SSA_ADD || node.operation == SSA_SUBTRACT ||
        (node.operation == SSA_OR &&
         (estimate_range(&evaluator->overall[node.inputs[0]]).zeros |
          estimate_range(&evaluator->overall[node.inputs[1]]).zeros) == UINT32_MAX))
        return add_term(sum, node.inputs[0], factor) &&
               add_term(sum, node.inputs[1], node.operation == SSA_SUBTRACT ? -factor : factor);
    if ((node.operation == SSA_SHIFT_LEFT || node.operation == SSA_MULTIPLY) &&
        second.operation == SSA_CONSTANT)
        return add_term(sum, node.inputs[0], operator_fold(node.operation, factor, second.number));
    if (node.operation == SSA_MULTIPLY && first.operation == SSA_CONSTANT)
        return add_term(sum, node.inputs[1], factor * first.number);
    add_shared(sum, (Term){id, factor});
    return !evaluator->overall[id].depends;
}

/* The sum of the first registers of its address operands. A buffer must be too large to clip. */
static ValueId read_address(Values *values, Site site) {
    ValueId address = ZERO_VALUE;
    Reads reads = values_reads(values, site);
    for (const Read *read = reads.first, *end = read;
         read < reads.end && read->operand != NO_OPERAND; read = end) {
        while (end < reads.end && end->operand == read->operand)
            end++;
        if (!(read->flags & OPERAND_ADDRESS) && read->number >= REGISTER_VCC)
            continue;
        const SsaValue *size =
            end - read == RESOURCE_WORDS ? ssa_at(&values->ssa, read[2].value) : NULL;
        if (end - read > 2 &&
            !(size && size->operation == SSA_CONSTANT && size->number >= 2 * MOST_OFFSET))
            return UNKNOWN_VALUE;
        address = ssa_binary(&values->ssa, SSA_ADD, address, read->value);
    }
    return address;
}

/* Whether the instruction may multiply a part of its address. */
static bool may_scale(const Code *code, const Operands *operands) {
    unsigned parts = 0;
    for (unsigned i = 0; i < operands->count; i++)
        parts += operands->list[i].count && operands->list[i].flags & OPERAND_ADDRESS;
    return code->isa->scales_offsets && parts > 1;
}

/* Narrows the footprint, which so far covers anything. Says whether the access is of interest: its
 * address is such a sum, or comes from data. */
static bool work_out(Addresses *addresses, LdsAccess *access, Site site) {
    const Code *code = addresses->graph->code;
    Evaluator *evaluator = &addresses->evaluator;
    Ssa *ssa = &addresses->values->ssa;
    ValueId address = read_address(addresses->values, site);
    Sum sum;
    sum.addresses = addresses;
    sum.steps = sum.count = sum.offset = sum.constant = 0;
    Operands operands;
    unsigned depends = evaluate_overall(evaluator, address).depends;
    if (depends & VARIANT || !add_term(&sum, address, 1) ||
        !code->reader->read_operands(code, site.index, &operands) || operands.offset_unknown ||
        may_scale(code, &operands))
        return depends & DATA_DEPENDENT;
    uint32_t bytes = access->class->scalar ? WORD * MAX(operands.list[0].count, 1)
                                           : access_bytes_at(code, site.index);
    Shape shape = {{sum.offset,
                    access->class->scalar
                        ? ONE_VALUE
                        : values_register(addresses->values, site, REGISTER_ACTIVE),
                    ssa_constant(ssa, bytes)},
                   0};
    for (unsigned i = 0; i < SHAPE_VALUES; i++)
        evaluate_overall(evaluator, shape.values[i]);
    Footprint *footprint = footprint_of(&addresses->footprints, &shape);
    int32_t offset = sum.constant + operands.offsets[0];
    Span extent = span_move(footprint_extent(&addresses->footprints, footprint), offset);
    if (footprint->base || extent.least < -MOST_OFFSET || extent.most > MOST_OFFSET)
        return false;
    *access = (LdsAccess){extent,
                          .writes = access->writes,
                          .offset_count = 1,
                          {offset},
                          footprint,
                          access->class,
                          access->site,
                          .pointer = access->pointer};
    for (unsigned i = 0; i < sum.count; i++)
        access->base = ssa_value(ssa, SSA_OPAQUE, sum.terms[i].factor, access->base,
                                 sum.terms[i].value, ZERO_VALUE);
    return true;
}

static void list_block(Addresses *addresses, uint32_t id, Events events, Footprint *anything,
                       GArray *list) {
    const Code *code = addresses->graph->code;
    const Part *part = &addresses->partition.parts[id];
    for (; part->waves && events.first < events.end; events.first++) {
        const InstructionClass *class = class_at(code, *events.first);
        LdsAccess access = {{INT32_MIN, INT32_MAX, 0, 0},
                            .writes = class->effect != EFFECT_LOAD,
                            .offset_count = 1,
                            .footprint = anything,
                            class,
                            {id, *events.first}};
        if (is_access(class) && !class->copies &&
            (class->scalar ? !access.writes : class->memories & MEMORY_GLOBAL))
            access.pointer =
                find_pointer(&addresses->values->ssa,
                             read_address(addresses->values, (Site){part->origin, *events.first}),
                             &(unsigned){0});
        if (access.pointer || class->effect == EFFECT_CALL)
            g_array_append_val(list, access);
    }
}

Addresses *global_addresses_new(Facts *facts, Budget *budget) {
    Addresses *addresses = addresses_from(
        values_for_accesses(facts->function, facts_cfg(facts), SLICE_SCALAR_LOADS | SLICE_GLOBAL),
        UNFOLD_NOTHING, budget);
    addresses->sure_waves = UINT32_MAX;
    const Cfg *graph = addresses->graph;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LdsAccess));
    Shape shape = {{UNKNOWN_VALUE, UNKNOWN_VALUE, ONE_VALUE}, 0};
    for (unsigned i = 0; i < SHAPE_VALUES; i++)
        evaluate_overall(&addresses->evaluator, shape.values[i]);
    Footprint *anything = footprint_of(&addresses->footprints, &shape);
    for (uint32_t id = 0; id < graph->block_count; id++)
        list_block(addresses, id,
                   events_between(facts->events, graph->blocks[id].first, graph->blocks[id].end),
                   anything, list);
    LdsAccess *all = (LdsAccess *)list->data, *kept = all;
    g_autofree bool *is_written = g_new0(bool, addresses->values->ssa.count);
    for (unsigned i = 0; i < list->len; i++)
        is_written[all[i].pointer] |= all[i].writes;

    for (uint32_t id = 0, i = 0; id <= graph->block_count; id++)
        for (addresses->first_access[id] = kept - all; i < list->len && all[i].site.block == id;
             i++) {
            *kept = all[i];
            if (kept->pointer &&
                !(is_written[kept->pointer] &&
                  work_out(addresses, kept,
                           (Site){addresses->partition.parts[id].origin, kept->site.index})))
                continue;
            kept->alike = kept;
            kept++;
        }
    g_free(addresses->accesses);
    addresses->accesses = (LdsAccess *)g_array_free(list, FALSE);
    return addresses;
}
