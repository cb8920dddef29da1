#include "input/assembly.h"

#include <fnmatch.h>

void assembly_look_up_mnemonic(const Processor *processor, Text mnemonic,
                               Instruction *instruction) {
    static _Thread_local GHashTable *known;
    const Isa *isa = processor->isa;
    g_autofree char *name = g_ascii_strdown(mnemonic.at, (gssize)text_length(mnemonic));
    char *key = g_strconcat(isa->name, " ", name, NULL);
    if (!known)
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned class_id = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    for (unsigned i = 0; !class_id && i < isa->pattern_count; i++)
        if (!fnmatch(isa->patterns[i].pattern, name, 0))
            class_id = isa->patterns[i].class_id;
    g_hash_table_insert(known, key, GUINT_TO_POINTER(class_id));
    instruction->class_id = class_id;
}
