#include "conformance/batch.h"

#include "conformance/suite.h"
#include "input/assembly.h"

enum {
    PIECES = 20,       /* that a failing batch is cut into */
    TIME_MARGIN = 10,  /* over the time that the compiler has needed so far */
    MOST_TIMEOUTS = 64 /* after which the rest is left unchecked */
};

typedef struct Attempt {
    Batch *batch;
    Driver *driver;
    Outcome *open[BATCH_SIZE];
    unsigned count;
} Attempt;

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

static void settle_rest(Attempt *attempt, RuleId rule, const char *message) {
    for (unsigned i = 0; i < attempt->count; i++) {
        Outcome *outcome = attempt->open[i];
        if (!outcome->is_settled)
            outcome->findings = findings_add(NULL, finding_new(rule, "%s", message));
        outcome->is_settled = true;
    }
}

static GHashTable *index_by_symbol(Attempt *attempt) {
    GHashTable *by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < attempt->count; i++)
        g_hash_table_insert(by_symbol, attempt->open[i]->symbol, attempt->open[i]);
    return by_symbol;
}

static void judge_listing(Attempt *attempt, const Listing *listing) {
    const Target *target = &attempt->batch->target;
    g_autoptr(GHashTable) by_symbol = index_by_symbol(attempt);
    g_autoptr(GArray) buffer = g_array_new(FALSE, FALSE, sizeof(Instruction));
    for (unsigned i = 0; i < listing->functions->len; i++) {
        const ListedFunction *function = listing_function(listing, i);
        g_autofree char *name = text_copy(function->name);
        Outcome *outcome = name ? g_hash_table_lookup(by_symbol, name) : NULL;
        if (!outcome || outcome->is_settled)
            continue;
        Code code = assembly_read_function(listing, function, target->processor, buffer);
        code.is_kernel = outcome->probe.is_kernel;
        outcome->findings = target->suite->judge_code(target, &outcome->probe, &code);
        outcome->instructions = code.count;
        outcome->is_settled = outcome->is_judged = true;
    }
    settle_rest(attempt, RULE_UNREADABLE_CODE,
                listing->refusal ? listing->refusal : "the compiler's output lacks the probe");
}

static void judge_output(Attempt *attempt, const GString *output) {
    const Target *target = &attempt->batch->target;
    if (probe_wants_assembly(&attempt->open[0]->probe)) {
        g_autoptr(Listing) listing = listing_read(output->str, output->len);
        judge_listing(attempt, listing);
        return;
    }
    for (unsigned i = 0; i < attempt->count; i++) {
        Outcome *outcome = attempt->open[i];
        outcome->findings =
            target->suite->judge_text(target, &outcome->probe, outcome->symbol, output->str);
        outcome->is_settled = outcome->is_judged = true;
    }
}

static Outcome *outcome_named_in(GHashTable *by_symbol, const char *line) {
    g_autofree char *plain =
        g_strcanon(g_strdup(line), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);
    Outcome *outcome = NULL;
    for (char **word = words; *word && !outcome; word++)
        outcome = g_hash_table_lookup(by_symbol, *word);
    return outcome;
}

/* The clause that declines, without the place before it and the details after it. */
static char *refusal_reason(const char *line, const char *refusal) {
    const char *before = g_strrstr_len(line, refusal - line, ": "), *after = strstr(refusal, ": ");
    const char *start = before ? before + 2 : line;
    return g_strchomp(g_strndup(start, MIN(after ? (size_t)(after - start) : strlen(start), 200)));
}

/* Settles the probes that the compiler declined by name, and says whether there were any. */
static bool settle_declined(Attempt *attempt, const Process *process) {
    g_autoptr(GHashTable) by_symbol = index_by_symbol(attempt);
    g_auto(GStrv) lines = g_strsplit(process->errors->str, "\n", -1);
    bool any_declined = false;
    for (char **line = lines; *line; line++) {
        const char *refusal = strcasestr(*line, "error")
                                  ? compiler_find_refusal(attempt->driver->compiler->kind, *line)
                                  : NULL;
        Outcome *named =
            attempt->count == 1 ? attempt->open[0] : outcome_named_in(by_symbol, *line);
        if (named && refusal && !named->is_settled) {
            named->unsupported = refusal_reason(*line, refusal);
            named->is_settled = any_declined = true;
        }
    }
    return any_declined;
}

static char *describe_failure(const Process *process) {
    g_autofree char *ending = process_describe_ending(process);
    const char *said = process->errors->str + strspn(process->errors->str, " \t\r\n");
    return g_strdup_printf("the compiler %s%s%.*s", ending, *said ? ": " : "",
                           (int)MIN(strcspn(said, "\r\n"), 200), said);
}

/* A crash message goes on to quote the probe or its registers, so only its start is the cause. */
static void settle_failure(Attempt *attempt, const Process *process) {
    g_autofree char *message = describe_failure(process);
    settle_rest(attempt,
                process->ending == ENDING_TIMED_OUT ? RULE_COMPILER_TIMEOUT : RULE_COMPILER_CRASH,
                message);
    Finding *finding = attempt->open[0]->findings->pdata[0];
    finding->cause = g_strndup(message, 80);
}

static void run_range(Batch *batch, Driver *driver, Outcome *first, Outcome *end);

/* Says whether the probes that are still open should be compiled together again. */
static bool narrow_down(Attempt *attempt, const Process *process) {
    if (settle_declined(attempt, process))
        return true;
    if (attempt->count == 1) {
        settle_failure(attempt, process);
        return false;
    }
    unsigned size = (attempt->count + PIECES - 1) / PIECES;
    for (unsigned i = 0; i < attempt->count; i += size)
        run_range(attempt->batch, attempt->driver, attempt->open[i],
                  attempt->open[MIN(i + size, attempt->count) - 1] + 1);
    return false;
}

static void run_range(Batch *batch, Driver *driver, Outcome *first, Outcome *end) {
    for (bool again = true; again;) {
        Attempt attempt = {.batch = batch, .driver = driver};
        Probe probes[BATCH_SIZE];
        for (Outcome *outcome = first; outcome < end; outcome++)
            if (!outcome->is_settled) {
                probes[attempt.count] = outcome->probe;
                attempt.open[attempt.count++] = outcome;
            }
        if (!attempt.count || driver->timeouts >= MOST_TIMEOUTS) {
            settle_rest(&attempt, RULE_COMPILER_TIMEOUT, "not tried: the compiler keeps hanging");
            return;
        }
        g_auto(Process) process = compile(driver, &batch->target, probes, attempt.count);
        if (process_succeeded(&process)) {
            judge_output(&attempt, process.output);
            return;
        }
        again = narrow_down(&attempt, &process);
    }
}

Batch *batch_new(const Target *target) {
    Batch *batch = g_new0(Batch, 1);
    batch->target = *target;
    return batch;
}

void batch_free(Batch *batch) {
    for (Outcome *outcome = batch->outcomes; outcome < batch->outcomes + batch->count; outcome++) {
        g_clear_pointer(&outcome->findings, g_ptr_array_unref);
        g_free(outcome->unsupported);
        g_free(outcome->symbol);
    }
    g_free(batch);
}

Outcome *batch_add(Batch *batch, Probe probe) {
    GString *symbol = g_string_new(NULL);
    probe_append_symbol(&batch->target, &probe, symbol);
    Outcome *outcome = &batch->outcomes[batch->count++];
    *outcome = (Outcome){.probe = probe, .symbol = g_string_free(symbol, FALSE)};
    return outcome;
}

void batch_run(Batch *batch, Driver *driver) {
    run_range(batch, driver, batch->outcomes, batch->outcomes + batch->count);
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
    if (!processor || !probe_wants_assembly(example))
        return NULL;
    g_autoptr(Listing) listing = listing_read(process.output->str, process.output->len);
    const ListedFunction *kernel = listing->functions->len ? listing_function(listing, 0) : NULL;
    const Mode *mode = kernel ? listing_mode(kernel, processor->family) : NULL;
    if (mode && mode != target->mode)
        return g_strdup_printf("asked for %s mode, the compiler emits %s", target->mode->name,
                               mode->name);
    if (kernel && !text_is_empty(kernel->processor) && !text_is(kernel->processor, processor->name))
        return g_strdup_printf("asked for %s, the compiler emits %.*s", processor->name,
                               (int)text_length(kernel->processor), kernel->processor.at);
    *is_refusal = false;
    return kernel ? NULL : g_strdup("the compiler prints no assembly for an empty kernel");
}
