/* Relative addressing: which registers an index leads to. A dataflow analysis of known bits follows
 * the index and the mode in m0, and the values say what goes into them.
 *
 *     0: load v6
 *     1: index the first source by 2
 *     2: move v3, v4                    This reads v6, and so comes too early.
 *
 * An index that is not one number is judged at its least, and doubted for all that it can reach. */
#include "rules/registers/walk.h"

#include "flow/solver.h"
#include "sequence/breach.h"
#include "target/spelling.h"
#include "value/estimates.h"

/* The fields of m0. See "VGPR Indexing" and the relative moves in AMD's guides. */
enum { INDEX_MASK = 0xff, MODE_SHIFT = 12, MODE_MASK = 0xf << MODE_SHIFT };
enum { APART_MASK = 0x3ff, APART_SHIFT = 16 };

#define IS_ON (UINT32_C(1) << 31) /* kept beside them */

/* What is added to the register numbers of one instruction. */
typedef struct Index {
    uint16_t least[2], most[2]; /* for its result, and for its sources */
    uint8_t surely, maybe;      /* bit n: Operands.list[n] is indexed */
    bool is_likely;             /* `reached` is seen to be an element of the array */
    bool is_written;            /* the index that reaches it is the result's */
    ScoreEntry reached;         /* one that it may break; else its count is 0 */
} Index;

/* How the function uses a register. */
typedef struct Uses {
    bool is_named;       /* as a source with no index */
    uint32_t last_index; /* 1 + the last instruction whose index starts from it, or 0 */
} Uses;

struct Indexes {
    Uses uses[REGISTER_COUNT + UINT8_MAX];
    bool shares_registers; /* with a caller or a callee */
    Index list[];          /* by instruction */
};

typedef struct Bits {
    uint32_t zeros, ones;
} Bits;

typedef struct Finder {
    const Function *function;
    const Values *values;
    const Estimate *estimates;
    Indexes *indexes;
} Finder;

static AluOperation operation_at(const Code *code, uint32_t index) {
    return encoding_opcodes[code->instructions[index].opcode].alu_operation;
}

static bool sets_index(AluOperation operation) {
    return operation == ALU_INDEXING_ON || operation == ALU_SET_INDEX;
}

static void put_bits(Bits *bits, uint32_t mask, Range range) {
    bits->zeros = (bits->zeros & ~mask) | (range.zeros & mask);
    bits->ones = (bits->ones & ~mask) | (range.ones & mask);
}

static Range range_in(const Finder *finder, Site site, unsigned number) {
    return estimate_range(&finder->estimates[values_register(finder->values, site, number)]);
}

static void follow_state(const Finder *finder, Bits *bits, Site site, const Operands *operands) {
    AluOperation operation = operation_at(&finder->function->code, site.index);
    const Operand *source = operands->list;
    unsigned mode;
    if (sets_index(operation))
        put_bits(bits, INDEX_MASK,
                 source->flags & OPERAND_CONSTANT ? range_exactly(source->value)
                 : source->count                  ? range_in(finder, site, source->value)
                                                  : RANGE_ANY);
    if (operation == ALU_INDEXING_ON || operation == ALU_SET_INDEX_MODE)
        put_bits(bits, MODE_MASK,
                 read_index_mode(finder->function, site.index, &mode)
                     ? range_exactly(mode << MODE_SHIFT)
                     : RANGE_ANY);
    if (operation == ALU_INDEXING_ON || operation == ALU_INDEXING_OFF)
        put_bits(bits, IS_ON, range_exactly(operation == ALU_INDEXING_ON ? IS_ON : 0));
    else if (!sets_index(operation) && operation != ALU_SET_INDEX_MODE &&
             operands_use(operands, REGISTER_M0, OPERAND_WRITTEN))
        put_bits(bits, ~IS_ON, RANGE_ANY);
}

static void set_bounds(Index *index, bool is_source, Range range) {
    index->least[is_source] = range.low > APART_MASK ? 0 : range.low;
    index->most[is_source] = MIN(range.high, APART_MASK);
}

static Range field_of(Range word, unsigned shift, uint32_t mask) {
    return range_and(range_shift_right(word, range_exactly(shift)), range_exactly(mask));
}

static Index index_of_move(AluOperation operation, Range m0) {
    Index index = {0};
    index.surely = index.maybe =
        (operation != ALU_MOVE_FROM_INDEXED) | (operation != ALU_MOVE_TO_INDEXED) << 1;
    bool is_apart = operation == ALU_MOVE_INDEXED_APART;
    set_bounds(&index, false, is_apart ? field_of(m0, APART_SHIFT, APART_MASK) : m0);
    set_bounds(&index, true, is_apart ? field_of(m0, 0, APART_MASK) : m0);
    return index;
}

/* The mode has a bit for each window of fields.csv. */
static Index index_of_mode(Bits bits, Range m0, const Operands *operands) {
    Index index = {0};
    m0 = range_with_bits((bits.zeros | m0.zeros) & ~IS_ON, (bits.ones | m0.ones) & ~IS_ON);
    for (unsigned i = 0; i < MIN(operands->count, CHAR_BIT); i++) {
        const Operand *operand = &operands->list[i];
        if (!operand->count || operand->value < REGISTER_VECTOR || !operand->window)
            continue;
        uint32_t bit = 1U << (MODE_SHIFT + operand->window - 1);
        index.surely |= (bits.ones & IS_ON && m0.ones & bit) << i;
        index.maybe |= !(m0.zeros & bit) << i;
    }
    set_bounds(&index, false, field_of(m0, 0, INDEX_MASK));
    set_bounds(&index, true, field_of(m0, 0, INDEX_MASK));
    return index;
}

static void note_uses(Indexes *indexes, uint32_t instruction, const Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (operand->count && indexes->list[instruction].maybe >> i & 1)
            indexes->uses[operand->value].last_index = instruction + 1;
        else
            for (unsigned part = 0; operand->flags & OPERAND_READ && part < operand->count; part++)
                indexes->uses[operand->value + part].is_named = true;
    }
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    const Finder *finder = context;
    const Code *code = &finder->function->code;
    Bits *bits = state;
    for (Site site = {block - finder->values->cfg->blocks, block->first}; site.index < block->end;
         site.index++) {
        Operands operands;
        if (!code->reader->read_operands(code, site.index, &operands))
            continue;
        Index *index = &finder->indexes->list[site.index];
        AluOperation operation = operation_at(code, site.index);
        if (settled && alu_moves_by_index(operation))
            *index = index_of_move(operation, range_in(finder, site, REGISTER_M0));
        else if (settled && !(bits->zeros & IS_ON) && class_at(code, site.index)->only_computes)
            *index = index_of_mode(*bits, range_in(finder, site, REGISTER_M0), &operands);
        if (settled)
            note_uses(finder->indexes, site.index, &operands);
        finder->indexes->shares_registers |= class_at(code, site.index)->effect == EFFECT_CALL;
        follow_state(finder, bits, site, &operands);
    }
}

static bool merge(void *context, void *state, const void *incoming) {
    Bits *bits = state, before = *bits;
    const Bits *other = incoming;
    (void)context;
    *bits = (Bits){bits->zeros & other->zeros, bits->ones & other->ones};
    return bits->zeros != before.zeros || bits->ones != before.ones;
}

/* What m0 holds, and what is put into it as an index. */
static GArray *list_wanted(const Values *values) {
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(ValueId));
    g_array_append_val(wanted, (ValueId){UNKNOWN_VALUE});
    for (uint32_t id = 0; id < values->cfg->block_count; id++)
        for (Site site = {id, values->cfg->blocks[id].first};
             site.index < values->cfg->blocks[id].end; site.index++)
            for (Reads reads = values_reads(values, site); reads.first < reads.end; reads.first++)
                if (reads.first->number == REGISTER_M0 ||
                    sets_index(operation_at(values->cfg->code, site.index)))
                    g_array_append_val(wanted, reads.first->value);
    return wanted;
}

Indexes *find_indexes(Facts *facts) {
    static const Analysis analysis = {sizeof(Bits), transfer, .join = merge};
    static const Bits off = {.zeros = IS_ON};
    const Values *values = facts_values(facts);
    g_autoptr(GArray) wanted = list_wanted(values);
    Budget budget = budget_for(facts->code);
    g_auto(Evaluator) evaluator = evaluator_new(&values->ssa, work_group_of(facts->function),
                                                &budget, (void *)wanted->data, wanted->len);
    Indexes *indexes = g_malloc0(sizeof *indexes + facts->code->count * sizeof(Index));
    indexes->shares_registers = !facts->code->is_kernel;
    solve(values->cfg, &analysis, &off, &off,
          &(Finder){facts->function, values, evaluator.overall, indexes});
    return indexes;
}

static int32_t end_of_file(const Operand *operand) {
    return operand->value >= REGISTER_ACCUMULATOR ? REGISTER_COUNT
           : operand->value >= REGISTER_VECTOR    ? REGISTER_ACCUMULATOR
                                                  : REGISTER_VCC;
}

void apply_index(const Facts *facts, uint32_t instruction, Operands *operands) {
    const Index *index = &facts->indexes->list[instruction];
    for (unsigned i = 0; index->surely >> i; i++) {
        Operand *operand = &operands->list[i];
        if (index->surely >> i & 1 && operand->count &&
            operand->value + index->least[i > 0] + operand->count <= end_of_file(operand))
            operand->value += index->least[i > 0];
    }
    /* The tables call this result read, since the register that it names may stay as it was. */
    if (index->surely & 1 && alu_moves_by_index(operation_at(facts->code, instruction)) &&
        !(operands->list[1].flags & OPERAND_WRITTEN))
        operands->list[0].flags &= ~OPERAND_READ;
}

/* Nothing in the code says where an array ends, and compilers leave loads outstanding above one.
 * But a result is meant for this index if nothing reads it by name, no other array starts nearer to
 * it, and no later index can reach it. */
static bool is_element(const Indexes *indexes, const ScoreEntry *entry, const Index *index,
                       int32_t base) {
    uint32_t instruction = index - indexes->list;
    for (int32_t number = base < REGISTER_VECTOR ? 0 : REGISTER_VECTOR;
         number < entry->first + entry->count; number++) {
        const Uses *uses = &indexes->uses[number];
        if ((number >= entry->first && uses->is_named) ||
            uses->last_index > (number > base ? 0 : instruction + 1))
            return false;
    }
    return entry->is_result && !indexes->shares_registers;
}

static void note_reach(const Indexes *indexes, Index *index, const Scoreboard *board,
                       const Operand *operand, unsigned position) {
    int32_t base = operand->value - (index->surely >> position & 1) * index->least[position > 0];
    int32_t end = MIN(base + index->most[position > 0] + operand->count, end_of_file(operand));
    for (const ScoreEntry *entry = board->items; entry < board->items + board->count; entry++)
        if (!index->is_likely && entry->first >= operand->value + operand->count &&
            entry->first < end && entry->producer != NO_INSTRUCTION && !entry->is_mended &&
            (entry->is_result || operand->flags & OPERAND_WRITTEN)) {
            index->reached = *entry;
            index->is_likely = is_element(indexes, entry, index, base);
            index->is_written = operand->flags & OPERAND_WRITTEN;
        }
}

void judge_reach(const Facts *facts, const Scoreboard *board, uint32_t instruction,
                 const Operands *operands) {
    Index *index = &facts->indexes->list[instruction];
    for (unsigned i = 0; index->maybe >> i; i++)
        if (index->maybe >> i & 1 && operands->list[i].count)
            note_reach(facts->indexes, index, board, &operands->list[i], i);
}

static void report_reach(Facts *facts, uint32_t instruction, const Index *index) {
    const Code *code = facts->code;
    const ScoreEntry *entry = &index->reached;
    g_autofree char *name = spell_register(entry->first);
    Finding *finding =
        finding_new(index->is_written ? RULE_EARLY_REGISTER_WRITE : RULE_EARLY_REGISTER_READ,
                    "the index is not known, and may lead to %s before a %s has %s it", name,
                    instruction_noun(code, entry->producer), entry->is_result ? "filled" : "read");
    uint8_t counts[MAX_COUNTERS];
    unsigned counter = code->isa->queues[entry->queue].counter;
    memset(counts, NO_WAIT, sizeof counts);
    counts[counter] = entry->age;
    finding->severity = index->is_likely ? SEVERITY_WARNING : SEVERITY_NOTE;
    finding->producer = class_at(code, entry->producer)->name;
    finding->awaited = 1U << counter;
    finding->cause = g_strdup("index");
    finding_set_excerpt(finding, code, MIN(entry->producer, instruction), instruction, instruction,
                        spell_waits(code->isa, counts));
    facts_report(facts, instruction, finding);
}

void conclude_indexes(Facts *facts) {
    g_autofree Indexes *indexes = g_steal_pointer(&facts->indexes);
    for (uint32_t i = 0; i < facts->code->count; i++)
        if (indexes->list[i].reached.count && (indexes->list[i].is_likely || facts->advice))
            report_reach(facts, i, &indexes->list[i]);
}
