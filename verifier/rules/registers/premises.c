/* The mode and the features under which a function is walked, and the classes that follow. Where
 * the input leaves one open the walk assumes the stricter answer, and notes that it did. */
#include "rules/registers/walk.h"

#include "target/function.h"

bool walk_assumes(RegisterWalk *walk, Premise premise) {
    walk->assumed |= 1U << premise;
    return !(walk->denied >> premise & 1);
}

/* A bit of a hardware register chooses multi-group replay. LLVM sets it as each kernel starts, and
 * builds every function for that. */
static void find_replay_modes(RegisterWalk *walk) {
    const Function *function = walk->facts->function;
    const Feature *feature = processor_feature(walk->code->processor, FEATURE_MULTI_GROUP);
    uint8_t *entry = &walk->switches[FEATURE_MULTI_GROUP], written;
    if (!feature->register_names)
        return;
    *entry = walk->code->is_kernel ? *entry : SWITCH_ON;
    for (uint32_t i = 0; i < walk->code->count && !walk->replay_modes; i++) {
        if (!class_at(walk->code, i)->names_hardware_register ||
            !writes_feature_bit(function, i, feature, &written) || written == *entry)
            continue;
        if (i)
            walk->replay_modes = state_bits(function, facts_cfg(walk->facts), REGISTER_MODE);
        else
            *entry = written;
    }
}

Switch walk_switch(RegisterWalk *walk, FeatureId id, uint32_t index) {
    if (!(walk->known_switches >> id & 1)) {
        walk->known_switches |= 1U << id;
        walk->switches[id] = function_feature(walk->facts->function, id);
        if (id == FEATURE_MULTI_GROUP)
            find_replay_modes(walk);
    }
    if (id != FEATURE_MULTI_GROUP || !walk->replay_modes)
        return walk->switches[id];
    unsigned modes = ~walk->replay_modes[index].zeros; /* what is on along one path counts as on */
    modes |= modes & MODE_AS_ENTERED ? 1U << walk->switches[id] : 0;
    return modes >> SWITCH_ON & 1       ? SWITCH_ON
           : modes >> SWITCH_EITHER & 1 ? SWITCH_EITHER
                                        : SWITCH_OFF;
}

bool walk_has(RegisterWalk *walk, FeatureId id, uint32_t index) {
    Switch state = walk_switch(walk, id, index);
    return state == SWITCH_EITHER ? walk_assumes(walk, (Premise)id) : state == SWITCH_ON;
}

/* A function that kernels of several modes call has to be right in all of them. */
static bool runs_only_in(RegisterWalk *walk, const char *name) {
    const Function *function = walk->facts->function;
    const Family *family = walk->code->processor->family;
    unsigned modes = function_possible_modes(function);
    unsigned mode = 1U << (mode_named(family, name) - family->modes);
    if (modes == mode || !(modes & mode) || !function_mode_is_assumed(function))
        return modes == mode;
    return !walk_assumes(walk, PREMISE_MODE);
}

static bool holds_in_function(RegisterWalk *walk, const StandIn *row, uint32_t index) {
    if (!row->mode && !row->feature && !row->mnemonic && !row->target_prefix)
        return walk_assumes(walk, PREMISE_GLOBAL_POINTERS);
    return (!row->mode || runs_only_in(walk, row->mode)) &&
           (!row->feature || walk_has(walk, row->feature, index));
}

static bool holds_for_instruction(const RegisterWalk *walk, const StandIn *row, uint32_t index) {
    const Opcode *opcode = &encoding_opcodes[walk->code->instructions[index].opcode];
    return (!row->mnemonic || !strcmp(row->mnemonic, encoding_text(opcode->name))) &&
           (!row->target_prefix || export_has_target(walk->facts->function, index, row));
}

const InstructionClass *find_stand_in(RegisterWalk *walk, uint32_t index) {
    const Isa *isa = walk->code->isa;
    unsigned own = walk->code->instructions[index].class_id, class_id = own;
    bool varies = false;
    for (const StandIn *row = isa->stand_ins; row < isa->stand_ins + isa->stand_in_count; row++) {
        if (row->class_id != class_id)
            continue;
        varies |= row->feature == FEATURE_MULTI_GROUP;
        if (!holds_in_function(walk, row, index))
            continue;
        varies |= row->mnemonic || row->target_prefix;
        class_id = holds_for_instruction(walk, row, index) ? row->stand_in : class_id;
    }
    walk->stand_ins[own] = varies ? 0 : class_id;
    return &isa->classes[class_id];
}
