#include "cli/options.h"
#include "cli/targets.h"
#include "conform/folder.h"
#include "conform/suite.h"

static int print_module(const Options *options, FILE *out) {
    if (options->targets->len + __builtin_popcount(options->architectures) != 1)
        refuse("probes needs one --target, such as --target %s", processors->name);
    g_autoptr(GArray) targets = targets_chosen(options, NULL);
    g_autoptr(GArray) chosen = NULL;
    const Target *target = NULL;
    for (unsigned i = 0; i < targets->len && (!chosen || !chosen->len); i++) {
        g_clear_pointer(&chosen, g_array_unref);
        target = &g_array_index(targets, Target, i);
        chosen = probes_of(target, options->probe);
    }
    if (!chosen || !chosen->len)
        refuse("%s", why_no_probes(options, NULL));
    g_autoptr(GString) module =
        target->suite->write(target, (Probe *)(void *)chosen->data, chosen->len);
    fputs(module->str, out);
    return 0;
}

static int write_folder(const Options *options, FILE *out) {
    /* Most back ends take LLVM IR alone, and would leave files in other languages unchecked. */
    Options own = *options;
    if (!own.language && (!own.suite || suite_named(own.suite) == &sequences_suite))
        own.language = languages->name;
    g_autoptr(GArray) targets = targets_chosen(&own, NULL);
    char *problem = NULL;
    unsigned count = folder_write(options->folder, targets, options->probe, &problem);
    if (problem)
        refuse("%s", problem);
    if (!count)
        refuse("%s", why_no_probes(&own, NULL));
    fprintf(out,
            "%u probes. Run one of the folder's compile-*.sh, then: fenceline conform --from DIR\n",
            count);
    return 0;
}

static int run(const Options *options, FILE *out) {
    return (options->folder ? write_folder : print_module)(options, out);
}

const Command probes_command = {
    "probes",
    "usage: fenceline probes --target T [OPTION...] [-o FILE]\n"
    "       fenceline probes --out DIR [--target T[,T]] [OPTION...]\n"
    "\n"
    "The first form prints probes as one file, for the first mode and language in which any "
    "match.\n"
    "A finding of conform gives the command line that prints and compiles its probe.\n"
    "\n"
    "The second writes them into a new folder, with a manifest and scripts that compile them, for "
    "a\n"
    "compiler that fenceline cannot drive. 'fenceline conform --from DIR' judges the outputs.\n"
    "\n"
    "  --suite NAME      as for conform; by default sequences\n"
    "  --language L[,L]  such as opencl-2.0; a folder has by default llvm-ir for the sequences,\n"
    "                    and all languages for any other suite\n"
    "  --probe PATTERN   only the probes whose symbols match\n"
    "  --mode M          only this execution mode\n"
    "  --edition E       the edition of the manual; by default the newest\n",
    false, run};
