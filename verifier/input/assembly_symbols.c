#include "input/assembly_values.h"

#include "base/lookup.h"
#include "input/code_limits.h"

enum { LOOSEST = 1, TIGHTEST = 3 };

typedef struct Definition {
    Text name, expression;
} Definition;

typedef struct Setting {
    const char *place;
    int64_t value;
    bool is_constant;
} Setting;

struct Symbols {
    GArray *definitions;
    /* From a name to its Settings in order. Compilers define many symbols that no instruction uses,
     * so it is made on the first use. */
    GHashTable *settings;
};

typedef struct Parser {
    Symbols *symbols;
    GHashTable *settings; /* NULL until a name is met */
    Text text;
    unsigned depth;
    TakeLabel *take_label; /* may be NULL */
    void *context;
} Parser;

static bool take_operation(Parser *parser, unsigned level, int64_t *value);

Symbols *symbols_new(void) {
    Symbols *symbols = g_new0(Symbols, 1);
    symbols->definitions = g_array_new(FALSE, FALSE, sizeof(Definition));
    return symbols;
}

void symbols_free(Symbols *symbols) {
    g_clear_pointer(&symbols->settings, g_hash_table_unref);
    g_array_unref(symbols->definitions);
    g_free(symbols);
}

void symbols_define(Symbols *symbols, Text name, Text expression) {
    Definition definition = {name, expression};
    g_array_append_val(symbols->definitions, definition);
}

static GHashTable *evaluate_definitions(Symbols *symbols) {
    GHashTable *settings =
        g_hash_table_new_full(text_hash, text_equal, NULL, (GDestroyNotify)g_array_unref);
    FOR_EACH(Definition, definition, symbols->definitions) {
        Parser parser = {symbols, settings, .text = text_statement(definition->expression)};
        Setting setting = {definition->expression.end, 0, false};
        setting.is_constant =
            take_operation(&parser, LOOSEST, &setting.value) && text_is_empty(parser.text);
        GArray *list = g_hash_table_lookup(settings, &definition->name);
        if (!list) {
            list = g_array_new(FALSE, FALSE, sizeof(Setting));
            g_hash_table_insert(settings, &definition->name, list);
        }
        g_array_append_val(list, setting);
    }
    return settings;
}

static bool take_symbol(Parser *parser, int64_t *value) {
    Symbols *symbols = parser->symbols;
    Text name = text_take_name(&parser->text);
    if (!parser->settings) {
        if (g_once_init_enter(&symbols->settings))
            g_once_init_leave(&symbols->settings, evaluate_definitions(symbols));
        parser->settings = symbols->settings;
    }
    const GArray *list = g_hash_table_lookup(parser->settings, &name);
    unsigned above =
        PARTITION_POINT(i, list ? list->len : 0, g_array_index(list, Setting, i).place < name.at);
    if (!above)
        return false;
    *value = g_array_index(list, Setting, above - 1).value;
    return g_array_index(list, Setting, above - 1).is_constant;
}

static bool take_primary(Parser *parser, int64_t *value) {
    Text *text = &parser->text;
    if (!text_take(text, '('))
        return (parser->take_label && parser->take_label(parser->context, text, value)) ||
               text_take_integer(text, value) || take_symbol(parser, value);
    if (++parser->depth > MOST_NESTING || !take_operation(parser, LOOSEST, value))
        return false;
    parser->depth--;
    return text_take(text, ')');
}

/* Any run of prefixes comes to sign * x + offset, since ~x is -x - 1. */
static bool take_operand(Parser *parser, int64_t *value) {
    Text *text = &parser->text;
    uint64_t sign = 1, offset = 0;
    for (text_skip_blanks(text); !text_is_empty(*text); text->at++, text_skip_blanks(text)) {
        if (*text->at != '+' && *text->at != '-' && *text->at != '~')
            break;
        offset -= *text->at == '~' ? sign : 0;
        sign = *text->at == '+' ? sign : -sign;
    }
    if (!take_primary(parser, value))
        return false;
    *value = (int64_t)(sign * *value + offset);
    return true;
}

/* As in GNU as, the bitwise operators bind more tightly than a sum. Gives 0 for no operator. */
static unsigned level_of(Text text) {
    if (text_is_empty(text))
        return 0;
    bool is_doubled = text_length(text) > 1 && text.at[1] == *text.at;
    return is_one_of(*text.at, "+-")                           ? LOOSEST
           : is_one_of(*text.at, "&|^") && !is_doubled         ? LOOSEST + 1
           : is_one_of(*text.at, is_doubled ? "<>*/%" : "*/%") ? TIGHTEST
                                                               : 0;
}

static bool apply(char sign, int64_t *value, int64_t right) {
    uint64_t a = *value, b = right;
    if (((sign == '/' || sign == '%') && (!right || (right == -1 && *value == INT64_MIN))) ||
        ((sign == '<' || sign == '>') && b >= 64))
        return false;
    *value = (int64_t)(sign == '+'   ? a + b
                       : sign == '-' ? a - b
                       : sign == '*' ? a * b
                       : sign == '/' ? (uint64_t)(*value / right)
                       : sign == '%' ? (uint64_t)(*value % right)
                       : sign == '&' ? a & b
                       : sign == '|' ? a | b
                       : sign == '^' ? a ^ b
                       : sign == '<' ? a << b
                                     : a >> b);
    return true;
}

static bool take_operation(Parser *parser, unsigned level, int64_t *value) {
    if (!take_operand(parser, value))
        return false;
    for (;;) {
        text_skip_blanks(&parser->text);
        unsigned found = level_of(parser->text);
        if (found < level)
            return true;
        char sign = *parser->text.at;
        parser->text.at += sign == '<' || sign == '>' ? 2 : 1;
        int64_t right;
        if (!take_operation(parser, found + 1, &right) || !apply(sign, value, right))
            return false;
    }
}

bool take_expression(Symbols *symbols, Text *text, int64_t *value) {
    return take_label_expression(symbols, text, NULL, NULL, value);
}

bool take_label_expression(Symbols *symbols, Text *text, TakeLabel *take_label, void *context,
                           int64_t *value) {
    Parser parser = {symbols, NULL, *text, 0, take_label, context};
    int64_t result;
    if (!take_operation(&parser, LOOSEST, &result))
        return false;
    *text = parser.text;
    *value = result;
    return true;
}
