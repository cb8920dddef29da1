#include "target/spelling.h"

char *spell_waits(const Isa *isa, const uint8_t *counts) {
    GString *text = g_string_new(NULL);
    bool follows_named = false;
    for (unsigned i = 0; i < isa->counter_count; i++) {
        const Counter *counter = &isa->counters[i];
        if (counts[i] == NO_WAIT)
            continue;
        unsigned from = follows_named ? counter->named_at : 0;
        g_string_append(text, text->len && !from ? "\n" : "");
        if (counter->count_at)
            g_string_append_printf(text, counter->is_hexadecimal ? "%.*s%x" : "%.*s%u",
                                   (int)(counter->count_at - from), counter->wait + from,
                                   counts[i]);
        g_string_append(text, counter->wait + (counter->count_at ? counter->count_at + 1 : 0));
        follows_named = counter->named_at;
    }
    return g_string_free(text, FALSE);
}

char *spell_register(unsigned number) {
    static const char *const state[] = {"vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "scc"};
    if (number >= REGISTER_ACCUMULATOR)
        return g_strdup_printf("a%u", number - REGISTER_ACCUMULATOR);
    if (number >= REGISTER_VECTOR)
        return g_strdup_printf("v%u", number - REGISTER_VECTOR);
    if (number >= REGISTER_VCC)
        return g_strdup(number < REGISTER_SPECIAL ? state[number - REGISTER_VCC]
                                                  : "a special register");
    return g_strdup_printf("s%u", number - REGISTER_SCALAR);
}
