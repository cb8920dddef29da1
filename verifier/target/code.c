#include "target/code.h"

char *code_text(const Code *code, uint32_t index) {
    GString *text = g_string_new(NULL);
    code->reader->append_text(code, index, text);
    return g_string_free(text, FALSE);
}

bool code_is_frame_access(const Code *code, uint32_t index) {
    Operands operands;
    if (!class_at(code, index)->stack || !code->reader->read_operands(code, index, &operands))
        return false;
    /* One vector operand is the data, so a second would be an address. */
    unsigned vectors = 0;
    for (unsigned i = 0; i < operands.count; i++)
        vectors += operands.list[i].count && operands.list[i].value >= REGISTER_VECTOR;
    return vectors < 2;
}

bool code_reads_register(const Code *code, uint32_t index, int32_t number) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) && operands_read(&operands, number);
}

bool code_names_return_address(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) && operands.count &&
           operands.list[0].count &&
           operands.list[0].value == REGISTER_SCALAR + code->isa->return_address;
}

EdgeCondition code_branch_condition(const Code *code, uint32_t index) {
    Operands operands;
    if (code->isa->dialect) /* it has no register to name, and is taken where its guard holds */
        return (EdgeCondition){{.count = class_at(code, index)->effect == EFFECT_BRANCH}, true};
    return class_at(code, index)->effect == EFFECT_BRANCH &&
                   code->reader->read_operands(code, index, &operands)
               ? branch_condition(&operands)
               : (EdgeCondition){0};
}

bool code_trap_aborts(const Code *code, uint32_t index) {
    enum { TRAP_ABORT = 2 }; /* from "Trap Handler ABI" in AMDGPUUsage */
    Operands operands;
    /* A kernel that preloads its arguments may begin with one, which new firmware skips. */
    return (index || !code->is_kernel) && code->reader->read_operands(code, index, &operands) &&
           operands.count && operands.list[0].value == TRAP_ABORT;
}

int code_barrier_number(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) && operands.count &&
                   operands.list[0].flags & OPERAND_CONSTANT
               ? (int16_t)operands.list[0].value
               : 0;
}

bool code_has_source(const Code *code, int32_t number) {
    const ScalarCode *codes = &encoding_codes[code->processor->encoding->codes];
    const Shortcuts *shortcuts = code->reader->shortcuts;
    unsigned own = CODE_VECTOR - 1;
    while (own && (codes[own].kind != CODE_REGISTER || codes[own].value != number))
        own--;
    if (!own || (shortcuts && !shortcuts->may_have_source(code, own)))
        return false;
    for (uint32_t i = 0; i < code->count; i++)
        if (class_at(code, i)->only_computes && code_reads_register(code, i, number))
            return true;
    return false;
}
