/* Lets an older library read IR that calls a newer intrinsic without declaring it. The declaration
 * goes last, so no line moves. */
#include "ir/ir.h"

/* The first row from `row` on whose intrinsic a message quotes, or NULL. */
static const Declaration *quoted_in(const char *message, const Declaration *row) {
    for (; row->intrinsic; row++) {
        const char *at = strstr(message, row->intrinsic);
        if (at && at[strlen(row->intrinsic)] == '\'')
            return row;
    }
    return NULL;
}

LLVMModuleRef ir_parse(const char *name, GBytes *bytes, char **problem) {
    LLVMModuleRef module = llvm_parse(name, bytes, problem);
    const Declaration *row = module ? NULL : quoted_in(*problem, declarations);
    if (!row)
        return module;
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autoptr(GString) text = g_string_new_len(data, (gssize)size);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    while (row && g_hash_table_add(added, (gpointer)row)) {
        g_string_append_printf(text, "\n%s\n", row->text);
        g_autoptr(GBytes) longer = g_bytes_new_static(text->str, text->len);
        g_clear_pointer(problem, g_free);
        module = llvm_parse(name, longer, problem);
        row = module ? NULL : quoted_in(*problem, declarations);
    }
    return module;
}
