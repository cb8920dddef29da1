#include "match/addresses.h"

#include "target/dialect.h"

enum { MOST_SWEEPS = 8, MOST_STEPS_AFTER_PC = 3 };

typedef struct Taint {
    const Values *values;
    const Routine *routine;
    uint32_t *roots;     /* by value: those that it may depend on */
    uint32_t *variables; /* by value: of a program counter, those that it is the way to */
} Taint;

static bool forms_address(const Read *read) {
    return read->operand != NO_OPERAND &&
           (read->flags & OPERAND_ADDRESS || read->number < REGISTER_VCC);
}

static bool overlaps(const Argument *place, int64_t offset, uint32_t bytes) {
    return offset + bytes > place->offset && offset < (int64_t)place->offset + place->bytes;
}

static uint32_t arguments_in_word(const Routine *routine, int64_t offset) {
    uint32_t found = 0;
    for (unsigned i = 0; i < routine->root_count; i++)
        found |= (routine->roots[i].kind == ROOT_ARGUMENT &&
                  overlaps(&routine->roots[i].place, offset, WORD))
                 << i;
    return found;
}

/* A variable of a virtual set, or an argument that starts in a register. */
static uint32_t roots_at_entry(const Taint *taint, uint32_t number) {
    const Function *function = taint->values->function;
    const Routine *routine = taint->routine;
    uint32_t found = 0;
    for (unsigned i = 0; function->code.isa->dialect && i < routine->root_count; i++) {
        const char *name = routine->roots[i].name;
        found |= (name && name_number(name, strlen(name)) == number) << i;
    }
    if (function->code.isa->dialect)
        return found;
    if (!function->code.is_kernel)
        return arguments_in_word(routine, WORD * ((int64_t)number - REGISTER_VECTOR));
    uint32_t preloaded = function_launch(function).preloaded_words;
    ArgumentRegisters registers =
        preloaded ? function_argument_registers(function) : (ArgumentRegisters){0};
    uint32_t word = number - registers.first_preloaded;
    return word < preloaded
               ? arguments_in_word(routine, (int64_t)WORD * (registers.first_preloaded_word + word))
               : 0;
}

/* The constant that an instruction adds to its address registers. False if it is a symbol. */
static bool read_offset(const Code *code, uint32_t index, int32_t *offset) {
    Operands operands = {0};
    bool is_known = code->reader->read_operands(code, index, &operands) && !operands.offset_unknown;
    *offset = operands.offsets[0];
    return is_known;
}

/* What one result of a load may be: a root that lies at its address. What comes from the stack may
 * have been spilled, and a variable may be reached through a table of addresses. */
static uint32_t roots_loaded(const Taint *taint, ValueId id) {
    const Ssa *ssa = &taint->values->ssa;
    const Cfg *cfg = taint->values->cfg;
    uint32_t index = ssa_at(ssa, id)->number, from = 0, terms = 0, found = 0, before = 0, after = 0;
    int32_t offset;
    bool is_exact = read_offset(cfg->code, index, &offset);
    Reads reads = values_reads(taint->values, (Site){cfg_block_of(cfg, index), index});
    for (const Read *read = reads.first; read < reads.end; read++) {
        from |= forms_address(read) ? taint->roots[read->value] : 0;
        if (!forms_address(read) || !read->value ||
            (read > reads.first && read[-1].operand == read->operand))
            continue;
        uint32_t more;
        Operator base = ssa_at(ssa, ssa_base(ssa, read->value, &more))->operation;
        is_exact &= !terms++ && (base == SSA_ARGUMENT || base == SSA_LOAD || base == SSA_ENTRY);
        offset = (int32_t)(offset + more);
    }
    if (!from || from == ANY_ROOT || class_at(cfg->code, index)->stack)
        return ANY_ROOT;
    while (!memcmp(ssa_at(ssa, id - before - 1), ssa_at(ssa, id), sizeof(SsaValue)))
        before++;
    while (id + after + 1 < ssa->count &&
           !memcmp(ssa_at(ssa, id + after + 1), ssa_at(ssa, id), sizeof(SsaValue)))
        after++;
    uint32_t bytes = access_bytes_at(cfg->code, index) / (before + 1 + after);
    for (unsigned i = 0; i < taint->routine->root_count; i++) {
        const Root *root = &taint->routine->roots[i];
        bool lies_there = !is_exact || !terms || !root->place.bytes ||
                          overlaps(&root->place, (int64_t)offset + (int64_t)before * bytes, bytes);
        found |= (root->kind == ROOT_VARIABLE
                      ? from >> i & !cfg->code->isa->dialect
                      : root->kind == ROOT_LOADED && from >> root->parent & 1 && lies_there)
                 << i;
    }
    return found;
}

static uint32_t roots_of(const Taint *taint, ValueId id) {
    const SsaValue *node = ssa_at(&taint->values->ssa, id);
    const uint32_t *roots = taint->roots;
    if (taint->variables[id] || (node->operation == SSA_ADD && taint->variables[node->inputs[0]]))
        return taint->variables[id] | taint->variables[node->inputs[0]];
    switch (node->operation) {
    case SSA_UNKNOWN: /* with a number, it is a register that nothing has written */
        return node->number ? 0 : ANY_ROOT;
    case SSA_OPAQUE: /* of an instruction that reads nothing, it has this first input */
        return (node->inputs[0] == UNKNOWN_VALUE ? 0 : roots[node->inputs[0]]) |
               roots[node->inputs[1]] | roots[node->inputs[2]];
    case SSA_LOAD:
        return roots_loaded(taint, id);
    case SSA_ARGUMENT:
        return arguments_in_word(taint->routine, node->number);
    case SSA_ENTRY:
        return roots_at_entry(taint, node->number);
    case SSA_SELECT: /* its condition chooses among values, and is none */
        return roots[node->inputs[1]] | roots[node->inputs[2]];
    case SSA_FIRST_LANE:
        return roots[node->inputs[0]];
    default:
        return roots[node->inputs[0]] | roots[node->inputs[1]] | roots[node->inputs[2]];
    }
}

/* Only a loop phi comes before an input, so few sweeps are needed. Gives the roots that turn up. */
static uint32_t spread_roots(const Taint *taint) {
    const Ssa *ssa = &taint->values->ssa;
    uint32_t present = 0;
    bool is_stale = true;
    for (unsigned sweep = 0; is_stale; sweep++) {
        bool has_changed = false, has_loop = false;
        for (ValueId id = 0; id < ssa->count; id++) {
            bool is_early = ssa_at(ssa, id)->inputs[1] > id;
            uint32_t found = is_early && sweep >= MOST_SWEEPS ? ANY_ROOT : roots_of(taint, id);
            has_changed |= found & ~taint->roots[id];
            has_loop |= is_early;
            present |= found == ANY_ROOT ? 0 : found;
            taint->roots[id] |= found;
        }
        is_stale = has_changed && has_loop;
    }
    return present;
}

/* AMDGPU reaches a variable by adding to the program counter. Only text says which variable. */
static void note_variables(const Taint *taint, Site site) {
    const Function *function = taint->values->function;
    g_autofree char *text = code_text(&function->code, site.index);
    Reads reads = values_reads(taint->values, site);
    for (unsigned i = 0; reads.first < reads.end && i < taint->routine->root_count; i++) {
        const char *name = taint->routine->roots[i].name;
        g_autofree char *symbol = name ? g_strconcat(" ", name, "@", NULL) : NULL;
        if (name && (!function->is_listed || strstr(text, symbol)) &&
            ssa_at(&taint->values->ssa, reads.first->value)->operation == SSA_OPAQUE)
            taint->variables[reads.first->value] |= 1U << i;
    }
}

static AluOperation alu_operation_at(const Code *code, uint32_t index) {
    return encoding_opcodes[code->instructions[index].opcode].alu_operation;
}

static void find_variables(const Taint *taint) {
    const Cfg *cfg = taint->values->cfg;
    for (Site site = {0}; !cfg->code->isa->dialect && site.index < cfg->code->count; site.index++) {
        site.block += site.index == cfg->blocks[site.block].end;
        if (alu_operation_at(cfg->code, site.index) != ALU_GET_PC)
            continue;
        uint32_t end = MIN(cfg->blocks[site.block].end, site.index + 1 + MOST_STEPS_AFTER_PC);
        Site sum = site;
        while (sum.index < end && alu_operation_at(cfg->code, sum.index) != ALU_ADD)
            sum.index++;
        if (sum.index < end)
            note_variables(taint, sum);
    }
}

/* Accesses of one class whose address registers hold the same values have the
 * same key. */
typedef struct Member {
    uint64_t key;
    int32_t offset;
    uint32_t index;
} Member;

static int compare_members(const void *first, const void *second) {
    const Member *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key ? 1 : -1)
                            : (a->offset > b->offset) - (a->offset < b->offset);
}

static void measure_extents(GArray *members, Address *addresses) {
    g_array_sort(members, compare_members);
    const Member *list = (const Member *)members->data;
    for (uint32_t first = 0, end = 0; first < members->len; first = end) {
        while (end < members->len && list[end].key == list[first].key)
            end++;
        for (uint32_t i = first; i < end; i++) {
            addresses[list[i].index].below = (int64_t)list[i].offset - list[first].offset;
            addresses[list[i].index].above = (int64_t)list[end - 1].offset - list[i].offset;
        }
    }
}

/* A virtual set has no wide registers, so what is added to one is an offset too. */
static uint32_t add_access(const Taint *taint, Site site, GArray *members) {
    const Values *values = taint->values;
    const Code *code = values->cfg->code;
    Member member = {code->instructions[site.index].class_id, 0, site.index};
    bool has_offset = read_offset(code, site.index, &member.offset);
    uint32_t roots = 0;
    for (Reads reads = values_reads(values, site); reads.first < reads.end; reads.first++) {
        ValueId value = reads.first->value;
        if (!forms_address(reads.first))
            continue;
        roots |= taint->roots[value];
        if (code->isa->dialect)
            value = ssa_base(&values->ssa, value, (uint32_t *)&member.offset);
        member.key = (member.key ^ member.key >> 29) * 0x9e3779b97f4a7c15U + value;
    }
    if (class_at(code, site.index)->effect <= EFFECT_STORE && has_offset)
        g_array_append_val(members, member);
    return roots;
}

/* A root that is nowhere to be seen may be in any address. */
Address *addresses_of_code(const Values *values, const Routine *routine) {
    const Cfg *cfg = values->cfg;
    if (!routine->root_count)
        return NULL;
    Address *addresses = g_new0(Address, cfg->code->count);
    g_autofree uint32_t *roots = g_new0(uint32_t, values->ssa.count);
    g_autofree uint32_t *variables = g_new0(uint32_t, values->ssa.count);
    Taint taint = {values, routine, roots, variables};
    find_variables(&taint);
    uint32_t absent = ~spread_roots(&taint) & routine->needed_roots;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (uint32_t at = 0; at < cfg->reachable_count; at++) {
        const Block *block = &cfg->blocks[cfg->order[at]];
        for (Site site = {cfg->order[at], block->first}; site.index < block->end; site.index++)
            if (is_access(class_at(cfg->code, site.index)))
                addresses[site.index].roots =
                    (add_access(&taint, site, members) ?: NO_ROOT) | absent;
    }
    measure_extents(members, addresses);
    return addresses;
}
