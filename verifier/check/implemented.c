#include "check/implemented.h"

#include "analysis/dataflow.h"
#include "analysis/obligations.h"
#include "check/inspection.h"

/* How many instructions on either side can belong to a sequence. It keeps the time linear. */
enum { REACH = 32 };

typedef struct Walker {
    const Code *code;
    const Profile *profile;
    uint8_t *roles;
    GPtrArray *candidates, *implemented;
    ImplementedVisitor *visit;
    void *context;
} Walker;

static bool is_shared_access(const Walker *walker, uint32_t index) {
    return class_at(walker->code, index)->memories & (MEMORY_GLOBAL | MEMORY_LOCAL) &&
           walker->roles[index] != ROLE_UNSHARED;
}

static bool has_cache_operation(const Profile *profile, const Sequence *sequence) {
    for (unsigned i = 0; i < sequence->step_count; i++)
        if (sequence_step(profile, sequence, i)->action == ACTION_CACHE)
            return true;
    return false;
}

/* A cell that takes another's sequence says nothing new. Only a cache operation betrays a fence. */
static bool is_candidate(const Profile *profile, const Cell *cell) {
    const Sequence *sequence = sequence_of(profile, cell);
    return sequence && !sequence->equivalence && cell->ordering != ORDERING_UNORDERED &&
           !(cell->is_volatile && cell->nontemporal) &&
           (cell->operation != OPERATION_FENCE || has_cache_operation(profile, sequence));
}

/* The same ordering, with a scope and a space that are at least as wide. Of two spaces that the
 * same instructions reach, the first stands for both. */
static bool covers(const Profile *profile, const Cell *wider, const Cell *cell) {
    uint8_t outer = sequence_of(profile, wider)->memories,
            inner = sequence_of(profile, cell)->memories;
    return wider != cell && wider->ordering == cell->ordering && wider->scope >= cell->scope &&
           wider->one_as <= cell->one_as && wider->is_volatile >= cell->is_volatile &&
           wider->nontemporal >= cell->nontemporal &&
           (outer == inner ? wider->space <= cell->space : (outer & inner) == inner);
}

static void keep_if_strongest(Walker *walker, const Cell *cell) {
    GPtrArray *kept = walker->implemented;
    for (unsigned i = kept->len; i-- > 0;)
        if (covers(walker->profile, cell, kept->pdata[i]))
            g_ptr_array_remove_index(kept, i);
    g_ptr_array_add(kept, (gpointer)cell);
}

static bool is_covered(const Walker *walker, const Cell *cell) {
    for (unsigned i = 0; i < walker->implemented->len; i++)
        if (covers(walker->profile, walker->implemented->pdata[i], cell))
            return true;
    return false;
}

/* An instruction stands for the one space that it is made for. */
static bool is_kind_of(const Walker *walker, const Cell *cell, uint32_t index) {
    const InstructionClass *class = class_at(walker->code, index);
    const Sequence *sequence = sequence_of(walker->profile, cell);
    if (!is_access(class))
        return cell->operation == OPERATION_FENCE && !spaces[cell->space].fence_tag;
    static const Operation operations[] = {OPERATION_LOAD, OPERATION_STORE, OPERATION_ATOMICRMW};
    uint8_t memories = walker->roles[index] == ROLE_UNSHARED ? MEMORY_PRIVATE : class->memories;
    return cell->operation == operations[class->effect] && cell->returns == class->returns &&
           (sequence->memories == memories ||
            (sequence->memories == MEMORY_GLOBAL && memories & MEMORY_GLOBAL));
}

static void find_cells(Walker *walker, uint32_t index, uint32_t site, Block window,
                       const Pending *pending) {
    uint8_t role = walker->roles[site];
    for (unsigned i = 0; i < walker->candidates->len; i++) {
        const Cell *cell = walker->candidates->pdata[i];
        if (!is_kind_of(walker, cell, index) || is_covered(walker, cell))
            continue;
        walker->roles[site] = ROLE_SITE;
        const Sequence *sequence = sequence_of(walker->profile, cell);
        while (sequence && !obligations_hold_in(walker->code, walker->roles, &window, pending,
                                                walker->profile, sequence))
            sequence = sequence_alternative(walker->profile, sequence);
        if (sequence)
            keep_if_strongest(walker, cell);
        walker->roles[site] = role;
    }
}

static Block window_around(const Walker *walker, const Block *block, uint32_t index) {
    Block window = {.first = index, .end = index + 1};
    while (window.first > block->first && index - window.first < REACH &&
           !is_shared_access(walker, window.first - 1))
        window.first--;
    while (window.end < block->end && window.end - index <= REACH &&
           !reaches_global_memory(walker->code, window.end))
        window.end++;
    return window;
}

static bool is_last_cache_operation(const Code *code, uint32_t index, Block window) {
    for (uint32_t i = window.end; --i > index;)
        if (class_at(code, i)->effect == EFFECT_CACHE)
            return false;
    return class_at(code, index)->effect == EFFECT_CACHE;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    Walker *walker = context;
    const Code *code = walker->code;
    uint32_t stepped = block->first; /* `state` is what is outstanding before this instruction */
    for (uint32_t index = block->first; settled && index < block->end; index++) {
        const InstructionClass *class = class_at(code, index);
        if (class->effect > EFFECT_BARRIER && class->effect != EFFECT_CALL)
            continue;
        g_ptr_array_set_size(walker->implemented, 0);
        Block window = window_around(walker, block, index);
        for (; stepped < window.first; stepped++)
            pending_step(state, code, stepped, is_shared_access(walker, stepped));
        if (class->memories)
            find_cells(walker, index, index, window, state);
        else if (is_last_cache_operation(code, index, window))
            find_cells(walker, index, window.first, window, state);
        walker->visit(index, walker->implemented, walker->context);
    }
    for (; stepped < block->end; stepped++)
        pending_step(state, code, stepped, is_shared_access(walker, stepped));
}

void visit_implemented(const Code *code, const Profile *profile, ImplementedVisitor *visit,
                       void *context) {
    static const Analysis analysis = {sizeof(Pending), transfer, pending_merge_states};
    g_auto(Graph) graph = graph_build(code);
    g_autofree uint8_t *roles = roles_new(code);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new(), implemented = g_ptr_array_new();
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        if (is_candidate(profile, cell))
            g_ptr_array_add(candidates, (gpointer)cell);
    Pending nothing = {0}, inherited = {0};
    pending_enter_function(&inherited, code->isa);
    dataflow_run(&graph, &analysis, code->is_kernel ? &nothing : &inherited, &inherited,
                 &(Walker){code, profile, roles, candidates, implemented, visit, context});
}
