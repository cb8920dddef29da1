/* Polyvariant specialization. Code is copied for each set of addresses that it can be reached with,
 * so that every jump has one target, and a rule sees nothing but plain branches.
 *
 *     0: call 3          0: jump to 1
 *     1: call 3          1: load, and jump to 2       the routine, with 1 to return to
 *     2: end             2: jump to 3
 *     3: load, return    3: load, and jump to 4       the routine, with 2 to return to
 *                        4: end
 *
 * A choice among targets is the same: the code from the choice to its last use is copied for each.
 * So the target stays tied to the branches that chose it. */
#include "input/jumps/parts.h"

#include "input/code_limits.h"

typedef struct Held {
    uint32_t number; /* of the register */
    Known value;
} Held;

/* An instruction of the original, with what the live registers hold there. */
typedef struct Version {
    uint32_t id;
    uint32_t record; /* where its copy begins, or NO_INSTRUCTION */
    uint32_t index, held_count;
    Held held[];
} Version;

enum { IS_LEADER = 1, IS_COPIED = 2, IS_REFUTED = 4 };

typedef struct Copier {
    Tracker tracker;
    Copies *copies; /* until the end, a `target` in them is the id of a Version */
    Live *live;
    uint8_t *marks;
    GHashTable *known;
    GPtrArray *versions;
    GSequence *waiting; /* the versions that may have no copy yet, in the order of the original */
    int64_t room;
    uint32_t any_transfer;
    GArray *unknown; /* the records that the entry reaches, and that go to an unknown address */
    bool is_from_entry, has_news, has_routine, has_reopened;
} Copier;

void copies_clear(Copies *copies) {
    g_clear_pointer(&copies->records, g_array_unref);
    g_clear_pointer(&copies->origins, g_array_unref);
}

static guint hash_version(gconstpointer key) {
    enum { PRIME = 1000003 };
    const Version *version = key;
    guint hash = version->index;
    for (const Held *held = version->held; held < version->held + version->held_count; held++)
        hash = ((hash * PRIME + held->number) * PRIME + held->value.origin) * PRIME +
               held->value.number;
    return hash;
}

static gboolean are_same(gconstpointer first, gconstpointer second) {
    const Version *a = first, *b = second;
    return a->index == b->index && a->held_count == b->held_count &&
           !memcmp(a->held, b->held, a->held_count * sizeof *a->held);
}

static int compare_versions(gconstpointer first, gconstpointer second, gpointer context) {
    const Version *a = first, *b = second;
    (void)context;
    return a->index != b->index ? (a->index > b->index) - (a->index < b->index)
                                : (a->id > b->id) - (a->id < b->id);
}

/* Leaves out what makes no difference to where it leads. */
static Known essence(const Copier *copier, Known value) {
    value.since = 0;
    return tracker_destination(&copier->tracker, NO_INSTRUCTION, &value) == ELSEWHERE
               ? (Known){.kind = KNOWN_ELSEWHERE}
               : value;
}

static bool matters(const Live *live, unsigned number, const Known *value) {
    return value->kind &&
           scalars_have(value->kind == KNOWN_NUMBER ? &live->numbers : &live->addresses, number);
}

/* The version of an instruction for the registers as they are now. */
static Version *version_at(Copier *copier, uint32_t index) {
    Held held[SCALAR_COUNT];
    unsigned count = 0;
    for (unsigned word = 0; word < SCALAR_WORDS; word++)
        for (uint64_t bits = copier->live[index].addresses.words[word]; bits; bits &= bits - 1) {
            unsigned number = word * SET_BITS + __builtin_ctzll(bits);
            const Known *value = &copier->tracker.registers[number];
            if (matters(&copier->live[index], number, value))
                held[count++] = (Held){number, essence(copier, *value)};
        }
    Version *version = g_malloc(sizeof *version + count * sizeof *held);
    *version = (Version){copier->versions->len, NO_INSTRUCTION, index, count};
    memcpy(version->held, held, count * sizeof *held);
    Version *known = g_hash_table_lookup(copier->known, version);
    if (known) {
        g_free(version);
        return known;
    }
    copier->room -= count;
    g_hash_table_add(copier->known, version);
    g_ptr_array_add(copier->versions, version);
    return version;
}

/* The same, as the id of a version that is to be copied in its turn. */
static uint32_t target_at(Copier *copier, uint32_t index) {
    Version *version = version_at(copier, index);
    if (version->record == NO_INSTRUCTION)
        g_sequence_insert_sorted(copier->waiting, version, compare_versions, NULL);
    return version->id;
}

static void begin_copy(Copier *copier, Version *version) {
    version->record = copier->copies->records->len;
    memset(copier->tracker.registers, 0, sizeof copier->tracker.registers);
    for (const Held *held = version->held; held < version->held + version->held_count; held++)
        copier->tracker.registers[held->number] = held->value;
}

static Instruction *add_record(Copier *copier, uint32_t index) {
    GArray *records = copier->copies->records;
    g_array_append_val(records, copier->tracker.code->instructions[index]);
    g_array_append_val(copier->copies->origins, index);
    copier->marks[index] |= IS_COPIED;
    copier->room--;
    return &g_array_index(records, Instruction, records->len - 1);
}

static void give_effect(const Isa *isa, Instruction *record, Effect effect) {
    for (record->class_id = 0; class_of(isa, record)->effect != effect;)
        record->class_id++;
}

/* Each of these copies an instruction, and says whether the copy may fall through. */
static bool copy_branch(Copier *copier, uint32_t index) {
    const Code *code = copier->tracker.code;
    Instruction *record = add_record(copier, index);
    uint32_t target = record->target;
    bool falls_through = class_at(code, index)->effect == EFFECT_BRANCH;
    if (target == NO_INSTRUCTION)
        return falls_through;
    const Known *scc = &copier->tracker.registers[REGISTER_SCC];
    EdgeCondition taken = code_branch_condition(code, index);
    if (scc->kind == KNOWN_NUMBER && taken.tested.count && taken.tested.value == REGISTER_SCC) {
        /* A jump of either sign has an arm for each, and the wrong one has a senseless target. */
        if (taken.is_set != (scc->number != 0)) {
            copier->marks[target] |= IS_REFUTED;
            target = index + 1;
        }
        give_effect(code->isa, record, EFFECT_JUMP);
        falls_through = false;
    }
    record->target = target_at(copier, target);
    return falls_through;
}

/* A return address serves once. To remember it would keep the callers' paths apart. */
static void forget_return(Tracker *tracker, uint32_t origin) {
    for (Known *value = tracker->registers; value < tracker->registers + SCALAR_COUNT; value++)
        if (value->origin == origin && value->kind == KNOWN_RETURN)
            *value = (Known){0};
}

/* Sets `next` where the copy is best followed by that of its target, so that a routine comes to lie
 * between its call and its return. */
static bool copy_transfer(Copier *copier, uint32_t index, Version **next) {
    Tracker *tracker = &copier->tracker;
    Known address = tracker_step(tracker, index);
    uint32_t target = tracker_destination(tracker, index, &address);
    bool is_call = class_at(tracker->code, index)->effect == EFFECT_CALL;
    uint32_t position = copier->copies->records->len;
    Instruction *record = add_record(copier, index);
    copier->has_news |= record->target != (target == ELSEWHERE ? NO_INSTRUCTION : target);
    if (target == NO_INSTRUCTION && record->target != NO_INSTRUCTION) {
        tracker->code->instructions[index].target = NO_INSTRUCTION;
        copier->has_reopened = true;
    }
    record->target = NO_INSTRUCTION;
    if (target == NO_INSTRUCTION && copier->is_from_entry)
        g_array_append_val(copier->unknown, position);
    copier->has_routine |=
        is_call ? target < ELSEWHERE
                : target == NO_INSTRUCTION && tracker->code->is_kernel && !copier->is_from_entry;
    if (is_call && target >= ELSEWHERE)
        forget_return(tracker, index + 1);
    else if (address.kind == KNOWN_RETURN)
        forget_return(tracker, address.origin);
    if (target >= ELSEWHERE)
        return is_call;
    give_effect(tracker->code->isa, record, EFFECT_INDIRECT);
    *next = is_call || address.kind == KNOWN_RETURN ? version_at(copier, target) : NULL;
    record->target = *next ? (*next)->id : target_at(copier, target);
    return false;
}

/* A select whose result matters becomes a branch too, so that each result has its own path. */
static void copy_select(Copier *copier, uint32_t index, Instruction *record, unsigned result) {
    Tracker *tracker = &copier->tracker;
    Known *scc = &tracker->registers[REGISTER_SCC], before = tracker->registers[result], arms[2];
    for (unsigned truth = 0; truth < 2; truth++) {
        tracker->registers[result] = before;
        *scc = (Known){KNOWN_NUMBER, .number = truth};
        arms[truth] = tracker_step(tracker, index);
    }
    const Live *live = &copier->live[index + 1];
    bool parts = matters(live, result, &arms[0]) || matters(live, result, &arms[1]);
    if (parts) {
        give_effect(tracker->code->isa, record, EFFECT_BRANCH);
        record->target = target_at(copier, index + 1);
    }
    tracker->registers[result] = parts ? arms[0] : (Known){0};
    *scc = (Known){0};
}

static void copy_computation(Copier *copier, uint32_t index) {
    Instruction *record = add_record(copier, index);
    const Code *code = copier->tracker.code;
    Operands operands;
    if (!copier->live[index].writes_scalar)
        return;
    if (encoding_opcodes[record->opcode].alu_operation == ALU_SELECT &&
        !copier->tracker.registers[REGISTER_SCC].kind &&
        code->reader->read_operands(code, index, &operands) && is_scalar(&operands.list[0]))
        copy_select(copier, index, record, operands.list[0].value);
    else
        tracker_step(&copier->tracker, index);
}

static const Instruction *last_record(const Copier *copier) {
    const GArray *records = copier->copies->records;
    return &g_array_index(records, Instruction, records->len - 1);
}

/* Says whether the copy must go on at `index`. After a branch it can join one that exists, by a
 * second record of that branch. Elsewhere a jump would be an instruction that the code lacks. */
static bool falls_into(Copier *copier, uint32_t index) {
    const Code *code = copier->tracker.code;
    bool is_after_branch = class_of(code->isa, last_record(copier))->effect == EFFECT_BRANCH;
    if (index == code->count || (!is_after_branch && !(copier->marks[index] & IS_LEADER)))
        return true;
    Version *version = version_at(copier, index);
    if (version->record == NO_INSTRUCTION) {
        begin_copy(copier, version);
    } else if (is_after_branch) {
        Instruction *jump = add_record(copier, index - 1);
        give_effect(code->isa, jump, EFFECT_JUMP);
        jump->target = version->id;
        return false;
    }
    return true;
}

/* Copies as far as the code falls through. Gives the version that is to come next, or NULL. */
static Version *copy_run(Copier *copier, Version *version) {
    const Code *code = copier->tracker.code;
    Version *next = NULL;
    begin_copy(copier, version);
    for (uint32_t index = version->index; index < code->count;) {
        Effect effect = class_at(code, index)->effect;
        bool falls_through = effect != EFFECT_END;
        if (effect == EFFECT_JUMP || effect == EFFECT_BRANCH)
            falls_through = copy_branch(copier, index);
        else if (is_transfer(code, index))
            falls_through = copy_transfer(copier, index, &next);
        else
            copy_computation(copier, index);
        if (!falls_through || !falls_into(copier, ++index))
            return next;
    }
    /* What runs off the end must not run into the next copy. */
    give_effect(code->isa, add_record(copier, copier->any_transfer), EFFECT_END);
    return NULL;
}

static void copy_from(Copier *copier, uint32_t index) {
    for (Version *next = version_at(copier, index); copier->room >= 0;) {
        if (next && next->record == NO_INSTRUCTION) {
            next = copy_run(copier, next);
        } else if (g_sequence_is_empty(copier->waiting)) {
            return;
        } else {
            GSequenceIter *first = g_sequence_get_begin_iter(copier->waiting);
            next = g_sequence_get(first);
            g_sequence_remove(first);
        }
    }
}

static bool has_target(const Isa *isa, const Instruction *record) {
    Effect effect = class_of(isa, record)->effect;
    return effect >= EFFECT_JUMP && effect <= EFFECT_INDIRECT && record->target != NO_INSTRUCTION;
}

/* Code that no branch is seen to reach may still run, so it is kept. */
static void copy_all(Copier *copier) {
    const Code *code = copier->tracker.code;
    for (const Instruction *next = code->instructions; next < code->instructions + code->count;
         next++)
        if (has_target(code->isa, next))
            copier->marks[next->target] |= IS_LEADER;
    if (!code->is_kernel && code->isa->return_address >= 0)
        copier->tracker.registers[code->isa->return_address].kind = KNOWN_ELSEWHERE;
    copy_from(copier, 0);
    copier->is_from_entry = false;
    for (uint32_t index = 1; index < code->count && copier->room >= 0; index++) {
        Effect before = class_at(code, index - 1)->effect;
        if (copier->marks[index] & (IS_COPIED | IS_REFUTED) || before < EFFECT_JUMP ||
            before > EFFECT_END || before == EFFECT_BRANCH)
            continue;
        memset(copier->tracker.registers, 0, sizeof copier->tracker.registers);
        copy_from(copier, index);
    }
}

static void give_up(Code *code, uint32_t index, const char *why) {
    give_effect(code->isa, &code->instructions[index], EFFECT_JUMP);
    code->instructions[index].target = NO_INSTRUCTION;
    code->why_lost = why;
}

/* Beside a local routine, an unknown address may be that of a routine or of a return from one. So
 * the calling convention cannot be trusted there. */
static void adopt_copies(const Copier *copier, Code *code) {
    const Copies *copies = copier->copies;
    code->original_count = code->count;
    code->count = copies->records->len;
    code->instructions = (Instruction *)(void *)copies->records->data;
    code->origins = (const uint32_t *)(void *)copies->origins->data;
    code->events = (Events){0};
    for (Instruction *next = code->instructions; next < code->instructions + code->count; next++)
        if (has_target(code->isa, next))
            next->target = ((const Version *)copier->versions->pdata[next->target])->record;
    for (unsigned i = 0; copier->has_routine && i < copier->unknown->len; i++)
        give_up(code, g_array_index(copier->unknown, uint32_t, i),
                "a call or a return beside a local routine goes to an address that is not known");
}

/* False if it is to be tried again: a computed jump lands in the middle of a long branch, whose
 * address was therefore not remembered. */
static bool try_copying(Code *code, JumpReader *reader, uint32_t unsettled, Copies *copies,
                        bool is_last_try) {
    if (!copies->records)
        *copies = (Copies){g_array_new(FALSE, FALSE, sizeof(Instruction)),
                           g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_set_size(copies->records, 0);
    g_array_set_size(copies->origins, 0);
    g_autofree Live *live = find_live_scalars(code);
    g_autofree uint8_t *marks = g_malloc0(code->count);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_version, are_same);
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GSequence) waiting = g_sequence_new(NULL);
    g_autoptr(GArray) unknown = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Copier copier = {{code, reader, {{0}}},
                     copies,
                     live,
                     marks,
                     known,
                     versions,
                     waiting,
                     .room = code->count + MIN((int64_t)code->count * MOST_GROWTH, MOST_COPIES),
                     .any_transfer = unsettled,
                     .unknown = unknown,
                     .is_from_entry = true};
    copy_all(&copier);
    if (copier.has_reopened && !is_last_try)
        return false;
    if (copier.room < 0)
        give_up(code, unsettled, PAST_COPIES);
    else if (copier.has_news || (copier.has_routine && unknown->len))
        adopt_copies(&copier, code);
    return true;
}

void copy_paths(Code *code, JumpReader *reader, uint32_t unsettled, Copies *copies) {
    enum { MOST_TRIES = 3 };
    for (unsigned tries = 1; !try_copying(code, reader, unsettled, copies, tries == MOST_TRIES);)
        tries++;
}
