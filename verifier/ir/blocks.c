/* The blocks of a function that can run, in reverse postorder. A compiler drops the arm that a
 * constant rules out, or a dominating branch (correlated branch elimination): in
 * `if (n == 5) { if (n > 9) A }`, A needs no code. */
#include "ir/ir.h"

/* How many branches around a block are looked at. It keeps the time linear. */
enum { MOST_ENCLOSING = 32 };

/* NULL unless it is a branch with two arms. */
static LLVMValueRef condition_of(LLVMValueRef terminator) {
    return llvm.GetInstructionOpcode(terminator) == LLVMBr && llvm.GetNumSuccessors(terminator) == 2
               ? llvm.GetCondition(terminator)
               : NULL;
}

LLVMBasicBlockRef ir_live_successor(const IrReader *reader, LLVMValueRef terminator,
                                    unsigned index) {
    LLVMValueRef condition = condition_of(terminator);
    gpointer taken;
    int64_t value;
    if ((condition && llvm_constant(condition, &value) && index != !value) ||
        (g_hash_table_lookup_extended(reader->decided, terminator, NULL, &taken) &&
         index != GPOINTER_TO_UINT(taken)))
        return NULL;
    return llvm.GetSuccessor(terminator, index);
}

static void order_blocks(IrReader *reader) {
    typedef struct {
        LLVMBasicBlockRef block;
        unsigned next;
    } Visit;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    Visit entry = {llvm.GetFirstBasicBlock(reader->function), 0};
    g_array_append_val(stack, entry);
    g_hash_table_remove_all(reader->numbers);
    g_ptr_array_set_size(reader->blocks, 0);
    while (stack->len) {
        Visit *top = &g_array_index(stack, Visit, stack->len - 1);
        LLVMValueRef terminator = llvm.GetBasicBlockTerminator(top->block);
        if (top->next == llvm.GetNumSuccessors(terminator)) {
            g_ptr_array_add(finished, top->block);
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        Visit next = {ir_live_successor(reader, terminator, top->next++), 0};
        if (next.block && g_hash_table_add(reader->numbers, next.block))
            g_array_append_val(stack, next);
    }
    for (unsigned i = finished->len; i--;) {
        g_ptr_array_add(reader->blocks, finished->pdata[i]);
        g_hash_table_insert(reader->numbers, finished->pdata[i],
                            GUINT_TO_POINTER(reader->blocks->len));
    }
}

typedef struct Dominance {
    uint32_t parent, ways_in; /* by forward edges */
} Dominance;

static LLVMValueRef terminator_of(const IrReader *reader, uint32_t block) {
    return llvm.GetBasicBlockTerminator(reader->blocks->pdata[block]);
}

static void add_way_in(Dominance *tree, uint32_t from, uint32_t to) {
    uint32_t other = tree[to].ways_in++ ? tree[to].parent : from;
    for (unsigned steps = 0; from != other && steps < 2 * MOST_ENCLOSING; steps++)
        *(from > other ? &from : &other) = tree[MAX(from, other)].parent;
    tree[to].parent = from == other ? from : 0;
}

static bool has_word_bound(LLVMValueRef comparison, int64_t *bound) {
    LLVMValueRef operand = llvm.GetOperand(comparison, 1);
    return llvm_constant(operand, bound) && llvm.GetIntTypeWidth(llvm.TypeOf(operand)) == 32;
}

enum { MAY_FAIL = 1, MAY_HOLD = 2, MAY_DO_EITHER = MAY_FAIL | MAY_HOLD };

/* What `inner` can be, given `outer`. A comparison with a constant changes only beside that
 * constant and where numbers wrap, so those values stand for all. */
static unsigned outcomes_given(LLVMValueRef inner, LLVMValueRef outer, bool holds) {
    unsigned same = holds ? MAY_HOLD : MAY_FAIL, outcomes = 0;
    int64_t edges[] = {0, 0, 0, INT32_MIN};
    if (inner == outer)
        return same;
    if (llvm_opcode(inner) != LLVMICmp || llvm_opcode(outer) != LLVMICmp ||
        ir_spelling_key(llvm.GetOperand(inner, 0)) != ir_spelling_key(llvm.GetOperand(outer, 0)))
        return MAY_DO_EITHER;
    LLVMIntPredicate asked = llvm.GetICmpPredicate(inner), known = llvm.GetICmpPredicate(outer);
    if (asked == known && llvm.GetOperand(inner, 1) == llvm.GetOperand(outer, 1))
        return same;
    if (!has_word_bound(inner, &edges[0]) || !has_word_bound(outer, &edges[1]))
        return MAY_DO_EITHER;
    for (unsigned i = 0; i < 3 * G_N_ELEMENTS(edges); i++) {
        uint32_t value = edges[i / 3] + i % 3 - 1;
        if ((ir_compare(known, value, edges[1]) != 0) == holds)
            outcomes |= ir_compare(asked, value, edges[0]) ? MAY_HOLD : MAY_FAIL;
    }
    return outcomes;
}

static void decide_branch(IrReader *reader, const Dominance *tree, uint32_t block) {
    LLVMValueRef branch = terminator_of(reader, block), condition = condition_of(branch);
    for (unsigned steps = 0; condition && block && steps < MOST_ENCLOSING;
         steps++, block = tree[block].parent) {
        LLVMValueRef outer = terminator_of(reader, tree[block].parent);
        if (tree[block].ways_in != 1 || !condition_of(outer))
            continue;
        unsigned outcomes =
            outcomes_given(condition, condition_of(outer),
                           llvm.GetSuccessor(outer, 0) == reader->blocks->pdata[block]);
        if (outcomes == MAY_HOLD || outcomes == MAY_FAIL)
            g_hash_table_insert(reader->decided, branch, GUINT_TO_POINTER(outcomes == MAY_FAIL));
    }
}

/* A variable that is still on the stack may never have been set. */
static bool may_be_undefined(const IrReader *reader, LLVMValueRef value, int *visits) {
    LLVMValueKind kind = llvm.GetValueKind(value);
    LLVMOpcode opcode = llvm_opcode(value);
    if (kind != LLVMInstructionValueKind || ++*visits > MOST_ENCLOSING)
        return kind == LLVMUndefValueValueKind || kind == LLVMPoisonValueValueKind;
    if (opcode == LLVMLoad)
        return !reader->is_unoptimised && ir_origin(reader, llvm.GetOperand(value, 0)).is_stack;
    for (int i = opcode == LLVMCall || opcode > LLVMExtractElement ? 0 : llvm.GetNumOperands(value);
         i--;)
        if (may_be_undefined(reader, llvm.GetOperand(value, i), visits))
            return true;
    return opcode == LLVMFreeze && may_be_undefined(reader, llvm.GetOperand(value, 0), visits);
}

void ir_order_blocks(IrReader *reader) {
    order_blocks(reader);
    g_autofree Dominance *tree = g_new0(Dominance, reader->blocks->len);
    for (uint32_t block = 0; block < reader->blocks->len; block++) {
        LLVMValueRef terminator = terminator_of(reader, block);
        for (unsigned i = 0; i < llvm.GetNumSuccessors(terminator); i++) {
            LLVMBasicBlockRef next = ir_live_successor(reader, terminator, i);
            if (next && ir_block_number(reader, next) > block)
                add_way_in(tree, block, ir_block_number(reader, next));
        }
        decide_branch(reader, tree, block);
        if (llvm.GetNumSuccessors(terminator) > 1)
            reader->routine->branches_on_undefined |= may_be_undefined(
                reader, condition_of(terminator) ?: llvm.GetOperand(terminator, 0), &(int){0});
    }
    unsigned count = reader->blocks->len;
    if (g_hash_table_size(reader->decided))
        order_blocks(reader);
    reader->routine->has_dead_arms = reader->blocks->len < count;
}
