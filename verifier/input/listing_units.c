#include "input/listing_units.h"

typedef struct Declaration {
    Text name, descriptor;
    bool is_function, is_branch_target;
} Declaration;

void unit_init(ListedUnit *unit) {
    *unit = (ListedUnit){.declared = g_hash_table_new_full(text_hash, text_equal, g_free, NULL)};
}

void unit_clear(ListedUnit *unit) {
    g_hash_table_unref(unit->declared);
}

static Declaration *declare(ListedUnit *unit, Text name) {
    Declaration *declaration = g_hash_table_lookup(unit->declared, &name);
    if (!declaration) {
        declaration = g_new0(Declaration, 1);
        declaration->name = name;
        g_hash_table_add(unit->declared, declaration);
    }
    return declaration;
}

void unit_declare_function(ListedUnit *unit, Text name, Text descriptor) {
    Declaration *declaration = declare(unit, name);
    declaration->is_function = true;
    if (descriptor.at)
        declaration->descriptor = descriptor;
}

void unit_declare_symbol(ListedUnit *unit, Text name) {
    declare(unit, name);
}

void unit_declare_branch_target(ListedUnit *unit, Text name) {
    declare(unit, name)->is_branch_target = true;
}

static void close_function(Listing *listing, ListedFunction *function, uint32_t end_statement,
                           uint32_t end_label) {
    function->statement_count = end_statement - function->first_statement;
    function->label_count = end_label - function->first_label;
    if (function->statement_count)
        g_array_append_vals(listing->functions, function, 1);
}

void unit_finish(ListedUnit *unit, Listing *listing) {
    unsigned first_function = listing->functions->len;
    ListedFunction function = {.processor = unit->processor,
                               .first_statement = unit->first_statement,
                               .first_label = unit->first_label};
    for (uint32_t i = unit->first_label; i < listing->labels->len; i++) {
        const Label *label = &g_array_index(listing->labels, Label, i);
        const Declaration *declaration = g_hash_table_lookup(unit->declared, &label->name);
        declaration = declaration && !declaration->is_branch_target ? declaration : NULL;
        bool at_start = label->statement == function.first_statement;
        if (declaration && !at_start) {
            close_function(listing, &function, label->statement, i);
            function = (ListedFunction){.processor = unit->processor,
                                        .first_statement = label->statement,
                                        .first_label = i,
                                        .may_continue = true};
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
    close_function(listing, &function, listing->statements->len, listing->labels->len);
    g_hash_table_remove_all(unit->declared);
    for (unsigned i = first_function; i < listing->functions->len; i++) {
        g_array_index(listing->functions, ListedFunction, i).metadata = unit->metadata;
        g_array_index(listing->functions, ListedFunction, i).is_wave64 = unit->is_wave64;
    }
    unit->is_wave64 = false;
    unit->processor = unit->metadata = (Text){0};
    unit->first_statement = listing->statements->len;
    unit->first_label = listing->labels->len;
}
