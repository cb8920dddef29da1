/* Follows the IR through a batch of trials at once, and keeps those that show something new. */
#include "ir/ir.h"
#include "ir/names.h"

enum { BATCH = 64, MOST_BATCHES = 8, POOL_SIZE = 8, MOST_DEPTH = 32, WORD = 4 };

typedef struct Samples {
    uint64_t known;
    uint32_t values[BATCH];
} Samples;

typedef struct Trials {
    IrReader *reader;
    GHashTable *samples; /* by value */
    const Samples *lane_number;
    unsigned batch;
    GArray *inputs;
    uint64_t *reached; /* by block */
} Trials;

static const Samples UNKNOWN;

static const Samples *evaluate(Trials *trials, LLVMValueRef value, unsigned depth);

static uint32_t scatter(uint32_t seed) {
    seed = (seed + 1) * 0x9e3779b1U;
    return (seed ^ seed >> 15) * 0x85ebca6bU >> 8;
}

static void add_to_pool(uint32_t *pool, unsigned *count, uint32_t value) {
    for (unsigned i = 0; i < *count; i++)
        if (pool[i] == value)
            return;
    if (*count < POOL_SIZE)
        pool[(*count)++] = value;
}

/* The constants that it is compared with, their neighbours, and then any others. */
static void fill_pool(LLVMValueRef value, uint32_t *pool, unsigned seed) {
    unsigned count = 0;
    int64_t number;
    for (LLVMUseRef use = llvm.GetFirstUse(value); use; use = llvm.GetNextUse(use)) {
        LLVMValueRef user = llvm.GetUser(use);
        LLVMOpcode opcode = llvm_opcode(user);
        for (unsigned i = 1; opcode == LLVMSwitch && i < llvm.GetNumSuccessors(user); i++)
            if (llvm_constant(llvm_case_value(user, i), &number))
                add_to_pool(pool, &count, number);
        if (opcode == LLVMICmp && llvm_constant(llvm.GetOperand(user, 1), &number))
            add_to_pool(pool, &count, number);
    }
    for (unsigned i = 0, compared = count; i < 2 * compared; i++)
        add_to_pool(pool, &count, pool[i / 2] + (i % 2 ? 1 : -1));
    while (count < POOL_SIZE)
        add_to_pool(pool, &count, scatter(seed++));
}

/* Over all the batches, the first three inputs take every triple of values from their pools. */
static void add_input(Trials *trials, LLVMValueRef value, TrialInput input, uint32_t limit,
                      Samples *samples) {
    GArray *inputs = trials->inputs;
    uint32_t pool[POOL_SIZE], number = inputs->len;
    if (number == MOST_TRIAL_INPUTS)
        return;
    fill_pool(value, pool, number * BATCH);
    for (unsigned trial = 0; trial < BATCH; trial++) {
        unsigned serial = trials->batch * BATCH + trial;
        unsigned pick = number < 2    ? serial >> 3 * number
                        : number == 2 ? serial + serial / POOL_SIZE + trials->batch
                                      : scatter(serial * MOST_TRIAL_INPUTS + number);
        input.values[trial] = limit ? pool[pick % POOL_SIZE] % limit : pool[pick % POOL_SIZE];
    }
    g_array_append_val(inputs, input);
    memcpy(samples->values, input.values, sizeof samples->values);
    samples->known = UINT64_MAX;
}

static void read_argument(Trials *trials, LLVMValueRef wanted, Samples *samples) {
    bool is_kernel = trials->reader->is_kernel;
    Argument argument;
    if (ir_locate_argument(trials->reader, wanted, &argument))
        add_input(
            trials, wanted,
            (TrialInput){!is_kernel, .place = is_kernel ? argument.offset : argument.offset / WORD},
            0, samples);
}

/* The trials in which a block may go on to another. */
static uint64_t edge_trials(Trials *trials, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                            unsigned depth) {
    LLVMValueRef terminator = llvm.GetBasicBlockTerminator(from);
    LLVMOpcode opcode = llvm.GetInstructionOpcode(terminator);
    unsigned count = llvm.GetNumSuccessors(terminator);
    uint64_t reached = trials->reached[ir_block_number(trials->reader, from)];
    if (count < 2 || count > BATCH || (opcode != LLVMBr && opcode != LLVMSwitch))
        return reached;
    const Samples *tested = evaluate(
        trials, opcode == LLVMBr ? llvm.GetCondition(terminator) : llvm.GetOperand(terminator, 0),
        depth);
    uint64_t taken = ~tested->known, left = tested->known;
    for (unsigned i = 1; left && i < count; i++) {
        int64_t number = 0;
        uint64_t equal = 0;
        if (opcode == LLVMSwitch)
            llvm_constant(llvm_case_value(terminator, i), &number);
        for (unsigned trial = 0; trial < BATCH; trial++)
            equal |= (uint64_t)(tested->values[trial] == (uint32_t)number) << trial;
        taken |= llvm.GetSuccessor(terminator, i) == to ? equal : 0;
        left &= ~equal;
    }
    return reached & (taken | (llvm.GetSuccessor(terminator, 0) == to ? left : 0));
}

static void evaluate_phi(Trials *trials, LLVMValueRef phi, unsigned depth, Samples *samples) {
    LLVMBasicBlockRef block = llvm.GetInstructionParent(phi);
    uint64_t set = 0, doubted = 0;
    for (unsigned i = 0; i < llvm.CountIncoming(phi); i++) {
        LLVMBasicBlockRef from = llvm.GetIncomingBlock(phi, i);
        if (ir_block_number(trials->reader, from) >= ir_block_number(trials->reader, block))
            return;
        uint64_t taken = edge_trials(trials, from, block, depth);
        const Samples *incoming = evaluate(trials, llvm.GetIncomingValue(phi, i), depth);
        for (uint64_t rest = taken; rest; rest &= rest - 1) {
            unsigned trial = __builtin_ctzll(rest);
            doubted |=
                (uint64_t)(set >> trial & 1 && samples->values[trial] != incoming->values[trial])
                << trial;
            samples->values[trial] = incoming->values[trial];
        }
        doubted |= taken & ~incoming->known;
        set |= taken;
    }
    samples->known = set & ~doubted;
}

uint32_t ir_compare(LLVMIntPredicate predicate, uint32_t a, uint32_t b) {
    static const Condition orders[] = {CONDITION_GREATER, CONDITION_AT_LEAST, CONDITION_LESS,
                                       CONDITION_AT_MOST};
    Condition condition = predicate == LLVMIntEQ   ? CONDITION_EQUAL
                          : predicate == LLVMIntNE ? CONDITION_UNEQUAL
                                                   : orders[(predicate - LLVMIntUGT) % 4];
    return -condition_apply(condition, predicate >= LLVMIntSGT, a, b);
}

/* An i1 that is true has every bit set, as its constant does. */
static void evaluate_operation(Trials *trials, LLVMValueRef value, unsigned depth,
                               Samples *samples) {
    LLVMOpcode opcode = llvm.GetInstructionOpcode(value);
    const Samples *a = evaluate(trials, llvm.GetOperand(value, 0), depth);
    const Samples *b = evaluate(trials, llvm.GetOperand(value, 1), depth);
    const Samples *c =
        opcode == LLVMSelect ? evaluate(trials, llvm.GetOperand(value, 2), depth) : b;
    LLVMIntPredicate predicate = opcode == LLVMICmp ? llvm.GetICmpPredicate(value) : LLVMIntEQ;
    samples->known = a->known & b->known & c->known;
    for (unsigned trial = 0; samples->known && trial < BATCH; trial++) {
        uint32_t x = a->values[trial], y = b->values[trial];
        samples->values[trial] = opcode == LLVMICmp     ? ir_compare(predicate, x, y)
                                 : opcode == LLVMSelect ? (x ? y : c->values[trial])
                                 : opcode == LLVMAnd    ? x & y
                                 : opcode == LLVMOr     ? x | y
                                 : opcode == LLVMXor    ? x ^ y
                                 : opcode == LLVMLShr   ? x >> y % 32
                                                        : x + y;
    }
}

static const Samples *evaluate(Trials *trials, LLVMValueRef value, unsigned depth) {
    Samples *samples = g_hash_table_lookup(trials->samples, value);
    LLVMTypeRef type = llvm.TypeOf(value);
    unsigned bits = llvm.GetTypeKind(type) == LLVMIntegerTypeKind ? llvm.GetIntTypeWidth(type) : 0;
    if (samples || depth++ > MOST_DEPTH || (bits != 1 && bits != 32))
        return samples ? samples : &UNKNOWN;
    LLVMOpcode opcode =
        llvm.GetValueKind(value) == LLVMInstructionValueKind ? llvm_opcode(value) : 0;
    bool is_lane_number =
        opcode == LLVMCall && trials->reader->is_kernel &&
        name_means(ir_names_table, llvm_name(llvm.GetCalledValue(value)), "first-id");
    if (is_lane_number && trials->lane_number)
        return trials->lane_number;
    g_hash_table_insert(trials->samples, value, samples = g_new0(Samples, 1));
    int64_t number;
    if (llvm_constant(value, &number)) {
        samples->known = UINT64_MAX;
        for (unsigned trial = 0; trial < BATCH; trial++)
            samples->values[trial] = number;
    } else if (llvm.GetValueKind(value) == LLVMArgumentValueKind && bits == 32) {
        read_argument(trials, value, samples);
    } else if (is_lane_number) {
        add_input(trials, value, (TrialInput){.is_in_register = true},
                  trials->reader->routine->most_lanes, samples);
        trials->lane_number = samples;
    } else if (opcode == LLVMPHI) {
        evaluate_phi(trials, value, depth, samples);
    } else if (opcode == LLVMICmp || opcode == LLVMSelect || opcode == LLVMAnd ||
               opcode == LLVMOr || opcode == LLVMXor ||
               ((opcode == LLVMAdd || opcode == LLVMLShr) && bits == 32)) {
        evaluate_operation(trials, value, depth, samples);
    }
    return samples;
}

/* Gives the trials that stay clear of undefined behaviour. */
static uint64_t run_batch(Trials *trials) {
    const IrReader *reader = trials->reader;
    uint64_t defined = trials->reached[0] = UINT64_MAX;
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const RoutineBlock *block = routine_block(reader->routine, i);
        LLVMBasicBlockRef source = reader->blocks->pdata[i];
        for (uint32_t k = 0; k < block->successor_count; k++) {
            uint32_t next = routine_successor(reader->routine, block, k);
            if (next > i)
                trials->reached[next] |=
                    edge_trials(trials, source, reader->blocks->pdata[next], 0);
        }
        if (llvm.GetInstructionOpcode(llvm.GetFirstInstruction(source)) == LLVMUnreachable)
            defined &= ~trials->reached[i];
    }
    return defined;
}

static void keep_trial(const Trials *trials, unsigned trial) {
    Routine *routine = trials->reader->routine;
    for (unsigned i = 0; i < trials->inputs->len; i++) {
        const TrialInput *input = &g_array_index(trials->inputs, TrialInput, i);
        if (i == routine->inputs->len)
            g_array_append_vals(routine->inputs, input, 1);
        g_array_index(routine->inputs, TrialInput, i).values[routine->trial_count] =
            input->values[trial];
    }
    for (uint32_t i = 0; i < routine->blocks->len; i++)
        routine_block(routine, i)->trials |= (TrialSet)(trials->reached[i] >> trial & 1)
                                             << routine->trial_count;
    routine->trial_count++;
}

/* Keeps a trial for each block that none has reached yet, or that none has missed. Says whether
 * some block is still to be reached. */
static bool keep_telling_trials(const Trials *trials, uint64_t defined) {
    Routine *routine = trials->reader->routine;
    bool wants_more = false;
    for (uint32_t i = 0; i < routine->blocks->len && routine->trial_count + 2 < MOST_TRIALS; i++) {
        const RoutineBlock *block = routine_block(routine, i);
        uint64_t reaching = trials->reached[i] & defined, missing = ~trials->reached[i] & defined;
        if (!block->trials && reaching)
            keep_trial(trials, __builtin_ctzll(reaching));
        if (block->trials + 1 == (TrialSet)1 << routine->trial_count && missing)
            keep_trial(trials, __builtin_ctzll(missing));
        wants_more |= !block->trials;
    }
    return wants_more && trials->inputs->len > 2;
}

void ir_run_trials(IrReader *reader) {
    bool wants_more = reader->routine->fork_count;
    for (unsigned batch = 0; wants_more && batch < MOST_BATCHES; batch++) {
        g_autoptr(GHashTable) samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(TrialInput));
        g_autofree uint64_t *reached = g_new0(uint64_t, reader->blocks->len);
        Trials trials = {reader, samples, NULL, batch, inputs, reached};
        wants_more = keep_telling_trials(&trials, run_batch(&trials));
    }
}
