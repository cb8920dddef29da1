/* Follows the bit of a hardware register that chooses between single-group and multi-group replay.
 */
#include "rules/registers/walk.h"

#include "flow/solver.h"
#include "target/function.h"

static const Feature *replay_feature(const RegisterWalk *walk) {
    return processor_feature(walk->code->processor, FEATURE_MULTI_GROUP);
}

/* Says whether the instruction may write the bit, and if so sets `mode`. */
static bool writes_mode(const RegisterWalk *walk, uint32_t index, uint8_t *mode) {
    return class_at(walk->code, index)->names_hardware_register &&
           writes_feature_bit(walk->facts->function, index, replay_feature(walk), mode);
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    RegisterWalk *walk = context;
    (void)settled;
    for (uint32_t i = block->first; i < block->end; i++) {
        walk->replay_modes[i] = *(uint8_t *)state;
        writes_mode(walk, i, state);
    }
}

/* What is on along one path counts as on. */
static bool merge(void *context, void *state, const void *incoming) {
    uint8_t *mode = state, other = *(const uint8_t *)incoming;
    (void)context;
    if (*mode == other || *mode == SWITCH_ON || other == SWITCH_OFF)
        return false;
    *mode = other;
    return true;
}

/* LLVM turns it on as each kernel starts, and builds every function for that. */
void find_replay_modes(RegisterWalk *walk) {
    static const Analysis analysis = {sizeof(uint8_t), transfer, .join = merge};
    if (!replay_feature(walk)->register_names)
        return;
    uint8_t *entry = &walk->switches[FEATURE_MULTI_GROUP], written, unknown = SWITCH_EITHER;
    *entry = walk->code->is_kernel ? *entry : SWITCH_ON;
    writes_mode(walk, 0, entry);
    for (uint32_t i = 1; i < walk->code->count; i++)
        if (writes_mode(walk, i, &written) && written != *entry) {
            walk->replay_modes = g_new0(uint8_t, walk->code->count);
            solve(facts_cfg(walk->facts), &analysis, entry, &unknown, walk);
            return;
        }
}
