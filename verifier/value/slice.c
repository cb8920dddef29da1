#include "value/slice.h"

#include "flow/solver.h"
#include "target/lds_form.h"
#include "value/values.h"

enum { BANK = 256, SET_BITS = 64, SET_WORDS = REGISTER_COUNT / SET_BITS + 2 };

/* The values of CodeSlice.needs. */
enum { NOT_NEEDED, NEEDED, ROOT };

/* Where an access takes its place in LDS from, beside m0. */
static bool places_access(const LdsForm *form, const Operand *operand) {
    bool is_vector = operand->value >= REGISTER_VECTOR;
    return form->address == LDS_ADDRESS_TENSOR || operand->value == REGISTER_M0 ||
           (is_vector && form->address != LDS_ADDRESS_LANES &&
            (form->address == LDS_ADDRESS_DATA) == !(operand->flags & OPERAND_ADDRESS));
}

/* Nothing is known of a vector that no formula gives, whatever it is made from. Says whether the
 * instruction is needed whatever is live. */
static bool trim(const Code *code, uint32_t index, Operands *operands, bool *reads_lds_directly) {
    const InstructionClass *class = class_at(code, index);
    bool is_access = may_touch_lds(class), writes_scalar = false;
    bool is_root = class->scalar || class->sets_windows || class->names_hardware_register ||
                   class->effect == EFFECT_BRANCH || class->effect == EFFECT_CALL ||
                   code->has_indexing;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        if (operand->value >= REGISTER_VECTOR || !operand->count)
            continue;
        writes_scalar |= operand->flags & OPERAND_WRITTEN;
        is_root |= operand->flags & OPERAND_WRITTEN && operand->value / 2 == REGISTER_EXEC / 2;
        *reads_lds_directly |= operand->value == REGISTER_LDS_DIRECT;
    }
    if (is_root || writes_scalar || operands->alu_operation || operands->second_operation)
        return is_root || is_access;
    unsigned kept = 0;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        if (operand->flags & OPERAND_WRITTEN) {
            operands->list[kept] = *operand;
            operands->list[kept++].flags &= is_access ? ~0 : ~OPERAND_READ;
        } else if (is_access && places_access(lds_form_of(&code->instructions[index]), operand)) {
            operands->list[kept++] = *operand;
        }
    operands->count = kept;
    return is_access;
}

/* Says whether it is a vector access to global memory, whose data is then left out. */
static bool trim_to_pointer(const Code *code, uint32_t index, Operands *operands) {
    if (!(class_at(code, index)->memories & MEMORY_GLOBAL) || class_at(code, index)->copies)
        return false;
    for (Operand *operand = operands->list; operand < operands->list + operands->count; operand++)
        if (operand->value >= REGISTER_VECTOR && !(operand->flags & OPERAND_ADDRESS))
            operand->flags &= ~OPERAND_READ;
    return true;
}

static void read_code(CodeSlice *slice) {
    const Code *code = slice->cfg->code;
    size_t used = 0, capacity = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        if (used + sizeof(Operands) > capacity) {
            capacity = MAX(capacity + capacity / 2, (size_t)code->count * sizeof(Operands) / 4) +
                       sizeof(Operands);
            slice->store = g_realloc(slice->store, capacity);
        }
        Operands *operands = (Operands *)(slice->store + used);
        slice->places[i] = UINT32_MAX;
        slice->needs[i] = class_at(code, i)->effect == EFFECT_WAIT ? NOT_NEEDED : ROOT;
        if (!slice->needs[i] || !code->reader->read_operands(code, i, operands))
            continue;
        slice->has_banks |= class_at(code, i)->sets_windows;
        slice->needs[i] = (slice->keeps_pointers && trim_to_pointer(code, i, operands)) ||
                                  trim(code, i, operands, &slice->reads_lds_directly)
                              ? ROOT
                              : NOT_NEEDED;
        slice->places[i] = used / sizeof(uint32_t);
        used += offsetof(Operands, list) + operands->count * sizeof(Operand);
    }
}

/* An operand's registers as bits of two neighbouring words of a set. With banks, a register stands
 * for all those that have its name. */
typedef struct Bits {
    unsigned word;
    uint64_t low, high;
} Bits;

static inline Bits bits_of(const Operand *operand) {
    uint64_t run = operand->count < SET_BITS ? ((uint64_t)1 << operand->count) - 1 : UINT64_MAX;
    unsigned first = operand->count ? operand->value : 0, shift = first % SET_BITS;
    return (Bits){first / SET_BITS, run << shift, run >> 1 >> (SET_BITS - 1 - shift)};
}

/* A formula leaves the lanes that are not active as they were, and so does not end a vector. */
static void carry_back(void *context, void *state, const Block *block, G_GNUC_UNUSED bool settled) {
    const CodeSlice *slice = context;
    uint64_t *live = state;
    for (uint32_t i = block->end; i-- > block->first;) {
        const Operands *operands = slice_operands(slice, i);
        if (!operands)
            continue;
        const Operand *end = operands->list + operands->count;
        bool ends_vectors =
            !slice->has_banks && !operands->alu_operation && !operands->second_operation;
        for (const Operand *operand = operands->list; operand < end; operand++) {
            if (!(operand->flags & OPERAND_WRITTEN))
                continue;
            Bits bits = bits_of(operand);
            if (!((live[bits.word] & bits.low) | (live[bits.word + 1] & bits.high)) &&
                !(slice->has_banks && bits.high &&
                  bits.word % (BANK / SET_BITS) == BANK / SET_BITS - 1))
                continue;
            slice->needs[i] |= NEEDED;
            if (operand->value < REGISTER_VECTOR || ends_vectors) {
                live[bits.word] &= ~bits.low;
                live[bits.word + 1] &= ~bits.high;
            }
        }
        for (const Operand *operand = operands->list; slice->needs[i] && operand < end; operand++)
            if (operand->flags & OPERAND_READ) {
                Bits bits = bits_of(operand);
                live[bits.word] |= bits.low;
                live[bits.word + 1] |= bits.high;
            }
    }
}

static bool unite(G_GNUC_UNUSED void *context, void *state, const void *incoming) {
    uint64_t *live = state, gained = 0;
    for (unsigned i = 0; i < SET_WORDS; i++) {
        gained |= ((const uint64_t *)incoming)[i] & ~live[i];
        live[i] |= ((const uint64_t *)incoming)[i];
    }
    return gained;
}

CodeSlice slice_new(const Cfg *cfg, bool keeps_pointers) {
    static const Analysis analysis = {SET_WORDS * sizeof(uint64_t), carry_back, unite,
                                      .direction = BACKWARD};
    static const uint64_t none[SET_WORDS];
    CodeSlice slice = {cfg, g_new(uint32_t, cfg->code->count),
                       .needs = g_new(uint8_t, cfg->code->count), .keeps_pointers = keeps_pointers};
    read_code(&slice);
    if (cfg->code->has_indexing)
        return slice;
    g_autoptr(Solver) solver = solver_new(cfg, &analysis, &slice);
    for (uint32_t at = 0; at < cfg->reachable_count; at++)
        solver_seed(solver, cfg->order[at], none);
    solver_run(solver, NULL);
    return slice;
}

void slice_clear(CodeSlice *slice) {
    g_free(slice->places);
    g_free(slice->needs);
    g_free(slice->store);
}
