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

int run_probes(const Options *options, FILE *out) {
    return (options->folder ? write_folder : print_module)(options, out);
}
