/* Judges hand-made code as if a compiler had made it of a probe.
 *
 * Standard input holds cases: a line "@ TARGET EDITION SYMBOL", then assembly. Each case gives one
 * line of output: its findings as RULE@ROW, or "ok". */
#include "conform/suite.h"
#include "input/assembly.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct KnownProbe {
    Target target;
    Probe probe;
} KnownProbe;

static void learn_target(GHashTable *known, const char *prefix, const Target *target) {
    g_autoptr(GArray) probes = probes_of(target, NULL);
    for (unsigned i = 0; i < probes->len; i++) {
        KnownProbe entry = {*target, g_array_index(probes, Probe, i)};
        g_autofree char *symbol = probe_symbol(target, &entry.probe);
        g_hash_table_insert(known, g_strconcat(prefix, symbol, NULL),
                            g_memdup2(&entry, sizeof entry));
    }
}

static const KnownProbe *find_probe(GHashTable *known, const char *heading) {
    g_auto(GStrv) words = g_strsplit(heading, " ", 3);
    const Processor *processor = g_strv_length(words) == 3 ? processor_named(words[0]) : NULL;
    const Edition *edition = processor ? edition_named(words[1]) : NULL;
    if (edition && edition_documents(edition, processor) &&
        !g_hash_table_contains(known, heading)) {
        g_autofree char *prefix = g_strdup_printf("%s %s ", words[0], words[1]);
        for (unsigned i = 0; i < processor->family->mode_count; i++) {
            const Mode *mode = &processor->family->modes[i];
            for (const Suite *const *suite = suites; *suite; suite++)
                learn_target(known, prefix,
                             &(Target){.processor = processor,
                                       .mode = mode,
                                       .edition = edition,
                                       .profile = profile_of(processor, mode, edition),
                                       .architecture = amdgpu_architecture(),
                                       .language = languages,
                                       .suite = *suite});
        }
    }
    return g_hash_table_lookup(known, heading);
}

static void judge_case(const KnownProbe *entry, const char *assembly) {
    g_autoptr(Listing) listing = listing_read(assembly, strlen(assembly));
    if (listing->functions->len != 1) {
        puts("refused");
        return;
    }
    g_autoptr(GArray) buffer = g_array_new(FALSE, FALSE, sizeof(Instruction));
    Code code = assembly_read_function(listing, listing_function(listing, 0),
                                       entry->target.processor, buffer);
    g_auto(Copies) copies = {0};
    assembly_follow_jumps(listing, listing_function(listing, 0), &code, &copies);
    code.is_kernel = entry->probe.is_kernel;
    g_autoptr(GPtrArray) findings =
        entry->target.suite->judge_code(&entry->target, &entry->probe, &code);
    for (unsigned i = 0; findings && i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        printf("%s%s@%s", i ? " " : "", rules[finding->rule].id,
               finding->table_row ? finding->table_row : "");
    }
    puts(findings ? "" : "ok");
}

int main(void) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *input = NULL;
    if (!g_file_get_contents("/dev/stdin", &input, NULL, NULL) || !g_str_has_prefix(input, "@ "))
        return EXIT_FAILURE;
    g_auto(GStrv) cases = g_strsplit(input + 2, "\n@ ", -1);
    for (char **text = cases; *text; text++) {
        g_autofree char *heading = g_strndup(*text, strcspn(*text, "\n"));
        const KnownProbe *entry = find_probe(known, heading);
        if (entry)
            judge_case(entry, *text + strlen(heading));
        else
            puts("no-such-probe");
    }
    return EXIT_SUCCESS;
}
