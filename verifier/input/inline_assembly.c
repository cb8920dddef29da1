/* Wraps the text in a function, and gives it to the reader of whole files. */
#include "target/inline_assembly.h"

#include "input/assembly.h"
#include "input/virtual/unit.h"

bool inline_assembly_read(const Processor *processor, const char *text,
                          void (*visit)(const Code *code, void *context), void *context) {
    if (dialect_of(processor)) {
        g_autofree char *file =
            g_strdup_printf(".version 99.9\n.target %s\n.func f() {\n%s\n}", processor->name, text);
        g_autoptr(Unit) unit = unit_read(file, strlen(file));
        if (unit->refusal || unit->functions->len != 1)
            return false;
        Code code = unit_code(unit, 0);
        code.count--; /* the return that the closing brace makes */
        visit(&code, context);
        return true;
    }
    g_autofree char *file = g_strconcat(".text\nf:\n", text, "\n", NULL);
    g_autoptr(Listing) listing = listing_read(file, strlen(file));
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(Instruction));
    if (!processor && listing->statements->len) {
        Text first = listing_text_from(listing, 0);
        processor = processor_with_mnemonic(text_take_name(&first));
    }
    for (unsigned i = 0; processor && i < listing->functions->len; i++) {
        Code code =
            assembly_read_function(listing, listing_function(listing, i), processor, records);
        visit(&code, context);
    }
    return !listing->refusal && (processor || !listing->statements->len);
}
