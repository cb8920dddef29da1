/* Says which kernel arguments the conditions of a path rest on. */
#include "value/conditions.h"
#include "value/difference.h"

#include <inttypes.h>

enum { MOST_PHRASES = 3, MOST_DEPTH = 8, WORD_SIZE = 4, NO_OFFSET = -1 };
enum { FAR = 1 << 30 }; /* a bound past this only says that some sum does not wrap */

/* Of the word of the arguments that a value is. */
static int64_t offset_of(const Conditions *conditions, ValueId id) {
    const Function *function = conditions->values->function;
    const SsaValue *node = ssa_at(conditions->domain.ssa, id);
    if (node->operation != SSA_ARGUMENT && node->operation != SSA_ENTRY)
        return NO_OFFSET;
    Launch launch = function_launch(function);
    if (!launch.is_described)
        return node->operation == SSA_ARGUMENT ? (int64_t)node->number : NO_OFFSET;
    ArgumentRegisters registers = function_argument_registers(function);
    uint32_t word = node->number - registers.first_preloaded;
    if (node->operation == SSA_ENTRY)
        return word < launch.preloaded_words
                   ? (int64_t)(registers.first_preloaded_word + word) * WORD_SIZE
                   : NO_OFFSET;
    return ssa_at(conditions->domain.ssa, node->inputs[0])->number == registers.pointer
               ? (int64_t)node->number
               : NO_OFFSET;
}

/* Of the first that a value is made from. */
static int64_t offset_within(const Conditions *conditions, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(conditions->domain.ssa, id);
    int64_t offset = offset_of(conditions, id);
    for (unsigned i = 0; offset == NO_OFFSET && depth && is_computed(node) && i < 2; i++)
        offset = offset_within(conditions, node->inputs[i], depth - 1);
    return offset;
}

static void append_number(GString *text, int64_t number) {
    enum { LARGEST_DECIMAL = 0xffff };
    g_string_append_printf(text, number > LARGEST_DECIMAL ? "0x%" PRIx64 : "%" PRId64, number);
}

/* Says whether the bounds are few enough to be put in words. */
static bool append_bounds(GString *text, Numbers n) {
    bool is_signed = (int64_t)n.most - n.least < (int64_t)n.range.high - n.range.low;
    int64_t low = is_signed ? n.least : (int64_t)n.range.low;
    int64_t high = is_signed ? n.most : (int64_t)n.range.high;
    bool has_low = low > (is_signed ? -FAR : 0) && low != (int64_t)n.range.ones;
    bool has_high = high < FAR;
    if (low == high) {
        append_number(text, low);
        return true;
    }
    if (low == 1 && high == UINT32_MAX && !n.range.ones) {
        g_string_append(text, "not 0");
        return true;
    }
    uint32_t known = n.range.zeros | n.range.ones;
    if (known & 1)
        g_string_append(text, n.range.ones & 1 ? "odd" : "even");
    if (has_low)
        append_number(g_string_append(text, known & 1 ? " and at least " : "at least "), low);
    if (has_high)
        append_number(g_string_append(text, known & 1 || has_low ? " and at most " : "at most "),
                      high);
    return known & 1 || has_low || has_high;
}

/* Says whether the fact could be put in words. */
static bool append_fact(GString *text, const Conditions *conditions, const Relations *state,
                        const Relation *fact) {
    const SsaValue *other = ssa_at(conditions->domain.ssa, fact->y);
    if (offset_of(conditions, fact->x) == NO_OFFSET || other->operation != SSA_CONSTANT)
        return false;
    if (!fact->is_unequal)
        return append_bounds(text, relations_evaluate(&conditions->domain, state, fact->x));
    append_number(g_string_append(text, "not "), other->number);
    return true;
}

typedef struct Phrases {
    GString *text;
    int64_t offsets[MOST_PHRASES];
    unsigned count;
} Phrases;

static void add_phrase(Phrases *phrases, int64_t offset, const char *words) {
    for (unsigned i = 0; i < phrases->count; i++)
        if (phrases->offsets[i] == offset)
            return;
    if (offset == NO_OFFSET || phrases->count == MOST_PHRASES)
        return;
    g_string_append_printf(phrases->text, "%sthe argument at offset 0x%" PRIx64 " %s",
                           phrases->count ? ", and " : "", offset, words);
    phrases->offsets[phrases->count++] = offset;
}

char *conditions_describe(const Conditions *conditions, const Relations *state,
                          const Relations *usual) {
    Phrases phrases = {.text = g_string_new(NULL)};
    g_autoptr(GString) words = g_string_new(NULL);
    for (unsigned pass = 0; pass < 3; pass++) /* what is new, in words and then not; the rest */
        for (const Relation *fact = state->list; fact < state->list + state->count; fact++) {
            if (pass < 2 && relations_imply(&conditions->domain, usual, fact))
                continue;
            if (append_fact(g_string_assign(words, "is "), conditions, state, fact))
                add_phrase(&phrases, offset_of(conditions, fact->x), words->str);
            else if (pass == 1)
                add_phrase(&phrases,
                           MAX(offset_within(conditions, fact->x, MOST_DEPTH),
                               offset_within(conditions, fact->y, MOST_DEPTH)),
                           "has certain values");
        }
    return g_string_free(phrases.text, !phrases.count);
}
