/* A suite says which probes there are, writes them and judges what comes back. Driving the
 * compiler, batches, isolation, reproducers and folders of probes are the same for all suites.
 *
 * To add one, define a Suite and list it in probe.c. */
#ifndef FENCELINE_CONFORM_SUITE_H
#define FENCELINE_CONFORM_SUITE_H

#include "conform/probe.h"
#include "target/finding.h"

/* Each judge gives an array of Finding, or NULL when the probe conforms. The findings are later
 * given their target, symbol, cell and reproducer. All of this may run on any thread. */
struct Suite {
    const char *name;

    /* The execution mode changes nothing in it, so only a family's default is taken. */
    bool ignores_modes;

    /* It has probes for architectures that have no processors in the tables. */
    bool spans_architectures;

    /* Appends every Probe that it has for the target and its language, if any. Those of one
     * product and level should be neighbours, so that they share a batch. */
    void (*list)(const Target *target, GArray *probes);

    /* Optional. Names what a probe needs that a compiler may lack, or gives NULL. Neighbours with
     * one need are tried once: `write` gets the first of them and a count of 0. */
    const char *(*need_of)(const Probe *probe);

    /* Optional. Rewrites what the compiler printed as plain assembly. */
    void (*unwrap_assembly)(const Target *target, GString *output);

    /* Appends the words that make up the probe's symbol. */
    void (*append_name)(const Target *target, const Probe *probe, GString *text);

    /* The source of some probes. With none, a module that tries the target: one empty function,
     * which is a kernel if the language has those. */
    GString *(*write)(const Target *target, const Probe *probes, size_t count);

    /* For PRODUCT_ASSEMBLY: the function that bears the probe's symbol. */
    GPtrArray *(*judge_code)(const Target *target, const Probe *probe, const Code *code);

    /* For any other product: all that the compiler printed for the probe's batch. */
    GPtrArray *(*judge_text)(const Target *target, const Probe *probe, const char *symbol,
                             const char *output);
};

static inline bool probes_need_alike(const Suite *suite, const Probe *first, const Probe *second) {
    return !suite->need_of || !g_strcmp0(suite->need_of(first), suite->need_of(second));
}

#define OUTPUT_LACKS_PROBE "the compiler's output lacks the probe"

extern const Suite sequences_suite, address_spaces_suite, barriers_suite, availability_suite;

enum { SUITE_COUNT = 4 };

/* Up to a NULL. The first is the default. */
extern const Suite *const suites[SUITE_COUNT + 1];

/* NULL when there is none. Letter case does not matter. */
const Suite *suite_named(const char *name);

/* The form that a suite takes for a processor, which may be NULL. */
const Suite *suite_for(const Suite *suite, const Processor *processor);

#endif
