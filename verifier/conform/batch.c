#include "conform/batch.h"

#include "conform/suite.h"
#include "input/listing.h"

#include <signal.h>

enum {
    PIECES = 20,       /* that a failing batch is cut into */
    TIME_MARGIN = 10,  /* over the time that the compiler has needed so far */
    MOST_TIMEOUTS = 64 /* after which the rest is left unchecked */
};

/* With a count of 0, `probes` still gives the product and the level. */
static Process compile(Driver *driver, const Target *target, const Probe *probes, unsigned count) {
    g_autoptr(GString) module = target->suite->write(target, probes, count);
    double expected = driver->compiler->start_seconds +
                      (double)count * driver->microseconds_per_probe / G_USEC_PER_SEC;
    Process process = compiler_run(driver->compiler, target, probes, module,
                                   driver->time_limit + TIME_MARGIN * expected);
    if (process_succeeded(&process) && count >= PIECES)
        driver->microseconds_per_probe = (unsigned)(process.seconds * G_USEC_PER_SEC / count);
    if (process_succeeded(&process) && target->suite->unwrap_assembly &&
        probe_wants_assembly(probes))
        target->suite->unwrap_assembly(target, process.output);
    driver->timeouts += process.ending == ENDING_TIMED_OUT;
    return process;
}

static char *describe_failure(const Process *process) {
    g_autofree char *ending = process_describe_ending(process);
    g_autofree char *said = process_first_error(process);
    return g_strdup_printf("the compiler %s%s%.200s", ending, *said ? ": " : "", said);
}

/* No language asks for these, and older compilers abort on them instead of declining. */
static bool is_private_atomic(const Target *target, const Cell *cell) {
    const Sequence *sequence = cell && target->profile ? sequence_of(target->profile, cell) : NULL;
    return sequence && cell->ordering != ORDERING_NONE && sequence->memories == MEMORY_PRIVATE;
}

/* LLVM aborts on a fatal error that it has explained. Any other signal is a crash, whatever it
 * said. */
static bool may_have_declined(const Process *process) {
    return process->ending == ENDING_EXITED ||
           (process->ending == ENDING_SIGNALLED && process->code == SIGABRT);
}

/* A crash message goes on to quote the probe or its registers, so only its start is the cause. */
static void settle_failure(const Attempt *attempt, const Process *process) {
    ProbeOutcome *outcome = attempt->open[0];
    if (may_have_declined(process) && is_private_atomic(attempt->target, outcome->probe.cell)) {
        outcome->unsupported = g_strdup("it cannot compile this atomic on private memory");
        outcome->is_settled = true;
        return;
    }
    g_autofree char *message = describe_failure(process), *cause = g_strndup(message, 80);
    attempt_settle_rest(
        attempt, process->ending == ENDING_TIMED_OUT ? RULE_COMPILER_TIMEOUT : RULE_COMPILER_CRASH,
        message, cause);
}

/* The product, or NULL when the compiler failed. */
static const GString *product_of(const Attempt *attempt, const Process *process) {
    if (!probe_wants_messages(attempt->probes))
        return process_succeeded(process) ? process->output : NULL;
    /* A wrapper may print them on either stream. */
    const GString *messages =
        g_string_append(g_string_append_c(process->errors, '\n'), process->output->str);
    g_autofree char *stray = attempt_stray_error(attempt, messages->str);
    bool has_errors = strstr(messages->str, "error:");
    return process->ending == ENDING_EXITED && !stray &&
                   (process->code == 0 || (process->code == 1 && has_errors))
               ? messages
               : NULL;
}

static void run_range(Driver *driver, const Target *target, ProbeOutcome *first, ProbeOutcome *end);

/* Says whether the probes that are still open should be compiled together again. */
static bool narrow_down(Driver *driver, const Attempt *attempt, const Process *process) {
    if (!probe_wants_messages(attempt->probes) && may_have_declined(process) &&
        attempt_settle_declined(attempt, driver->compiler->kind, process->errors->str,
                                attempt->count == 1))
        return true;
    if (attempt->count == 1) {
        settle_failure(attempt, process);
        return false;
    }
    unsigned size = (attempt->count + PIECES - 1) / PIECES;
    for (unsigned i = 0; i < attempt->count; i += size)
        run_range(driver, attempt->target, attempt->open[i],
                  attempt->open[MIN(i + size, attempt->count) - 1] + 1);
    return false;
}

static void run_range(Driver *driver, const Target *target, ProbeOutcome *first,
                      ProbeOutcome *end) {
    for (bool again = true; again;) {
        g_auto(Attempt) attempt = {0};
        attempt_start(&attempt, target, first, end);
        if (!attempt.count || driver->timeouts >= MOST_TIMEOUTS) {
            attempt_settle_rest(&attempt, RULE_COMPILER_TIMEOUT,
                                "not tried: the compiler keeps hanging", NULL);
            return;
        }
        g_auto(Process) process = compile(driver, target, attempt.probes, attempt.count);
        const GString *product = product_of(&attempt, &process);
        if (product)
            attempt_judge_text(&attempt, product->str, product->len);
        again = !product && narrow_down(driver, &attempt, &process);
    }
}

Batch *batch_new(const Target *target) {
    Batch *batch = g_new0(Batch, 1);
    batch->target = *target;
    return batch;
}

void batch_free(Batch *batch) {
    for (ProbeOutcome *outcome = batch->outcomes; outcome < batch->outcomes + batch->count;
         outcome++) {
        g_clear_pointer(&outcome->findings, g_ptr_array_unref);
        g_free(outcome->unsupported);
        g_free(outcome->symbol);
    }
    g_free(batch->output);
    g_free(batch);
}

ProbeOutcome *batch_add(Batch *batch, Probe probe) {
    ProbeOutcome *outcome = &batch->outcomes[batch->count++];
    *outcome = (ProbeOutcome){.probe = probe, .symbol = probe_symbol(&batch->target, &probe)};
    return outcome;
}

void batch_run(Batch *batch, Driver *driver) {
    run_range(driver, &batch->target, batch->outcomes, batch->outcomes + batch->count);
}

char *driver_try_target(Driver *driver, const Target *target, const Probe *example,
                        bool *is_refusal) {
    const Processor *processor = target->processor;
    *is_refusal = true;
    if (processor && !compiler_has(driver->compiler, processor))
        return g_strdup_printf("the compiler does not list %s", processor->name);
    g_auto(Process) process = compile(driver, target, example, 0);
    if (!process_succeeded(&process)) {
        *is_refusal = compiler_find_refusal(driver->compiler->kind, process.errors->str) != NULL;
        return describe_failure(&process);
    }
    if (!processor || dialect_of(processor) || !probe_wants_assembly(example))
        return NULL;
    g_autoptr(Listing) listing = listing_read(process.output->str, process.output->len);
    const ListedFunction *kernel = listing->functions->len ? listing_function(listing, 0) : NULL;
    const Mode *mode = kernel ? listing_mode(kernel, processor->family) : NULL;
    if (mode && mode != target->mode)
        return g_strdup_printf("asked for %s mode, the compiler emits %s", target->mode->name,
                               mode->name);
    if (kernel && !mode && target->mode->feature && !driver->compiler->kind->feature)
        return g_strdup_printf("the compiler cannot be asked for %s mode", target->mode->name);
    if (kernel && !text_is_empty(kernel->processor) && !text_is(kernel->processor, processor->name))
        return g_strdup_printf("asked for %s, the compiler emits %.*s", processor->name,
                               (int)text_length(kernel->processor), kernel->processor.at);
    *is_refusal = false;
    return kernel ? NULL : g_strdup("the compiler prints no assembly for an empty kernel");
}
