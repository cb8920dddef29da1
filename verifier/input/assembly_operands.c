#include "input/assembly.h"

static bool take_register(Text *text, Operand *operand) {
    Text name = text_take_name(text);
    int64_t first, last;
    if (text_is_empty(name) || !strchr("svaSVA", *name.at))
        return false;
    char file = g_ascii_tolower(*name.at++);
    if (text_take_integer(&name, &first))
        last = first;
    else if (!text_is_empty(name) || !text_take(text, '[') || !text_take_integer(text, &first))
        return false;
    else if (!text_take(text, ':') || !text_take_integer(text, &last))
        last = first;
    int base = file == 's' ? REGISTER_SCALAR : file == 'v' ? REGISTER_VECTOR : REGISTER_ACCUMULATOR;
    *operand = (Operand){.value = (int32_t)(base + first), .count = last - first + 1};
    return true;
}

bool assembly_read_operands(const Code *code, uint32_t index, Operands *operands) {
    Text text = assembly_statement(code, index);
    text_take_name(&text);
    *operands = (Operands){0};
    while (!text_is_empty(text) && operands->count < MAX_OPERANDS) {
        Operand *operand = &operands->list[operands->count];
        int64_t value;
        if (text_take_integer(&text, &value)) {
            *operand = (Operand){.value = (int32_t)value, .flags = OPERAND_CONSTANT};
            operands->count++;
        } else if (take_register(&text, operand)) {
            operands->count++;
        }
        const char *comma = memchr(text.at, ',', text_length(text));
        text.at = comma ? comma + 1 : text.end;
    }
    return true;
}
