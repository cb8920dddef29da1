#include "report/dump.h"

#include "base/bits.h"
#include "base/printable.h"
#include "flow/counters.h"
#include "flow/dominators.h"
#include "flow/loops.h"
#include "flow/solver.h"
#include "target/spelling.h"
#include "value/estimates.h"
#include "value/values.h"

const char *const dump_part_names[] = {"cfg", "values", "in-flight"};

/* # stands for the node's number, and each % for its next input. */
static const char *const forms[] = {[SSA_ID] = "id #",
                                    [SSA_LANE] = "lane",
                                    [SSA_ENTRY] = "entry",
                                    [SSA_UNKNOWN] = "unknown",
                                    [SSA_ARGUMENT] = "argument # of %",
                                    [SSA_LOAD] = "load % % %",
                                    [SSA_OPAQUE] = "opaque % % %",
                                    [SSA_PHI] = "phi % % at block #",
                                    [SSA_LOOP_PHI] = "loop-phi % % at block #",
                                    [SSA_INDUCTION] = "induction {%, +%, # trips}",
                                    [SSA_TABLE] = "table # % % %",
                                    [SSA_SELECT] = "select % % %",
                                    [SSA_LANE_BIT] = "lane-bit % %",
                                    [SSA_MASK] = "mask # %",
                                    [SSA_LANES_BELOW] = "lanes-below # %",
                                    [SSA_FIRST_LANE] = "first-lane % %",
                                    [SSA_OF_LANE] = "% of lane %",
                                    [SSA_ADD] = "% + %",
                                    [SSA_SUBTRACT] = "% - %",
                                    [SSA_MULTIPLY] = "% * %",
                                    [SSA_MULTIPLY_HIGH] = "high % %",
                                    [SSA_SHIFT_LEFT] = "% << %",
                                    [SSA_SHIFT_RIGHT] = "% >> %",
                                    [SSA_SHIFT_SIGNED] = "sar % %",
                                    [SSA_AND] = "% & %",
                                    [SSA_OR] = "% | %",
                                    [SSA_XOR] = "% ^ %",
                                    [SSA_MINIMUM] = "min % %",
                                    [SSA_EQUAL] = "eq % %",
                                    [SSA_LESS] = "lt % %",
                                    [SSA_LESS_SIGNED] = "lts % %"};

typedef struct Dumper {
    const Cfg *cfg;
    const Values *values;           /* NULL unless they are asked for */
    const KnownBits *banks, *modes; /* with them */
    unsigned parts;
    GString *text;
} Dumper;

static void append_register(GString *text, const char *before, unsigned number) {
    g_autofree char *name = number == REGISTER_ACTIVE ? g_strdup("active") : spell_register(number);
    g_string_append(g_string_append(text, before), name);
}

static void append_value(const Dumper *dumper, ValueId id) {
    const SsaValue *node = ssa_at(&dumper->values->ssa, id);
    if (node->operation == SSA_CONSTANT)
        g_string_append_printf(dumper->text, "%d", (int32_t)node->number);
    else
        g_string_append_printf(dumper->text, "%%%u", id);
}

static void append_block_number(GString *text, const char *label, uint32_t block) {
    if (block != NO_BLOCK)
        g_string_append_printf(text, "%s %u", label, block);
}

static void append_structure(const Dumper *dumper, uint32_t id) {
    const Cfg *cfg = dumper->cfg;
    GString *text = dumper->text;
    g_string_append(text, cfg->blocks[id].is_side_entry ? ", a side entry" : "");
    append_block_number(text, ", dominated by", cfg_immediate_dominator(cfg, id));
    g_string_append(text, cfg_is_header(cfg, id) ? ", a loop header" : "");
    append_block_number(text, ", in loop", cfg_parent_loop(cfg, id));
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        EdgeCondition condition = cfg_edge_condition(cfg, id, edge);
        append_block_number(text, ", to", cfg->blocks[id].successors[edge]);
        if (condition.tested.count && cfg->blocks[id].successors[edge] != NO_BLOCK)
            append_register(text, condition.is_set ? " if " : " unless ", condition.tested.value);
    }
}

static void append_reads(const Dumper *dumper, Site site) {
    KnownBits banks = dumper->banks[site.index];
    uint8_t modes = ~dumper->modes[site.index].zeros, doubts = ~(banks.zeros | banks.ones);
    if (banks.zeros != UINT8_MAX)
        g_string_append_printf(dumper->text, " ; banks 0x%x, in doubt 0x%x", banks.ones, doubts);
    if (modes != MODE_AS_ENTERED)
        g_string_append_printf(dumper->text, " ; modes 0x%x", modes);
    Reads reads = values_reads(dumper->values, site);
    for (const Read *read = reads.first; read < reads.end; read++) {
        if (read->flags & OPERAND_IMPLICIT && (read->number | 1) == REGISTER_EXEC + 1)
            continue;
        if (read->operand == NO_OPERAND &&
            (read->number == REGISTER_M0 || read->value == ONE_VALUE))
            continue;
        append_register(dumper->text, " ; ", read->number);
        g_string_append(dumper->text, " = ");
        append_value(dumper, read->value);
    }
}

/* Each line shows the youngest operation of each queue as its instruction starts. */
static void append_block(void *context, void *state, const Block *block, bool settled) {
    const Dumper *dumper = context;
    const Code *code = dumper->cfg->code;
    GString *text = dumper->text;
    InFlight *pending = state;
    uint32_t id = block - dumper->cfg->blocks;
    if (settled)
        g_string_append_printf(text, "block %u", id);
    if (settled && dumper->parts >> DUMP_CFG & 1)
        append_structure(dumper, id);
    for (uint32_t i = block->first; i < block->end; in_flight_step(pending, code, i++, true)) {
        if (!settled)
            continue;
        g_autofree char *instruction = code_text(code, i);
        g_string_append_printf(text, "\n%6u  ", i);
        append_printable(text, instruction);
        if (dumper->values)
            append_reads(dumper, (Site){id, i});
        FOR_EACH_BIT(queue, dumper->parts >> DUMP_IN_FLIGHT & 1 ? pending->queues : 0) {
            g_string_append_printf(text, " ; %s holds ",
                                   code->isa->counters[code->isa->queues[queue].counter].name);
            if (pending->source[queue] == NO_INSTRUCTION)
                g_string_append(text, "another function's");
            else
                g_string_append_printf(text, "%u", pending->source[queue]);
        }
    }
    g_string_append(text, settled ? "\n" : "");
}

static void append_node(const Dumper *dumper, ValueId id, const Estimate *estimate) {
    const SsaValue *node = ssa_at(&dumper->values->ssa, id);
    const ValueId *input = node->inputs;
    GString *text = dumper->text;
    g_string_append_printf(text, "%%%u = ", id);
    for (const char *form = forms[node->operation]; *form; form++)
        if (*form == '%')
            append_value(dumper, *input++);
        else if (*form == '#')
            g_string_append_printf(text, "%u", node->number);
        else
            g_string_append_c(text, *form);
    if (node->operation == SSA_ENTRY)
        append_register(text, " ", node->number);
    Numbers numbers = estimate->base ? numbers_of(RANGE_ANY) : estimate->numbers;
    g_string_append_printf(text, " ; %u..%u, signed %d..%d, zeros 0x%x, ones 0x%x, %s\n",
                           numbers.range.low, numbers.range.high, numbers.least, numbers.most,
                           numbers.range.zeros, numbers.range.ones,
                           estimate->depends & DIVERGENT ? "divergent" : "uniform");
}

/* Leaves out constants, and the registers at entry that nothing reads. */
static void append_nodes(const Dumper *dumper) {
    const Values *values = dumper->values;
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(ValueId));
    for (uint32_t i = 0; i < values->first_read[values->site_count]; i++)
        g_array_append_val(wanted, values->reads[i].value);
    g_array_append_vals(wanted, values->conditions, dumper->cfg->block_count);
    Budget budget = budget_for(dumper->cfg->code);
    g_auto(Evaluator) evaluator = evaluator_new(&values->ssa, work_group_of(values->function),
                                                &budget, (void *)wanted->data, wanted->len);
    for (ValueId id = 0; id < values->ssa.count; id++)
        if (evaluator.knowledge[id].is_estimated &&
            ssa_at(&values->ssa, id)->operation != SSA_CONSTANT)
            append_node(dumper, id, &evaluator.overall[id]);
}

void dump_function(const Function *function, unsigned parts, GString *text) {
    static const Analysis analysis = {sizeof(InFlight), append_block,
                                      .join = in_flight_merge_states};
    g_autofree char *name = function_name(function);
    g_auto(Cfg) cfg = cfg_build(&function->code);
    bool has_registers = !function->code.isa->dialect;
    g_autoptr(Values) values =
        has_registers && parts >> DUMP_VALUES & 1 ? values_new(function, &cfg, DETAIL_ALL) : NULL;
    g_autofree KnownBits *banks = values ? state_bits(function, &cfg, REGISTER_BANKS) : NULL;
    g_autofree KnownBits *modes = values ? state_bits(function, &cfg, REGISTER_MODE) : NULL;
    Dumper dumper = {&cfg, values, banks, modes, parts, text};
    append_printable(g_string_append_c(text, '\n'), function->object);
    append_printable(g_string_append(text, ": "), name);
    g_string_append_c(text, '\n');
    InFlight entry = {0};
    if (!function->code.is_kernel)
        in_flight_enter_function(&entry, function->code.isa);
    solve(&cfg, &analysis, &entry, &(InFlight){0}, &dumper);
    if (values)
        append_nodes(&dumper);
}
