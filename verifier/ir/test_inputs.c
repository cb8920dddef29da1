/* Chooses concrete test inputs for branch coverage. It evaluates the IR on a batch of random inputs
 * at once, and keeps those that first reach, or first miss, some block.
 *
 *     if (n == 7) A else B     n is drawn from 7, 8, 6 and others; 7 is kept for A and 8 for B.
 */
#include "ir/ir.h"

enum { BATCH = 64, MOST_BATCHES = 8, CHOICES_SIZE = 8, MOST_DEPTH = 32 };

typedef struct Samples {
    uint64_t known;
    uint32_t values[BATCH];
} Samples;

typedef struct Tester {
    IrReader *reader;
    GHashTable *samples; /* by value */
    const Samples *lane_number;
    unsigned batch;
    GArray *inputs;
    uint64_t *reached; /* by block */
} Tester;

static const Samples UNKNOWN;

static const Samples *evaluate(Tester *tester, LLVMValueRef value, unsigned depth);

static uint32_t scatter(uint32_t seed) {
    seed = (seed + 1) * 0x9e3779b1U;
    return (seed ^ seed >> 15) * 0x85ebca6bU >> 8;
}

static void add_to_choices(uint32_t *choices, unsigned *count, uint32_t value) {
    for (unsigned i = 0; i < *count; i++)
        if (choices[i] == value)
            return;
    if (*count < CHOICES_SIZE)
        choices[(*count)++] = value;
}

/* The constants that it is compared with, their neighbours, and then any others. */
static void fill_choices(LLVMValueRef value, uint32_t *choices, unsigned seed) {
    unsigned count = 0;
    int64_t number;
    for (LLVMUseRef use = llvm.GetFirstUse(value); use; use = llvm.GetNextUse(use)) {
        LLVMValueRef user = llvm.GetUser(use);
        LLVMOpcode opcode = llvm_opcode(user);
        for (unsigned i = 1; opcode == LLVMSwitch && i < llvm.GetNumSuccessors(user); i++)
            if (llvm_constant(llvm_case_value(user, i), &number))
                add_to_choices(choices, &count, number);
        if (opcode == LLVMICmp && llvm_constant(llvm.GetOperand(user, 1), &number))
            add_to_choices(choices, &count, number);
    }
    for (unsigned i = 0, compared = count; i < 2 * compared; i++)
        add_to_choices(choices, &count, choices[i / 2] + (i % 2 ? 1 : -1));
    while (count < CHOICES_SIZE)
        add_to_choices(choices, &count, scatter(seed++));
}

/* Over all the batches, the first three inputs take every triple of values from their choices. */
static void add_input(Tester *tester, LLVMValueRef value, TestInput input, uint32_t limit,
                      Samples *samples) {
    GArray *inputs = tester->inputs;
    uint32_t choices[CHOICES_SIZE], number = inputs->len;
    if (number == MOST_TEST_INPUTS)
        return;
    fill_choices(value, choices, number * BATCH);
    for (unsigned test = 0; test < BATCH; test++) {
        unsigned serial = tester->batch * BATCH + test;
        unsigned pick = number < 2    ? serial >> 3 * number
                        : number == 2 ? serial + serial / CHOICES_SIZE + tester->batch
                                      : scatter(serial * MOST_TEST_INPUTS + number);
        input.values[test] =
            limit ? choices[pick % CHOICES_SIZE] % limit : choices[pick % CHOICES_SIZE];
    }
    g_array_append_val(inputs, input);
    memcpy(samples->values, input.values, sizeof samples->values);
    samples->known = UINT64_MAX;
}

static void read_argument(Tester *tester, LLVMValueRef wanted, Samples *samples) {
    bool is_in_memory = tester->reader->is_kernel || tester->reader->program->dialect;
    Argument argument;
    if (ir_locate_argument(tester->reader, wanted, &argument))
        add_input(tester, wanted,
                  (TestInput){!is_in_memory,
                              .place = is_in_memory ? argument.offset : argument.offset / WORD},
                  0, samples);
}

/* The tests in which a block may go on to another. */
static uint64_t edge_tests(Tester *tester, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                           unsigned depth) {
    LLVMValueRef terminator = llvm.GetBasicBlockTerminator(from);
    LLVMOpcode opcode = llvm.GetInstructionOpcode(terminator);
    unsigned count = llvm.GetNumSuccessors(terminator);
    uint64_t reached = tester->reached[ir_block_number(tester->reader, from)];
    if (count < 2 || count > BATCH || (opcode != LLVMBr && opcode != LLVMSwitch))
        return reached;
    const Samples *tested = evaluate(
        tester, opcode == LLVMBr ? llvm.GetCondition(terminator) : llvm.GetOperand(terminator, 0),
        depth);
    uint64_t taken = ~tested->known, left = tested->known & reached;
    bool is_default = llvm.GetSuccessor(terminator, 0) == to;
    for (unsigned i = 1; left && i < count; i++) {
        bool leads_there = llvm.GetSuccessor(terminator, i) == to;
        int64_t number = 0;
        uint64_t equal = 0;
        if (!leads_there && !is_default)
            continue;
        if (opcode == LLVMSwitch)
            llvm_constant(llvm_case_value(terminator, i), &number);
        for (uint64_t rest = left; rest; rest &= rest - 1)
            equal |= tested->values[__builtin_ctzll(rest)] == (uint32_t)number ? rest & -rest : 0;
        taken |= leads_there ? equal : 0;
        left &= ~equal;
    }
    return reached & (taken | (is_default ? left : 0));
}

static void evaluate_phi(Tester *tester, LLVMValueRef phi, unsigned depth, Samples *samples) {
    LLVMBasicBlockRef block = llvm.GetInstructionParent(phi);
    uint64_t set = 0, doubted = 0;
    for (unsigned i = 0; i < llvm.CountIncoming(phi); i++) {
        LLVMBasicBlockRef from = llvm.GetIncomingBlock(phi, i);
        if (ir_block_number(tester->reader, from) >= ir_block_number(tester->reader, block))
            return;
        uint64_t taken = edge_tests(tester, from, block, depth);
        const Samples *incoming = evaluate(tester, llvm.GetIncomingValue(phi, i), depth);
        for (uint64_t rest = taken; rest; rest &= rest - 1) {
            unsigned test = __builtin_ctzll(rest);
            doubted |=
                (uint64_t)(set >> test & 1 && samples->values[test] != incoming->values[test])
                << test;
            samples->values[test] = incoming->values[test];
        }
        doubted |= taken & ~incoming->known;
        set |= taken;
    }
    samples->known = set & ~doubted;
}

uint32_t ir_compare(LLVMIntPredicate predicate, uint32_t a, uint32_t b) {
    uint32_t flip = predicate >= LLVMIntSGT ? 1U << 31 : 0;
    bool less = (a ^ flip) < (b ^ flip), greater = !less && a != b;
    const bool orders[] = {greater, !less, less, !greater}; /* as LLVM lists them */
    return -(uint32_t)(predicate <= LLVMIntNE ? (a == b) == (predicate == LLVMIntEQ)
                                              : orders[(predicate - LLVMIntUGT) % 4]);
}

/* An i1 that is true has every bit set, as its constant does. */
static void evaluate_operation(Tester *tester, LLVMValueRef value, unsigned depth,
                               Samples *samples) {
    LLVMOpcode opcode = llvm.GetInstructionOpcode(value);
    const Samples *a = evaluate(tester, llvm.GetOperand(value, 0), depth);
    const Samples *b = evaluate(tester, llvm.GetOperand(value, 1), depth);
    const Samples *c =
        opcode == LLVMSelect ? evaluate(tester, llvm.GetOperand(value, 2), depth) : b;
    LLVMIntPredicate predicate = opcode == LLVMICmp ? llvm.GetICmpPredicate(value) : LLVMIntEQ;
    samples->known = a->known & b->known & c->known;
    for (unsigned test = 0; samples->known && test < BATCH; test++) {
        uint32_t x = a->values[test], y = b->values[test];
        samples->values[test] = opcode == LLVMICmp     ? ir_compare(predicate, x, y)
                                : opcode == LLVMSelect ? (x ? y : c->values[test])
                                : opcode == LLVMAnd    ? x & y
                                : opcode == LLVMOr     ? x | y
                                : opcode == LLVMXor    ? x ^ y
                                : opcode == LLVMLShr   ? x >> y % 32
                                                       : x + y;
    }
}

static const Samples *evaluate(Tester *tester, LLVMValueRef value, unsigned depth) {
    Samples *samples = g_hash_table_lookup(tester->samples, value);
    LLVMTypeRef type = llvm.TypeOf(value);
    unsigned bits = llvm.GetTypeKind(type) == LLVMIntegerTypeKind ? llvm.GetIntTypeWidth(type) : 0;
    if (samples || depth++ > MOST_DEPTH || (bits != 1 && bits != 32))
        return samples ? samples : &UNKNOWN;
    LLVMOpcode opcode =
        llvm.GetValueKind(value) == LLVMInstructionValueKind ? llvm_opcode(value) : 0;
    bool is_lane_number =
        opcode == LLVMCall && tester->reader->is_kernel &&
        name_meaning(ir_names_table, llvm_name(llvm.GetCalledValue(value))) == MEANS_FIRST_ID;
    if (is_lane_number && tester->lane_number)
        return tester->lane_number;
    g_hash_table_insert(tester->samples, value, samples = g_new0(Samples, 1));
    int64_t number;
    if (llvm_constant(value, &number)) {
        samples->known = UINT64_MAX;
        for (unsigned test = 0; test < BATCH; test++)
            samples->values[test] = number;
    } else if (llvm.GetValueKind(value) == LLVMArgumentValueKind && bits == 32) {
        read_argument(tester, value, samples);
    } else if (is_lane_number) {
        add_input(tester, value, (TestInput){.is_in_register = true},
                  tester->reader->routine->most_lanes, samples);
        tester->lane_number = samples;
    } else if (opcode == LLVMPHI) {
        evaluate_phi(tester, value, depth, samples);
    } else if (opcode == LLVMICmp || opcode == LLVMSelect || opcode == LLVMAnd ||
               opcode == LLVMOr || opcode == LLVMXor ||
               ((opcode == LLVMAdd || opcode == LLVMLShr) && bits == 32)) {
        evaluate_operation(tester, value, depth, samples);
    }
    return samples;
}

/* Gives the tests that stay clear of undefined behaviour. */
static uint64_t run_batch(Tester *tester) {
    const IrReader *reader = tester->reader;
    uint64_t defined = tester->reached[0] = UINT64_MAX;
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const RoutineBlock *block = routine_block(reader->routine, i);
        LLVMBasicBlockRef source = reader->blocks->pdata[i];
        for (uint32_t k = 0; k < block->successor_count; k++) {
            uint32_t next = routine_successor(reader->routine, block, k);
            if (next > i)
                tester->reached[next] |= edge_tests(tester, source, reader->blocks->pdata[next], 0);
        }
        if (llvm.GetInstructionOpcode(llvm.GetFirstInstruction(source)) == LLVMUnreachable)
            defined &= ~tester->reached[i];
    }
    return defined;
}

static void keep_test(const Tester *tester, unsigned test) {
    Routine *routine = tester->reader->routine;
    for (unsigned i = 0; i < tester->inputs->len; i++) {
        const TestInput *input = &g_array_index(tester->inputs, TestInput, i);
        if (i == routine->inputs->len)
            g_array_append_vals(routine->inputs, input, 1);
        g_array_index(routine->inputs, TestInput, i).values[routine->test_count] =
            input->values[test];
    }
    for (uint32_t i = 0; i < routine->blocks->len; i++)
        routine_block(routine, i)->tests |= (TestSet)(tester->reached[i] >> test & 1)
                                            << routine->test_count;
    routine->test_count++;
}

/* Keeps a test for each block that none has reached yet, or that none has missed. Says whether
 * some block is still to be reached. */
static bool keep_telling_tests(const Tester *tester, uint64_t defined) {
    Routine *routine = tester->reader->routine;
    bool wants_more = false;
    for (uint32_t i = 0; i < routine->blocks->len && routine->test_count + 2 < MOST_TESTS; i++) {
        const RoutineBlock *block = routine_block(routine, i);
        uint64_t reaching = tester->reached[i] & defined, missing = ~tester->reached[i] & defined;
        if (!block->tests && reaching)
            keep_test(tester, __builtin_ctzll(reaching));
        if (block->tests + 1 == (TestSet)1 << routine->test_count && missing)
            keep_test(tester, __builtin_ctzll(missing));
        wants_more |= !block->tests;
    }
    return wants_more && tester->inputs->len > 2;
}

void ir_choose_tests(IrReader *reader) {
    bool wants_more = reader->routine->fork_count;
    for (unsigned batch = 0; wants_more && batch < MOST_BATCHES; batch++) {
        g_autoptr(GHashTable) samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(TestInput));
        g_autofree uint64_t *reached = g_new0(uint64_t, reader->blocks->len);
        Tester tester = {reader, samples, NULL, batch, inputs, reached};
        wants_more = keep_telling_tests(&tester, run_batch(&tester));
    }
}
