#include "cli/commands.h"
#include "cli/targets.h"
#include "conformance/suite.h"

static int run(const Options *options, FILE *out) {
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
        refuse_no_probes(options, NULL);
    g_autoptr(GString) module =
        target->suite->write(target, (Probe *)(void *)chosen->data, chosen->len);
    fputs(module->str, out);
    return 0;
}

const Command probes_command = {
    "probes", "ELMPSTo",
    "usage: fenceline probes --target T [--probe PATTERN] [--mode M] [--edition E] [-o FILE]\n"
    "\n"
    "Prints probes as one LLVM IR module, for the first mode in which any match.\n"
    "A finding of conform gives the command line that prints and compiles its probe.\n",
    false, run};
