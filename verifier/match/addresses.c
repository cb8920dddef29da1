#include "match/addresses.h"

enum { MOST_SWEEPS = 8 };

/* Bit n: it may depend on argument n. */
typedef uint16_t Sources;
enum { ANYTHING = UINT16_MAX };

static Sources arguments_in_word(const Routine *routine, int64_t offset) {
    Sources found = 0;
    for (unsigned i = 0; i < routine->argument_count; i++) {
        const Argument *argument = &routine->arguments[i];
        found |= (offset + WORD > argument->offset && offset < argument->offset + argument->bytes)
                 << i;
    }
    return found;
}

static Sources sources_of(const Routine *routine, bool is_kernel, const SsaValue *node,
                          const Sources *sources) {
    switch (node->operation) {
    case SSA_UNKNOWN:
    case SSA_LOAD:
        return ANYTHING;
    case SSA_ARGUMENT:
        return arguments_in_word(routine, node->number);
    case SSA_ENTRY:
        return is_kernel
                   ? 0
                   : arguments_in_word(routine, WORD * ((int64_t)node->number - REGISTER_VECTOR));
    case SSA_SELECT: /* its condition chooses among values, and is none */
        return sources[node->inputs[1]] | sources[node->inputs[2]];
    case SSA_FIRST_LANE:
        return sources[node->inputs[0]];
    default:
        return sources[node->inputs[0]] | sources[node->inputs[1]] | sources[node->inputs[2]];
    }
}

/* A new array by value. Only a loop phi comes before an input, so few sweeps are needed. */
static Sources *find_sources(const Values *values, const Routine *routine) {
    const Ssa *ssa = &values->ssa;
    Sources *sources = g_new0(Sources, ssa->count);
    bool is_stale = true;
    for (unsigned sweep = 0; is_stale; sweep++) {
        bool has_changed = false, has_loop = false;
        for (ValueId id = 0; id < ssa->count; id++) {
            bool is_early = ssa_at(ssa, id)->inputs[1] > id;
            Sources found =
                is_early && sweep >= MOST_SWEEPS
                    ? ANYTHING
                    : sources_of(routine, values->cfg->code->is_kernel, ssa_at(ssa, id), sources);
            has_changed |= found != sources[id];
            has_loop |= is_early;
            sources[id] = found;
        }
        is_stale = has_changed && has_loop;
    }
    return sources;
}

static bool forms_address(const Read *read) {
    return read->operand != NO_OPERAND &&
           (read->flags & OPERAND_ADDRESS || read->number < REGISTER_VCC);
}

/* An access of a block. Those of one class whose address registers hold the same values have the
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

static void add_access(const Values *values, Site site, const Sources *sources, Address *address,
                       GArray *members) {
    const Code *code = values->cfg->code;
    uint64_t key = (uint64_t)site.block << 8 | code->instructions[site.index].class_id;
    Operands operands;
    for (Reads reads = values_reads(values, site); reads.first < reads.end; reads.first++)
        if (forms_address(reads.first)) {
            address->arguments |= sources[reads.first->value];
            key = (key ^ key >> 29) * 0x9e3779b97f4a7c15U + reads.first->value;
        }
    if (class_at(code, site.index)->effect <= EFFECT_STORE &&
        code->reader->read_operands(code, site.index, &operands) && !operands.offset_unknown)
        g_array_append_val(members, ((Member){key, operands.offsets[0], site.index}));
}

Address *addresses_of_code(const Values *values, const Routine *routine) {
    const Cfg *cfg = values->cfg;
    if (!routine->argument_count)
        return NULL;
    Address *addresses = g_new0(Address, cfg->code->count);
    g_autofree Sources *sources = find_sources(values, routine);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (uint32_t at = 0; at < cfg->reachable_count; at++) {
        const Block *block = &cfg->blocks[cfg->order[at]];
        for (Site site = {cfg->order[at], block->first}; site.index < block->end; site.index++)
            if (is_access(class_at(cfg->code, site.index)))
                add_access(values, site, sources, &addresses[site.index], members);
    }
    measure_extents(members, addresses);
    return addresses;
}
