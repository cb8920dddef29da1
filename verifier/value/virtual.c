/* The value graph of PTX or SPIR-V, whose registers have no limit and are nearly in SSA form. A
 * register with one definition is that value. One with several is a phi of them all, whatever the
 * path, but for the rest of a block that defines it (local value numbering). A name with none, such
 * as a variable, is an SSA_ENTRY.
 *
 *     ld.param.b32 %r1, [f_param_0]      %r1 = argument 0
 *     mov.b32 %r2, 0
 *     loop: add.s32 %r2, %r2, %r1        reads %r2 = phi (0, this sum)
 */
#include "base/arrays.h"
#include "target/dialect.h"
#include "value/values.h"

enum { WORD = 4 };

typedef struct Name {
    uint32_t definition_count;
    uint32_t block; /* 1 + the one in which `value` holds */
    ValueId value, phi;
    bool is_settled; /* it holds everywhere */
} Name;

typedef struct Builder {
    Values *values;
    Ssa *ssa;
    const Code *code;
    GHashTable *names;
    GArray *terms, *reads;
    Site site;
} Builder;

static Name *name_of(const Builder *builder, const Term *term) {
    Name *name = g_hash_table_lookup(builder->names, GUINT_TO_POINTER(term->number));
    if (!name)
        g_hash_table_insert(builder->names, GUINT_TO_POINTER(term->number), name = g_new0(Name, 1));
    return name;
}

static ValueId opaque(const Builder *builder, ValueId first, ValueId second) {
    return ssa_new(builder->ssa, (SsaValue){SSA_OPAQUE, 0, {first, second}});
}

static ValueId leaf(const Builder *builder, Operator operation, uint32_t number) {
    return ssa_shared(builder->ssa, (SsaValue){operation, number, {0}});
}

/* Its second input grows with each definition. */
static ValueId phi_of(const Builder *builder, Name *name) {
    if (!name->phi)
        name->phi = ssa_new(builder->ssa, (SsaValue){SSA_LOOP_PHI, builder->site.block, {0}});
    return name->phi;
}

/* A phi may be another number in each block that reads it. */
static ValueId read_name(const Builder *builder, const Term *term) {
    Name *name = name_of(builder, term);
    if (!name->definition_count)
        return leaf(builder, SSA_ENTRY, term->number);
    if (!name->is_settled && name->block != builder->site.block + 1) {
        ValueId phi = phi_of(builder, name);
        name->value = opaque(builder, phi, ssa_at(builder->ssa, phi)->inputs[1]);
        name->block = builder->site.block + 1;
    }
    return name->value;
}

static ValueId read_term(const Builder *builder, const Term *term) {
    static const Operator leaves[] = {[TERM_CONSTANT] = SSA_CONSTANT,
                                      [TERM_ARGUMENT] = SSA_ARGUMENT,
                                      [TERM_FIRST_ID] = SSA_ID,
                                      [TERM_WITHIN] = SSA_ENTRY};
    Ssa *ssa = builder->ssa;
    ValueId value = term->kind == TERM_NAME ? read_name(builder, term)
                                            : leaf(builder, leaves[term->kind], term->number);
    if (term->kind == TERM_WITHIN)
        value = opaque(builder, value, ZERO_VALUE);
    if (term->offset)
        value = ssa_binary(ssa, SSA_ADD, value, ssa_constant(ssa, term->offset));
    return term->is_negated ? ssa_binary(ssa, SSA_XOR, value, ALL_ONES_VALUE) : value;
}

static void define(const Builder *builder, const Term *term, ValueId value, bool is_guarded) {
    Name *name = name_of(builder, term);
    name->is_settled = name->definition_count == 1;
    if (name->phi || !name->is_settled) {
        ValueId phi = phi_of(builder, name);
        ValueId all = opaque(builder, ssa_at(builder->ssa, phi)->inputs[1], value);
        builder->ssa->list[phi].inputs[1] = all;
    }
    name->value = value;
    name->block = is_guarded ? 0 : builder->site.block + 1;
}

static ValueId compute(Ssa *ssa, const Arithmetic *row, const ValueId *inputs) {
    ValueId own[SSA_INPUTS] = {0};
    for (unsigned i = 0; i < row->input_count; i++)
        own[(i + row->is_swapped) % row->input_count] = inputs[i];
    if (row->operation == SSA_SELECT)
        own[0] = ssa_binary(ssa, SSA_AND, own[0], ONE_VALUE);
    ValueId value = ssa_value(ssa, row->operation, 0, own[0], own[1], own[2]);
    if (row->operation >= SSA_EQUAL)
        value = ssa_binary(ssa, SSA_SUBTRACT, ZERO_VALUE, value);
    return row->is_negated ? ssa_binary(ssa, SSA_XOR, value, ALL_ONES_VALUE) : value;
}

/* One of the registers that an access fills; the first of their SSA_LOAD is `first`. PTX loads its
 * arguments, and SPIR-V its ids, from private variables. */
static ValueId loaded(const Builder *builder, const Term *address, ValueId first, unsigned part,
                      unsigned parts) {
    unsigned bytes = builder->code->instructions[builder->site.index].qualifiers.bytes / parts;
    if (address->kind == TERM_NAME && !name_of(builder, address)->definition_count &&
        class_at(builder->code, builder->site.index)->stack)
        return opaque(builder, ZERO_VALUE, ZERO_VALUE);
    if (address->kind != TERM_ARGUMENT || !bytes)
        return first + part;
    ValueId word = leaf(builder, SSA_ARGUMENT, address->number + address->offset + part * bytes);
    return bytes < WORD ? opaque(builder, word, ZERO_VALUE) : word;
}

static unsigned read_terms(const Builder *builder, uint32_t index) {
    return builder->code->reader->read_terms(builder->code, index,
                                             g_array_set_size(builder->terms, 0));
}

/* The inputs as its row has them, or else an unknown function of them all. */
static ValueId result_of(const Builder *builder, const Arithmetic *row) {
    ValueId inputs[SSA_INPUTS] = {0}, all = ZERO_VALUE;
    unsigned count = 0;
    FOR_EACH(const Term, term, builder->terms) {
        if (term->use != TERM_INPUT)
            continue;
        ValueId input = inputs[count++ % SSA_INPUTS] = read_term(builder, term);
        all = opaque(builder, all, input);
    }
    return row && count && count == row->input_count ? compute(builder->ssa, row, inputs)
                                                     : opaque(builder, all, ZERO_VALUE);
}

static void run_instruction(const Builder *builder) {
    const Code *code = builder->code;
    const InstructionClass *class = class_at(code, builder->site.index);
    unsigned row = read_terms(builder, builder->site.index), parts = 0, part = 0;
    const Term *address = NULL, *guard = NULL;
    FOR_EACH(const Term, term, builder->terms) {
        parts += term->use == TERM_RESULT;
        guard = term->use == TERM_GUARD ? term : guard;
        address = term->use == TERM_ADDRESS && is_access(class) && !address ? term : address;
    }
    const Arithmetic *arithmetic =
        row && parts < 2 ? &code->isa->dialect->arithmetic[row - 1] : NULL;
    ValueId value = address ? read_term(builder, address) : result_of(builder, arithmetic);
    if (address)
        g_array_append_vals(builder->reads, &(Read){value, .flags = OPERAND_ADDRESS}, 1);
    if (class->effect == EFFECT_BRANCH)
        builder->values->conditions[builder->site.block] =
            guard ? read_term(builder, guard) : value;
    ValueId first = builder->ssa->count;
    for (unsigned i = 0; address && i < parts; i++)
        ssa_new(builder->ssa, (SsaValue){SSA_LOAD, builder->site.index, {0}});
    FOR_EACH(const Term, term, builder->terms) {
        if (term->use == TERM_RESULT)
            define(builder, term, address ? loaded(builder, address, first, part++, parts) : value,
                   guard);
    }
}

static void count_definitions(const Builder *builder) {
    for (uint32_t i = 0; i < builder->code->count; i++) {
        read_terms(builder, i);
        FOR_EACH(const Term, term, builder->terms) {
            if (term->use == TERM_RESULT)
                name_of(builder, term)->definition_count++;
        }
    }
}

Values *values_of_virtual(const Function *function, const Cfg *cfg) {
    Values *values = g_new(Values, 1);
    *values = (Values){function,
                       cfg,
                       .conditions = g_new0(ValueId, cfg->block_count),
                       .is_reached = g_new(bool, cfg->block_count),
                       .first_read = g_new(uint32_t, (size_t)cfg->code->count + 1),
                       .site_base = g_new(uint32_t, cfg->block_count)};
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    GArray *reads = g_array_sized_new(FALSE, FALSE, sizeof(Read), 1);
    Builder builder = {values, &values->ssa, cfg->code, names, terms, .reads = reads};
    ssa_reset(builder.ssa);
    count_definitions(&builder);
    for (uint32_t at = 0; at < cfg->block_count; at++) {
        uint32_t id = cfg->order[at];
        values->is_reached[id] = cfg_reaches(cfg, id);
        values->site_base[id] = values->site_count - cfg->blocks[id].first;
        for (builder.site = (Site){id, cfg->blocks[id].first};
             builder.site.index < cfg->blocks[id].end; builder.site.index++) {
            values->first_read[values->site_count++] = reads->len;
            run_instruction(&builder);
        }
    }
    values->first_read[values->site_count] = reads->len;
    values->reads = (Read *)g_array_free(reads, FALSE);
    return values;
}
