/* Holds the decoder's shortcuts to its full reading of operands, on random instructions of every
 * encoding. Prints each difference, and then how many registers it tried. */
#include "input/machine/machine.h"

#include <stdio.h>

enum { WORDS = 1 << 17 };

static unsigned long tried;

static void differ(const Code *code, uint32_t index, const char *how) {
    g_autofree char *text = code_text(code, index);
    printf("%s: %s: %s\n", code->processor->name, text, how);
}

static void try_register(const Code *code, uint32_t index, unsigned number, unsigned use) {
    static RegisterFilter filter;
    bool is_clear;
    register_filter_set(&filter, number, 1, use, true);
    if (code->reader->shortcuts->skip_clear(code, index, index + 1, &filter, &is_clear) != index ||
        is_clear)
        differ(code, index, "a register is passed over");
    register_filter_set(&filter, number, 1, use, false);
    tried++;
}

static void try_instruction(const Code *code, uint32_t index) {
    Operands all, results;
    if (!code->reader->read_operands(code, index, &all))
        return;
    code->reader->shortcuts->read_results(code, index, &results);
    for (const Operand *operand = all.list; operand < all.list + all.count; operand++) {
        for (unsigned use = OPERAND_READ; use <= OPERAND_WRITTEN; use++)
            for (unsigned part = 0; operand->flags & use && part < operand->count; part++)
                try_register(code, index, operand->value + part, use);
        bool is_listed = !operand->count || !(operand->flags & OPERAND_WRITTEN);
        for (const Operand *result = results.list; result < results.list + results.count; result++)
            is_listed |= result->value == operand->value && result->count == operand->count &&
                         result->flags == operand->flags;
        if (!is_listed)
            differ(code, index, "a result is left out");
    }
}

int main(void) {
    static uint32_t words[WORDS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Decoder) decoder = {0};
    for (const Processor *processor = processors; processor < processors + processors_count;
         processor++) {
        if (!processor->encoding)
            continue;
        /* Many formats ask for bits that are clear, so every other word has few set. */
        for (unsigned i = 0; i < WORDS; i++)
            words[i] =
                g_rand_int(random) & (g_rand_boolean(random) ? UINT32_MAX : g_rand_int(random));
        Code code = {.processor = processor,
                     .wave64 = encoding_uses_wave64(processor->encoding, g_rand_boolean(random)),
                     .bytes = (const uint8_t *)words,
                     .size = sizeof words};
        machine_decode(&decoder, &code);
        for (uint32_t index = 0; index < code.count; index++)
            try_instruction(&code, index);
    }
    printf("%lu registers\n", tried);
    return 0;
}
