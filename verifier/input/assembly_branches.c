/* Gives each branch in a function of assembly the index of its target, and tells input/jumps/ what
 * labels and distances come to. */
#include "base/lookup.h"
#include "input/assembly.h"
#include "input/assembly_values.h"

/* Stands in for a length that is not known. It is odd, so a distance that ignores it fits nothing.
 */
enum { UNKNOWN_LENGTH = 61 };

typedef struct Labels {
    JumpReader reader; /* first, so that it stands for the whole */
    const Code *code;
    const ListedFunction *function;
    const Label *list;
    GHashTable *by_name;        /* made when the first branch needs it */
    GArray *sorted;             /* the same, for numbered labels: by name, and then by place */
    struct Position *positions; /* of each instruction; made when a distance needs them */
    uint32_t user;              /* the instruction whose operand is being read */
    unsigned shift;             /* added to each label in it */
    bool is_foreign;            /* it names a symbol of another function */
} Labels;

static void labels_clear(Labels *labels) {
    g_clear_pointer(&labels->by_name, g_hash_table_unref);
    g_free(labels->positions);
    g_clear_pointer(&labels->sorted, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Labels, labels_clear)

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

/* llvm-objdump gives each instruction's address and words in a comment: "// 000000001A04:
 * BF810000". This is the number at a place in that list, or UINT64_MAX. */
static uint64_t listed_number(const Code *code, uint32_t index, unsigned place) {
    Text rest = {assembly_statement(code, index).end, (const char *)code->bytes + code->size};
    uint64_t number = 0;
    text_skip_blanks(&rest);
    if (!text_starts_with(rest, "//"))
        return UINT64_MAX;
    rest.at += 2;
    do {
        text_skip_blanks(&rest);
        if (!text_take_hexadecimal(&rest, &number) || (place && !text_take(&rest, ':')))
            return UINT64_MAX;
    } while (place--);
    return number;
}

static uint64_t listed_address(const Code *code, uint32_t index) {
    return listed_number(code, index, 0);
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

static const Position *positions_of(Labels *labels) {
    const Code *code = labels->code;
    if (labels->positions)
        return labels->positions;
    Position *positions = labels->positions = g_new0(Position, code->count);
    for (uint32_t i = 0; i + 1 < code->count; i++) {
        uint64_t address = listed_address(code, i), next = listed_address(code, i + 1);
        unsigned length = address < next && next - address < UNKNOWN_LENGTH ? next - address
                          : has_padding_after(code, i)                      ? 0
                                                       : assembly_length(code, i);
        positions[i + 1] = (Position){positions[i].stretch + !length,
                                      positions[i].offset + (length ? length : UNKNOWN_LENGTH)};
    }
    return positions;
}

static uint32_t find_by_position(Labels *labels, uint32_t from, int64_t bytes) {
    const Position *positions = positions_of(labels);
    int64_t wanted = positions[from].offset + bytes;
    uint32_t low = PARTITION_POINT(i, labels->code->count - 1, positions[i].offset < wanted);
    return positions[low].offset == wanted ? low : NO_INSTRUCTION;
}

static uint32_t find_by_distance(Labels *labels, uint32_t from, int64_t bytes) {
    uint32_t found = find_by_address(labels->code, from, bytes);
    if (found != NO_INSTRUCTION)
        return found;
    found = find_by_position(labels, from, bytes);
    return found != NO_INSTRUCTION &&
                   labels->positions[found].stretch == labels->positions[from].stretch
               ? found
               : NO_INSTRUCTION;
}

static uint32_t find_label(Labels *labels, Text name, uint32_t from) {
    if (!g_ascii_isdigit(*name.at))
        return find_named(labels, name);
    return name.end[-1] == 'f' || name.end[-1] == 'b' ? find_numbered(labels, name, from)
                                                      : NO_INSTRUCTION;
}

static uint32_t find_by_words(Labels *labels, uint32_t index, int16_t words) {
    return find_by_distance(labels, index, (words + 1) * (int64_t)WORD_BYTES);
}

static Text target_operand(const Code *code, uint32_t index) {
    Text operand = assembly_statement(code, index);
    text_take_name(&operand);
    const char *comma = memrchr(operand.at, ',', text_length(operand));
    return (Text){comma ? comma + 1 : operand.at, operand.end};
}

static uint32_t find_target(Labels *labels, uint32_t index) {
    Text operand = target_operand(labels->code, index);
    int64_t words;
    if (text_take_integer(&operand, &words))
        return text_is_empty(operand) ? find_by_words(labels, index, (int16_t)words)
                                      : NO_INSTRUCTION;
    Text name = text_take_name(&operand);
    if (text_is_empty(name) || !text_is_empty(operand))
        return NO_INSTRUCTION;
    /* Of two labels at one address, a disassembler may print one and branch to the other. */
    uint32_t target = find_label(labels, name, index);
    uint64_t word = target == NO_INSTRUCTION ? listed_number(labels->code, index, 1) : UINT64_MAX;
    return word == UINT64_MAX ? target : find_by_words(labels, index, (int16_t)word);
}

void assembly_resolve_branches(const Listing *listing, const ListedFunction *function, Code *code) {
    g_auto(Labels) labels = {.code = code, function, listing_labels(listing, function)};
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect == EFFECT_JUMP || effect == EFFECT_BRANCH)
            code->instructions[i].target = find_target(&labels, i);
        else if (effect == EFFECT_INDIRECT || effect == EFFECT_CALL)
            code->instructions[i].target = NO_INSTRUCTION;
    }
}

static uint32_t locate(JumpReader *reader, const Known *address) {
    Labels *labels = (Labels *)reader;
    const Code *code = labels->code;
    int32_t bytes = (int32_t)address->number;
    if (address->origin == code->count || !bytes)
        return address->origin < code->count ? address->origin : ELSEWHERE;
    if (address->is_by_label)
        return find_by_position(labels, address->origin, bytes);
    uint64_t origin = listed_address(code, address->origin), wanted = origin + bytes;
    bool is_outside = origin != UINT64_MAX && (wanted < listed_address(code, 0) ||
                                               wanted > listed_address(code, code->count - 1));
    return is_outside ? ELSEWHERE : find_by_distance(labels, address->origin, bytes);
}

/* A distance that cannot be measured may still lead into the function. */
static Known callee(JumpReader *reader, uint32_t index) {
    Labels *labels = (Labels *)reader;
    uint32_t target = find_target(labels, index);
    if (target != NO_INSTRUCTION && target != index)
        return (Known){KNOWN_ADDRESS, .origin = target, .literal = NO_INSTRUCTION, .since = index};
    Text operand = target_operand(labels->code, index);
    int64_t words;
    bool is_unmeasured =
        text_take_integer(&operand, &words) && listed_address(labels->code, index) == UINT64_MAX;
    return (Known){.kind = is_unmeasured ? KNOWN_NOTHING : KNOWN_ELSEWHERE};
}

/* A label may name a relocation, as in f@rel32@lo. With one, a function's start is a callee. */
static bool take_label(void *context, Text *text, int64_t *value) {
    Labels *labels = context;
    Text rest = *text, name = text_take_name(&rest);
    if (text_is_empty(name))
        return false;
    uint32_t index = text_is(name, ".") ? labels->user : find_label(labels, name, labels->user);
    bool is_relocated = false;
    while (text_take(&rest, '@')) {
        text_take_name(&rest);
        is_relocated = true;
    }
    labels->is_foreign |= is_relocated && (!index || index == NO_INSTRUCTION);
    if (index == NO_INSTRUCTION || labels->is_foreign)
        return false;
    *value = (int64_t)positions_of(labels)[index].offset + labels->shift;
    *text = rest;
    return true;
}

static bool evaluate(Labels *labels, Text token, unsigned shift, int64_t *value) {
    labels->shift = shift;
    return take_label_expression(labels->code->symbols, &token, take_label, labels, value) &&
           text_is_empty(token);
}

/* A difference of labels stays the same wherever the code lies. A lone label moves with the code,
 * and the assembler counts it from the literal that holds it, unless something is subtracted. */
static Known symbol(JumpReader *reader, uint32_t index, unsigned operand) {
    Labels *labels = (Labels *)reader;
    Text rest = assembly_statement(labels->code, index), token = text_take_name(&rest);
    for (unsigned i = 0; i <= operand; i++)
        if (!next_token(&rest, &token))
            return (Known){0};
    if (take_prefix(&token, "lit(") || take_prefix(&token, "lit64("))
        token.end -= !text_is_empty(token);
    labels->user = index;
    labels->is_foreign = false;
    int64_t value, moved;
    if (!evaluate(labels, token, 0, &value) || !evaluate(labels, token, WORD_BYTES, &moved))
        return (Known){.kind = labels->is_foreign ? KNOWN_ELSEWHERE : KNOWN_NOTHING};
    Known number = {KNOWN_NUMBER, true, (uint32_t)value, .since = index};
    if (moved == value)
        return number;
    number.number -= positions_of(labels)[index].offset +
                     encoding_opcodes[labels->code->instructions[index].opcode].bytes;
    bool is_relative =
        text_find(token, "@rel") || !(text_find(token, "@") || text_find(token, "-"));
    return is_relative && (uint64_t)moved - value == WORD_BYTES ? number : (Known){0};
}

void assembly_follow_jumps(const Listing *listing, const ListedFunction *function, Code *code,
                           Copies *copies) {
    g_autofree uint32_t *uses = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->count; i++)
        if (uses_program_counter(&code->instructions[i])) {
            uses = uses ? uses : g_new(uint32_t, code->count - i);
            uses[count++] = i;
        }
    g_auto(Labels) labels = {{locate, callee, symbol, NULL},
                             code,
                             .function = function,
                             listing_labels(listing, function)};
    if (count)
        follow_jumps(code, (Events){uses, uses + count}, &labels.reader, copies);
}

bool assembly_may_start_kernel(const Code *code) {
    enum { KERNEL_ALIGNMENT = 256 };
    uint64_t address = listed_address(code, 0);
    return address == UINT64_MAX || address % KERNEL_ALIGNMENT == 0;
}
