#include "value/slice.h"

#include "flow/solver.h"
#include "target/lds_form.h"
#include "value/values.h"

/* What a class of instruction means for the slice. */
enum { IS_ASKED_FOR = 1, HAS_EFFECT = 2, IS_MET = 4, SETS_BANKS = 8, IS_WAIT = 16 };

typedef struct Slicer {
    CodeSlice slice;
    const Code *code;
    uint8_t kinds[UINT8_MAX + 1]; /* by class */
} Slicer;

static bool is_asked_for(unsigned criteria, const InstructionClass *class) {
    return ((criteria & SLICE_LDS && may_touch_lds(class)) ||
            (criteria & SLICE_SCALAR_LOADS && class->scalar) ||
            (criteria & SLICE_GLOBAL && class->memories & MEMORY_GLOBAL && !class->copies)) &&
           (!(criteria & SLICE_DATA) || class->effect == EFFECT_STORE);
}

static uint8_t kind_of(unsigned criteria, const InstructionClass *class) {
    Effect effect = class->effect;
    return is_asked_for(criteria, class)                              ? IS_ASKED_FOR
           : class->sets_windows                                      ? HAS_EFFECT | SETS_BANKS
           : class->sets_float_mode || class->names_hardware_register ? HAS_EFFECT
           : effect == EFFECT_CALL                                    ? HAS_EFFECT | IS_MET
           : effect == EFFECT_BRANCH || effect == EFFECT_UNKNOWN      ? HAS_EFFECT
           : effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER      ? IS_MET
           : effect == EFFECT_WAIT                                    ? IS_WAIT
                                                                      : 0;
}

/* Whether an access takes from an operand what is asked of it. */
static bool is_criterion(const Slicer *slicer, uint32_t index, const Operand *operand) {
    bool is_vector = operand->value >= REGISTER_VECTOR;
    if (slicer->slice.criteria & SLICE_DATA)
        return is_vector && !(operand->flags & OPERAND_ADDRESS);
    if (!(slicer->slice.criteria & SLICE_LDS) || class_at(slicer->code, index)->scalar)
        return !is_vector || operand->flags & OPERAND_ADDRESS;
    const LdsForm *form = lds_form_of(&slicer->code->instructions[index]);
    return form->address == LDS_ADDRESS_TENSOR || operand->value == REGISTER_M0 ||
           (is_vector && form->address != LDS_ADDRESS_LANES &&
            (form->address == LDS_ADDRESS_DATA) == !(operand->flags & OPERAND_ADDRESS));
}

/* Keeps an instruction's operands, and notes what is needed of it whatever is live. */
static void read_instruction(Slicer *slicer, uint32_t index) {
    enum { WORD = sizeof(uint32_t), ROOM = sizeof(Operands) / WORD };
    CodeSlice *slice = &slicer->slice;
    const Code *code = slicer->code;
    if (slice->used + ROOM > slice->capacity) {
        slice->capacity = MAX(2 * slice->capacity, (size_t)4 * code->count) + ROOM + 1;
        slice->store = g_renew(uint32_t, slice->store, slice->capacity);
    }
    Operands *operands = (Operands *)(slice->store + slice->used);
    unsigned kind = slicer->kinds[code->instructions[index].class_id];
    if (!code->reader->read_operands(code, index, operands)) {
        slice->needs[index] = NEED_ALL;
        return;
    }
    for (unsigned i = 0; kind & IS_ASKED_FOR && i < operands->count; i++)
        if (operands->list[i].count && !is_criterion(slicer, index, &operands->list[i]))
            operands->list[i].flags &= ~OPERAND_READ;
    slice->needs[index] =
        (code->has_indexing ? NEED_READS - 1 : 0) | (kind & IS_ASKED_FOR ? NEED_READS
                                                     : kind & HAS_EFFECT ? NEED_EFFECT
                                                                         : 0);
    slice->places[index] = slice->used;
    slice->used += (offsetof(Operands, list) + operands->count * sizeof(Operand)) / WORD;
}

/* What comes after the last access is often most of a kernel, and is then never read. */
static void find_wanted(Slicer *slicer, const bool *is_given) {
    CodeSlice *slice = &slicer->slice;
    const Instruction *instructions = slicer->code->instructions;
    for (uint32_t id = 0; id < slice->cfg->block_count; id++) {
        const Block *block = &slice->cfg->blocks[id];
        unsigned kinds = 0;
        for (uint32_t i = block->first; i < block->end && (!is_given || is_given[id]); i++)
            kinds |= slicer->kinds[instructions[i].class_id];
        slice->has_barrier[id] = kinds & IS_MET;
        slice->has_banks |= kinds & SETS_BANKS;
        slice->is_wanted[id] =
            is_given ? is_given[id] : kinds & (IS_ASKED_FOR | IS_MET) || slice->reads_lds_directly;
    }
    if (!is_given)
        cfg_add_ancestors(slice->cfg, slice->is_wanted);
}

/* Whether the new exec is `exec & x`, so that no lane becomes active. */
static bool narrows_exec(const Operands *operands) {
    const AluFormula *formula = &alu_formulas[operands->alu_operation];
    if (!formula->count || formula->kind == FORMULA_TEST)
        return formula->count;
    const FormulaStep *before = &formula_steps[formula->first - 1], *last = before + formula->count;
    for (unsigned i = 0; i < 2 && last->operation == SSA_AND; i++) {
        const FormulaStep *input = before + last->inputs[i];
        if (input->operation == SSA_ENTRY &&
            (input->number == SOURCE_EXEC ||
             (formula->kind == FORMULA_D && input->number <= SOURCE_B &&
              operands->list[1 + input->number].count &&
              operands->list[1 + input->number].value == REGISTER_EXEC)))
            return true;
    }
    return false;
}

/* The registers that are needed, and the vectors among them of which a lane may be needed that is
 * not active now. A formula leaves such lanes as they were. */
typedef struct Liveness {
    RegisterSet any, other_lanes;
} Liveness;

/* Says whether the instruction's sources are needed for that result. */
static inline bool carry_vector(const CodeSlice *slice, const Operands *operands, RegisterRun run,
                                Liveness *live, Needs *needs) {
    bool is_computed = alu_formulas[operands->alu_operation].count ||
                       operands->alu_operation == ALU_SELECT ||
                       operands->alu_operation == ALU_TO_LANE || operands->second_operation;
    if (!is_computed && !slice->has_banks)
        set_remove(&live->other_lanes, run);
    if (slice->has_banks || set_meets(&live->other_lanes, run))
        *needs |= NEED_OTHER_LANES;
    else
        set_remove(&live->any, run);
    return is_computed;
}

static inline void carry_instruction(const CodeSlice *slice, const Operands *operands,
                                     Liveness *live, RegisterSet *written, Needs *needs) {
    const Operand *end = operands->list + operands->count;
    bool reads = *needs >= NEED_EFFECT, widens = false;
    for (const Operand *operand = operands->list; operand < end; operand++) {
        if (!(operand->flags & OPERAND_WRITTEN) || !operand->count)
            continue;
        RegisterRun run = run_of(operand->value, operand->count);
        if (!set_meets(&live->any, run))
            continue;
        *needs |= need_of_result(operand - operands->list);
        set_add(written, run);
        if (operand->value >= REGISTER_VECTOR) {
            reads |= carry_vector(slice, operands, run, live, needs);
            continue;
        }
        reads = true;
        if (operand->value / 2 == REGISTER_EXEC / 2)
            widens = !narrows_exec(operands);
        else
            set_remove(&live->any, run);
    }
    if (widens)
        live->other_lanes = live->any;
    if (!reads || (slice->criteria & SLICE_NO_VECTORS && operands_name_vector(operands)))
        return;
    for (const Operand *operand = operands->list; operand < end; operand++)
        if (operand->flags & OPERAND_READ && operand->count) {
            set_add(&live->any, run_of(operand->value, operand->count));
            if (operands->alu_operation == ALU_OF_LANE)
                set_add(&live->other_lanes, run_of(operand->value, operand->count));
        }
}

static void carry_back(void *context, void *state, const Block *block, G_GNUC_UNUSED bool settled) {
    Slicer *slicer = context;
    CodeSlice *slice = &slicer->slice;
    const Code *code = slicer->code;
    const Shortcuts *shortcuts = code->reader->shortcuts;
    BlockNeeds *own = &slice->blocks[block - slice->cfg->blocks];
    Liveness *live = state;
    for (uint32_t i = block->end; i-- > block->first;) {
        unsigned kind = slicer->kinds[code->instructions[i].class_id];
        if (!slice->places[i] && kind != IS_WAIT && !slice->needs[i] &&
            (kind || !shortcuts || shortcuts->may_write(code, i, &live->any)))
            read_instruction(slicer, i);
        if (slice->places[i])
            carry_instruction(slice, slice_operands(slice, i), live, &own->written,
                              &slice->needs[i]);
    }
    own->live = live->any;
}

static bool unite(G_GNUC_UNUSED void *context, void *state, const void *incoming) {
    Liveness *live = state;
    const Liveness *other = incoming;
    bool grew = set_unite(&live->any, &other->any);
    return set_unite(&live->other_lanes, &other->other_lanes) || grew;
}

static void find_needs(Slicer *slicer) {
    static const Analysis analysis = {sizeof(Liveness), carry_back, unite, .direction = BACKWARD};
    CodeSlice *slice = &slicer->slice;
    slice->blocks = g_new0(BlockNeeds, slice->cfg->block_count);
    Liveness always = {0};
    set_add(&always.any, run_of(REGISTER_EXEC, 2));
    set_add(&always.any, run_of(REGISTER_BANKS, 1));
    set_add(&always.any, run_of(REGISTER_MODE, 1));
    set_add(&always.any, run_of(REGISTER_ACTIVE, 1));
    if (slice->has_banks) /* so a write that runs on into the next bank is needed */
        set_add(&always.any, run_at(SET_ACCUMULATORS, 1));
    g_autoptr(Solver) solver = solver_new(slice->cfg, &analysis, slicer);
    for (uint32_t id = 0; id < slice->cfg->block_count; id++)
        if (slice->is_wanted[id])
            solver_seed(solver, id, &always);
    solver_run(solver, NULL);
}

CodeSlice slice_new(const Cfg *cfg, unsigned criteria, const bool *is_wanted) {
    const Code *code = cfg->code;
    Slicer slicer = {{cfg, criteria, g_new(bool, cfg->block_count), g_new(bool, cfg->block_count),
                      .needs = g_new0(Needs, code->count), g_new0(uint32_t, code->count), .used = 1,
                      .reads_lds_directly = (criteria & (SLICE_LDS | SLICE_DATA)) == SLICE_LDS &&
                                            code_has_source(code, REGISTER_LDS_DIRECT)},
                     code,
                     {0}};
    for (unsigned i = 0; i < code->isa->class_count; i++)
        slicer.kinds[i] = kind_of(criteria, &code->isa->classes[i]);
    find_wanted(&slicer, is_wanted);
    if (!code->has_indexing)
        find_needs(&slicer);
    for (uint32_t i = 0; code->has_indexing && i < code->count; i++)
        if (slicer.kinds[code->instructions[i].class_id] != IS_WAIT)
            read_instruction(&slicer, i);
    return slicer.slice;
}

void slice_clear(CodeSlice *slice) {
    g_free(slice->is_wanted);
    g_free(slice->has_barrier);
    g_free(slice->blocks);
    g_free(slice->needs);
    g_free(slice->places);
    g_free(slice->store);
}
