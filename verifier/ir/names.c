#include "ir/names.h"

static const NameRow *find_row(const NameRow *row, const char *name, const char *meaning) {
    for (; row->meaning; row++)
        if ((!meaning || g_str_equal(row->meaning, meaning)) &&
            g_pattern_match_simple(row->pattern, name))
            return row;
    return NULL;
}

const char *name_meaning(const NameRow *table, const char *name) {
    const NameRow *row = find_row(table, name, NULL);
    return row ? row->meaning : "";
}

bool name_means(const NameRow *table, const char *name, const char *meaning) {
    return find_row(table, name, meaning);
}

const char *name_for(const NameRow *table, const char *meaning) {
    while (table->meaning && !g_str_equal(table->meaning, meaning))
        table++;
    return table->meaning ? table->pattern : "";
}

unsigned name_number(const NameRow *table, const char *name) {
    const NameRow *row = find_row(table, name, NULL);
    return row ? row->number : 0;
}

static Condition condition_named(const char *name) {
    static const char *const meanings[CONDITION_NONE] = {
        "equal", "unequal", "less",    "at-most", "greater", "at-least", "and",
        "or",    "xor",     "and-not", "or-not",  "not",     "if-zero",  "if-set"};
    const char *meaning = name_meaning(conditions_table, name);
    Condition condition = 0;
    while (condition < CONDITION_NONE && !g_str_equal(meanings[condition], meaning))
        condition++;
    return condition;
}

Mnemonic mnemonic_at(const Code *code, uint32_t index) {
    static GPrivate key = G_PRIVATE_INIT(g_free);
    if (!g_private_get(&key))
        g_private_set(&key, g_new0(Mnemonic, UINT16_MAX + 1));
    uint16_t number = code->instructions[index].opcode;
    Mnemonic *known = (Mnemonic *)g_private_get(&key) + number;
    if (known->is_known)
        return *known;
    const Opcode *opcode = &encoding_opcodes[number];
    const char *name = encoding_text(opcode->name);
    g_autofree char *spelled = g_strconcat(name, encoding_text(opcode->suffix), NULL);
    return *known = (Mnemonic){.is_known = true,
                               .is_signed = find_row(conditions_table, spelled, "signed"),
                               .saves_mask = find_row(conditions_table, spelled, "saves-mask"),
                               .compares = find_row(conditions_table, spelled, "other-comparison"),
                               .condition = condition_named(spelled)};
}

uint32_t condition_apply(Condition condition, bool is_signed, uint32_t a, uint32_t b) {
    uint32_t flip = is_signed ? 1U << 31 : 0;
    bool less = (a ^ flip) < (b ^ flip), equal = a == b;
    const uint32_t results[] = {equal, !equal, less,  less || equal, !less && !equal, !less,
                                a & b, a | b,  a ^ b, a & ~b,        a | ~b,          ~a};
    return results[condition];
}
