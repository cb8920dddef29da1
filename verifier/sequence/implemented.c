#include "sequence/implemented.h"

#include "flow/solver.h"
#include "sequence/obligations.h"

/* How many instructions on either side can belong to a sequence. It keeps the time linear. */
enum { REACH = 32 };

enum { MOST_ANSWERS = 1 << 14 };

typedef struct Walker {
    Prover prover;
    GString *key;
    ImplementedVisitor *visit;
    void *context;
    bool *is_visited; /* by origin, so that a routine is listed once */
} Walker;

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

static void keep_if_strongest(const Profile *profile, GPtrArray *kept, const Cell *cell) {
    for (unsigned i = kept->len; i-- > 0;)
        if (covers(profile, cell, kept->pdata[i]))
            g_ptr_array_remove_index(kept, i);
    g_ptr_array_add(kept, (gpointer)cell);
}

static bool is_covered(const Profile *profile, const GPtrArray *kept, const Cell *cell) {
    for (unsigned i = 0; i < kept->len; i++)
        if (covers(profile, kept->pdata[i], cell))
            return true;
    return false;
}

/* An instruction stands for the one space that it is made for. */
static bool is_kind_of(const Prover *prover, const Cell *cell, uint32_t index) {
    const InstructionClass *class = class_at(prover->code, index);
    if (!is_access(class))
        return cell->operation == OPERATION_FENCE && !spaces[cell->space].fence_tag;
    static const Operation operations[] = {OPERATION_LOAD, OPERATION_STORE, OPERATION_ATOMICRMW};
    uint8_t memories = prover->roles[index] == ROLE_UNSHARED ? MEMORY_PRIVATE : class->memories;
    if (cell->operation != operations[class->effect] || cell->returns != class->returns)
        return false;
    const Sequence *sequence = sequence_of(prover->profile, cell);
    return sequence && (sequence->memories == memories ||
                        (sequence->memories == MEMORY_GLOBAL && memories & MEMORY_GLOBAL));
}

/* The cells of which the instruction `index` is the access or the fence, standing at `site`. */
static GPtrArray *find_cells(const Prover *prover, uint32_t index, uint32_t site) {
    const Profile *profile = prover->profile;
    GPtrArray *kept = g_ptr_array_new();
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        if (is_kind_of(prover, cell, index) && is_candidate(profile, cell) &&
            !is_covered(profile, kept, cell) &&
            obligation_holds(prover, (Obligation){cell, .site = site}))
            keep_if_strongest(profile, kept, cell);
    return kept;
}

/* Spells out all that the answer depends on, and nothing that tells one place from another. */
static void spell_question(const Prover *prover, uint32_t index, uint32_t site, GString *key) {
    const Code *code = prover->code;
    g_string_append_len(g_string_truncate(key, 0), (const char *)&prover->profile,
                        sizeof prover->profile);
    for (unsigned queue = 0; queue < code->isa->queue_count; queue++)
        g_string_append_c(key, prover->outstanding->queues >> queue & 1
                                   ? prover->outstanding->age[queue]
                                   : NO_WAIT);
    for (uint32_t i = prover->run->first; i < prover->run->end; i++) {
        const InstructionClass *class = class_at(code, i);
        Instruction record = code->instructions[i];
        if (class->only_computes && i != site)
            continue;
        record.offset = prover->roles[i] << 2 | (i == site) << 1 | (i == index);
        record.opcode = code->isa->dialect ? record.opcode : 0;
        if (class->effect >= EFFECT_JUMP && class->effect <= EFFECT_CALL)
            record.target = record.target == NO_INSTRUCTION;
        g_string_append_len(key, (const char *)&record, sizeof record);
    }
}

/* Compiled code has the same few surroundings again and again, so each thread keeps its answers. */
static const GPtrArray *cells_implemented(const Prover *prover, uint32_t index, uint32_t site,
                                          GString *key) {
    static GPrivate own = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
    if (!g_private_get(&own))
        g_private_set(&own, g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                  (GDestroyNotify)g_bytes_unref,
                                                  (GDestroyNotify)g_ptr_array_unref));
    GHashTable *answers = g_private_get(&own);
    spell_question(prover, index, site, key);
    g_autoptr(GBytes) question = g_bytes_new(key->str, key->len);
    GPtrArray *answer = g_hash_table_lookup(answers, question);
    if (answer)
        return answer;
    if (g_hash_table_size(answers) == MOST_ANSWERS)
        g_hash_table_remove_all(answers);
    answer = find_cells(prover, index, site);
    g_hash_table_insert(answers, g_steal_pointer(&question), answer);
    return answer;
}

static Block window_around(const Prover *prover, const Block *block, uint32_t index) {
    Block window = {.first = index, .end = index + 1};
    while (window.first > block->first && index - window.first < REACH &&
           !shared_memories(prover->code, prover->roles, window.first - 1))
        window.first--;
    while (window.end < block->end && window.end - index <= REACH &&
           !(shared_memories(prover->code, NULL, window.end) & MEMORY_GLOBAL))
        window.end++;
    return window;
}

static bool is_last_cache_operation(const Code *code, uint32_t index, Block window) {
    for (uint32_t i = window.end; --i > index;)
        if (class_at(code, i)->effect == EFFECT_CACHE)
            return false;
    return true;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    Walker *walker = context;
    Prover *prover = &walker->prover;
    const Code *code = prover->code;
    uint32_t stepped = block->first; /* `state` is what is outstanding before this instruction */
    for (uint32_t index = block->first; settled && index < block->end; index++) {
        const InstructionClass *class = class_at(code, index);
        if ((class->effect > EFFECT_BARRIER && class->effect != EFFECT_CALL) ||
            walker->is_visited[code_origin(code, index)])
            continue;
        walker->is_visited[code_origin(code, index)] = true;
        static const GPtrArray none;
        const GPtrArray *implemented = &none;
        if (class->memories || class->effect == EFFECT_CACHE) {
            Block window = window_around(prover, block, index);
            for (; stepped < window.first; stepped++)
                in_flight_step(state, code, stepped,
                               shared_memories(prover->code, prover->roles, stepped));
            prover->run = &window;
            prover->outstanding = state;
            if (class->memories || is_last_cache_operation(code, index, window))
                implemented = cells_implemented(
                    prover, index, class->memories ? index : window.first, walker->key);
        }
        walker->visit(index, implemented, walker->context);
    }
    for (; stepped < block->end; stepped++)
        in_flight_step(state, code, stepped, shared_memories(prover->code, prover->roles, stepped));
}

void visit_implemented(const Code *code, const Profile *profile, ImplementedVisitor *visit,
                       void *context) {
    static const Analysis analysis = {sizeof(InFlight), transfer, .join = in_flight_merge_states};
    g_auto(Cfg) graph = cfg_build(code);
    g_autofree uint8_t *roles = roles_new(code);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree bool *is_visited = g_new0(bool, code_original_count(code));
    InFlight nothing = {0}, inherited = {0};
    in_flight_enter_function(&inherited, code->isa);
    solve(&graph, &analysis, code->is_kernel ? &nothing : &inherited, &inherited,
          &(Walker){{code, NULL, roles, .profile = profile}, key, visit, context, is_visited});
}
