/* Gives each branch in a function of assembly the index of its target. */
#include "base/lookup.h"
#include "input/assembly.h"

enum { LONG_BRANCH_LENGTH = 8 };

typedef struct Labels {
    const ListedFunction *function;
    const Label *list;
    GHashTable *by_name;        /* made when the first branch needs it */
    GArray *sorted;             /* the same, for numbered labels: by name, and then by place */
    struct Position *positions; /* of each instruction; made when a distance needs them */
} Labels;

/* Offsets compare only within a stretch, which ends where a length is not known. */
typedef struct Position {
    uint32_t stretch, offset;
} Position;

static uint32_t index_of(const Labels *labels, const Label *label) {
    uint32_t index = label->statement - labels->function->first_statement;
    return index < labels->function->statement_count ? index : NO_INSTRUCTION;
}

static uint32_t find_named(Labels *labels, Text name) {
    if (!labels->by_name) {
        labels->by_name = g_hash_table_new(text_hash, text_equal);
        for (uint32_t i = 0; i < labels->function->label_count; i++)
            g_hash_table_add(labels->by_name, (gpointer)&labels->list[i]);
    }
    const Label *label = g_hash_table_lookup(labels->by_name, &name);
    return label ? index_of(labels, label) : NO_INSTRUCTION;
}

static int compare_names(Text first, Text second) {
    if (text_length(first) != text_length(second))
        return text_length(first) < text_length(second) ? -1 : 1;
    return memcmp(first.at, second.at, text_length(first));
}

static int compare_labels(gconstpointer first, gconstpointer second) {
    return compare_names(((const Label *)first)->name, ((const Label *)second)->name);
}

/* `1b` is the nearest label 1 backwards, and `1f` the nearest forwards. */
static uint32_t find_numbered(Labels *labels, Text name, uint32_t from) {
    if (!labels->sorted) {
        labels->sorted = g_array_new(FALSE, FALSE, sizeof(Label));
        g_array_append_vals(labels->sorted, labels->list, labels->function->label_count);
        g_array_sort(labels->sorted, compare_labels); /* which is stable */
    }
    const Label *sorted = (const Label *)(void *)labels->sorted->data;
    bool is_forwards = *--name.end == 'f';
    /* Past the lesser names, and past those of this name that lie no later than the branch. */
    uint32_t after = PARTITION_POINT(i, labels->sorted->len,
                                     compare_names(sorted[i].name, name) <
                                         (index_of(labels, &sorted[i]) <= from));
    uint32_t nearest = is_forwards ? after : after - 1;
    return nearest < labels->sorted->len && text_equal(&sorted[nearest].name, &name)
               ? index_of(labels, &sorted[nearest])
               : NO_INSTRUCTION;
}

/* llvm-objdump gives each instruction's address in a comment: "// 000000001A04: BF810000". */
static uint64_t listed_address(const Code *code, uint32_t index) {
    Text rest = {assembly_statement(code, index).end, (const char *)code->bytes + code->size};
    uint64_t address = 0;
    text_skip_blanks(&rest);
    if (!text_starts_with(rest, "//"))
        return UINT64_MAX;
    rest.at += 2;
    for (Text digits = text_take_name(&rest); !text_is_empty(digits); digits.at++)
        address = address * 16 + g_ascii_xdigit_value(*digits.at);
    return address;
}

static uint32_t find_by_address(const Code *code, uint32_t from, int64_t bytes) {
    uint64_t origin = listed_address(code, from), wanted = origin + bytes;
    for (uint32_t low = 0, high = code->count; origin != UINT64_MAX && low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t address = listed_address(code, middle);
        if (address == wanted)
            return middle;
        if (address < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NO_INSTRUCTION;
}

static bool has_padding_after(const Code *code, uint32_t index) {
    const char *text = (const char *)code->bytes;
    Text between = {text + code->instructions[index].offset,
                    text + code->instructions[index + 1].offset};
    for (text_take_line(&between); !text_is_empty(between);) {
        Text line = text_statement(text_take_line(&between)), word = text_take_name(&line);
        while (text_take(&line, ':'))
            word = text_take_name(&line);
        if (text_starts_with(word, ".") && !text_is(word, ".loc") && !text_is(word, ".set") &&
            !text_starts_with(word, ".cfi_"))
            return true;
    }
    return false;
}

static Position *measure(const Code *code) {
    Position *positions = g_new0(Position, code->count);
    for (uint32_t i = 0; i + 1 < code->count; i++) {
        unsigned length = has_padding_after(code, i) ? 0 : assembly_length(code, i);
        positions[i + 1] =
            (Position){positions[i].stretch + !length, positions[i].offset + MAX(length, 1)};
    }
    return positions;
}

static uint32_t find_by_distance(const Code *code, Labels *labels, uint32_t from, int64_t bytes) {
    uint32_t found = find_by_address(code, from, bytes);
    if (found != NO_INSTRUCTION)
        return found;
    const Position *positions = labels->positions =
        labels->positions ? labels->positions : measure(code);
    int64_t wanted = positions[from].offset + bytes;
    uint32_t low = PARTITION_POINT(i, code->count - 1, positions[i].offset < wanted);
    return positions[low].offset == wanted && positions[low].stretch == positions[from].stretch
               ? low
               : NO_INSTRUCTION;
}

static uint32_t find_target(const Code *code, Labels *labels, uint32_t index) {
    Text operand = assembly_statement(code, index);
    text_take_name(&operand);
    const char *comma = memrchr(operand.at, ',', text_length(operand));
    operand.at = comma ? comma + 1 : operand.at;
    int64_t words;
    if (text_take_integer(&operand, &words))
        return text_is_empty(operand) ? find_by_distance(code, labels, index,
                                                         ((int16_t)words + 1) * (int64_t)WORD_BYTES)
                                      : NO_INSTRUCTION;
    Text name = text_take_name(&operand);
    if (text_is_empty(name) || !text_is_empty(operand))
        return NO_INSTRUCTION;
    return g_ascii_isdigit(*name.at) ? find_numbered(labels, name, index)
                                     : find_named(labels, name);
}

/* A long branch adds `TARGET-HERE` to the program counter just before it jumps. */
static uint32_t find_long_target(const Code *code, Labels *labels, uint32_t jump) {
    for (uint32_t back = 0; back < LONG_BRANCH_LENGTH && back <= jump; back++) {
        if (back && class_at(code, jump - back)->effect != EFFECT_OTHER)
            break;
        for (Text rest = assembly_statement(code, jump - back); !text_is_empty(rest);) {
            Text name = text_take_word(&rest);
            if (text_take(&rest, '-')) {
                uint32_t here = find_named(labels, text_take_name(&rest));
                if (here != NO_INSTRUCTION && here + LONG_BRANCH_LENGTH > jump && here <= jump + 1)
                    return find_named(labels, name);
            }
        }
    }
    return NO_INSTRUCTION;
}

/* In a disassembly the distance is a number, counted from after the read of the program counter. */
static uint32_t find_listed_long_target(const Code *code, uint32_t jump) {
    int64_t distance = 0;
    for (uint32_t back = 0; back < LONG_BRANCH_LENGTH && back <= jump; back++) {
        Operands operands;
        if ((back && class_at(code, jump - back)->effect != EFFECT_OTHER) ||
            !assembly_read_operands(code, jump - back, &operands))
            break;
        AluOperation operation = operands.alu_operation;
        const Operand *added = &operands.list[operation == ALU_ADD_PC ? 0 : 2];
        if ((operation == ALU_ADD || operation == ALU_SUBTRACT || operation == ALU_ADD_PC) &&
            added->flags & OPERAND_CONSTANT)
            distance += operation == ALU_SUBTRACT ? -(int64_t)added->value : added->value;
        if ((operation == ALU_GET_PC || operation == ALU_ADD_PC) && jump - back + 1 < code->count) {
            uint32_t target = find_by_address(code, jump - back + 1, distance);
            return distance && target ? target : NO_INSTRUCTION; /* the start is a tail call */
        }
    }
    return NO_INSTRUCTION;
}

void assembly_resolve_branches(const Listing *listing, const ListedFunction *function, Code *code) {
    Labels labels = {function, .list = listing_labels(listing, function)};
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect == EFFECT_JUMP || effect == EFFECT_BRANCH)
            code->instructions[i].target = find_target(code, &labels, i);
        else if (effect == EFFECT_INDIRECT)
            code->instructions[i].target = listing->is_disassembly
                                               ? find_listed_long_target(code, i)
                                               : find_long_target(code, &labels, i);
    }
    g_clear_pointer(&labels.by_name, g_hash_table_unref);
    g_free(labels.positions);
    g_clear_pointer(&labels.sorted, g_array_unref);
}
