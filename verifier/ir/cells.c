#include "ir/cells.h"

static gpointer key_of(const Cell *cell) {
    return GUINT_TO_POINTER(cell->operation | cell->ordering << 3 | cell->failure << 6 |
                            cell->one_as << 9 | cell->is_volatile << 10 | cell->nontemporal << 11 |
                            cell->returns << 12 | cell->scope << 13 | cell->space << 21 |
                            cell->form << 25);
}

static gpointer index_cells(gpointer unused) {
    GHashTable *by_key = g_hash_table_new(NULL, NULL);
    (void)unused;
    for (const Cell *cell = cells; cell < cells + all_cells_count; cell++)
        g_hash_table_insert(by_key, key_of(cell), (gpointer)cell);
    return by_key;
}

/* Only an atomicrmw has cells that return nothing, and an idempotent one may become a load. */
static void follow_instruction(Cell *cell, const InstructionClass *class) {
    bool acquires = cell_acquires(cell), releases = cell_releases(cell);
    bool is_seq_cst = cell->ordering == ORDERING_SEQ_CST || cell->failure == ORDERING_SEQ_CST;
    cell->returns = class->returns;
    if (cell->operation < OPERATION_ATOMICRMW || class->returns)
        return;
    releases &= class->effect == EFFECT_ATOMIC;
    cell->operation = class->effect == EFFECT_ATOMIC ? OPERATION_ATOMICRMW : OPERATION_LOAD;
    cell->failure = ORDERING_NONE;
    cell->ordering = is_seq_cst ? ORDERING_SEQ_CST
                     : acquires ? (releases ? ORDERING_ACQ_REL : ORDERING_ACQUIRE)
                                : (releases ? ORDERING_RELEASE : ORDERING_MONOTONIC);
}

const Cell *cell_at(const Cell *asked, const InstructionClass *class, bool is_one_wave) {
    static GOnce once = G_ONCE_INIT;
    Cell cell = *asked;
    if (is_one_wave && cell.ordering && cell.scope == SCOPE_WORKGROUP)
        cell.scope = SCOPE_WAVEFRONT;
    if (class)
        follow_instruction(&cell, class);
    if (class && cell.space == SPACE_GENERIC && class->memories == MEMORY_LOCAL)
        cell.space = SPACE_LOCAL;
    else if (class && cell.space == SPACE_GENERIC && !(class->memories & MEMORY_LOCAL))
        cell.space = SPACE_GLOBAL;
    GHashTable *by_key = g_once(&once, index_cells, NULL);
    if (!g_hash_table_contains(by_key, key_of(&cell))) /* a tag that says nothing of this cell */
        cell.form = 0;
    return g_hash_table_lookup(by_key, key_of(&cell));
}

const Cell *intent_cell(const Intent *intent, const Profile *profile) {
    Cell asked = intent->cell;
    asked.returns = asked.operation == OPERATION_CMPXCHG;
    const Cell *cell = intent->problem || intent->callee ? NULL : cell_at(&asked, NULL, false);
    return cell && (!profile || sequence_of(profile, cell)) ? cell : NULL;
}

Effect cell_effect(const Cell *cell) {
    static const Effect effects[] = {[OPERATION_LOAD] = EFFECT_LOAD,
                                     [OPERATION_STORE] = EFFECT_STORE,
                                     [OPERATION_ATOMICRMW] = EFFECT_ATOMIC,
                                     [OPERATION_CMPXCHG] = EFFECT_ATOMIC,
                                     [OPERATION_FENCE] = EFFECT_CACHE};
    return effects[cell->operation];
}

/* A PTX barrier that only arrives, or only waits, states half of the ordering. Those of a
 * cluster come only in such halves, and each counts. */
bool gathers_workgroup(const Code *code, uint32_t index) {
    const Instruction *barrier = &code->instructions[index];
    return class_at(code, index)->effect == EFFECT_BARRIER &&
           barrier->qualifiers.meets >= SCOPE_WORKGROUP &&
           (code->isa->dialect->format != DIALECT_PTX ||
            barrier->qualifiers.meets > SCOPE_WORKGROUP ||
            strength_ordering(barrier->bits) == ORDERING_ACQ_REL);
}

unsigned cell_ordered_measures(const Cell *cell) {
    const unsigned global = 1U << MEASURE_LOADS | 1U << MEASURE_STORES;
    const unsigned local = 1U << MEASURE_LOCAL_LOADS | 1U << MEASURE_LOCAL_STORES;
    if ((cell->operation != OPERATION_FENCE && !cell->one_as) || cell->space == SPACE_GENERIC)
        return global | local;
    return cell->space == SPACE_LOCAL ? local : global;
}

BarrierOperands virtual_barrier_operands(const Code *code, uint32_t index, bool reduces) {
    if (code->instructions[index].qualifiers.meets > SCOPE_WORKGROUP)
        return (BarrierOperands){.number = CLUSTER_BARRIER};
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    code->reader->read_terms(code, index, terms);
    uint32_t found[] = {OPERAND_NOT_CONSTANT, 0};
    /* One that reduces has its result before these two, and its predicate after them. */
    unsigned first = reduces + (terms->len && ((Term *)terms->data)->use == TERM_GUARD);
    for (unsigned i = 0; i < 2 && first + i + reduces < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, first + i);
        found[i] = term->kind == TERM_CONSTANT ? term->number : OPERAND_NOT_CONSTANT;
    }
    return (BarrierOperands){found[0], found[1]};
}

char *virtual_spelling(const Code *code, uint32_t index) {
    g_autofree char *text = code_text(code, index);
    const char *word = *text == '@' ? g_strchug(text + strcspn(text, " ")) : text;
    return g_strndup(word, strcspn(word, " %[{"));
}
