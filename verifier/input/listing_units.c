#include "input/listing.h"

Declaration *unit_declare(ListedUnit *unit, Text name) {
    Declaration *declaration = g_hash_table_lookup(unit->declared, &name);
    if (!declaration) {
        declaration = g_new0(Declaration, 1);
        declaration->name = name;
        g_hash_table_add(unit->declared, declaration);
    }
    return declaration;
}

static void close_function(const ListedUnit *unit, Listing *listing, ListedFunction *function,
                           uint32_t end_statement, uint32_t end_label) {
    function->statement_count = end_statement - function->first_statement;
    function->label_count = end_label - function->first_label;
    function->processor = unit->processor;
    function->metadata = unit->metadata;
    function->is_wave64 = unit->is_wave64;
    if (function->statement_count)
        g_array_append_vals(listing->functions, function, 1);
}

void unit_finish(ListedUnit *unit, Listing *listing) {
    ListedFunction function = {.first_statement = unit->first_statement,
                               .first_label = unit->first_label};
    for (uint32_t i = unit->first_label; i < listing->labels->len; i++) {
        const Label *label = &g_array_index(listing->labels, Label, i);
        const Declaration *declaration = g_hash_table_lookup(unit->declared, &label->name);
        declaration = declaration && !declaration->is_branch_target ? declaration : NULL;
        bool at_start = label->statement == function.first_statement;
        if (declaration && !at_start) {
            close_function(unit, listing, &function, label->statement, i);
            function = (ListedFunction){
                .first_statement = label->statement, .first_label = i, .may_continue = true};
        } else if (!at_start) {
            continue;
        }
        function.may_continue &= !(declaration && declaration->is_function);
        /* Of several names for one place, a kernel's wins, then a declared one. */
        if (!function.name.at || (declaration && !function.descriptor.at)) {
            function.name = label->name;
            function.descriptor = declaration ? declaration->descriptor : (Text){0};
        }
    }
    close_function(unit, listing, &function, listing->statements->len, listing->labels->len);
    g_hash_table_remove_all(unit->declared);
    *unit =
        (ListedUnit){.declared = unit->declared, listing->statements->len, listing->labels->len};
}
