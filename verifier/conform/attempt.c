#include "conform/batch.h"

#include "conform/suite.h"
#include "input/assembly.h"
#include "input/virtual/unit.h"

void attempt_start(Attempt *attempt, const Target *target, ProbeOutcome *first, ProbeOutcome *end) {
    attempt->target = target;
    attempt->count = 0;
    attempt->by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (ProbeOutcome *outcome = first; outcome < end; outcome++)
        if (!outcome->is_settled) {
            g_hash_table_insert(attempt->by_symbol, outcome->symbol, outcome);
            attempt->probes[attempt->count] = outcome->probe;
            attempt->open[attempt->count++] = outcome;
        }
}

void attempt_clear(Attempt *attempt) {
    g_clear_pointer(&attempt->by_symbol, g_hash_table_unref);
}

/* The outcome whose symbol is a word of the line, or NULL. */
static ProbeOutcome *attempt_named_in(const Attempt *attempt, const char *line) {
    g_autofree char *plain =
        g_strcanon(g_strdup(line), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);
    ProbeOutcome *outcome = NULL;
    for (char **word = words; *word && !outcome; word++)
        outcome = g_hash_table_lookup(attempt->by_symbol, *word);
    return outcome;
}

ProbeOutcome *attempt_find_open(const Attempt *attempt, const char *symbol) {
    ProbeOutcome *outcome = symbol ? g_hash_table_lookup(attempt->by_symbol, symbol) : NULL;
    return outcome && !outcome->is_settled ? outcome : NULL;
}

void attempt_judge_code(const Attempt *attempt, ProbeOutcome *outcome, Code *code) {
    code->is_kernel = outcome->probe.is_kernel;
    outcome->findings = attempt->target->suite->judge_code(attempt->target, &outcome->probe, code);
    outcome->instructions = code->count;
    outcome->is_settled = outcome->is_judged = true;
}

static void judge_listing(const Attempt *attempt, const char *text, size_t size) {
    g_autoptr(Listing) listing = listing_read(text, size);
    g_autoptr(GArray) buffer = g_array_new(FALSE, FALSE, sizeof(Instruction));
    for (unsigned i = 0; i < listing->functions->len; i++) {
        const ListedFunction *function = listing_function(listing, i);
        g_autofree char *name = text_copy(function->name);
        ProbeOutcome *outcome = attempt_find_open(attempt, name);
        if (!outcome)
            continue;
        Code code = assembly_read_function(listing, function, attempt->target->processor, buffer);
        attempt_judge_code(attempt, outcome, &code);
    }
    attempt_settle_rest(attempt, RULE_UNREADABLE_CODE,
                        listing->refusal ? listing->refusal : OUTPUT_LACKS_PROBE, NULL);
}

static void judge_unit(const Attempt *attempt, const char *bytes, size_t size) {
    g_autoptr(Unit) unit = unit_read(bytes, size);
    const Processor *due = attempt->target->processor;
    g_autofree char *problem =
        !unit           ? g_strconcat("the compiler's output is not ", due->family->title, NULL)
        : unit->refusal ? g_strconcat("the compiler's output", unit->refusal, NULL)
        : unit->processor != due ? g_strdup_printf("asked for %s, the compiler emits %s", due->name,
                                                   unit->processor->name)
                                 : NULL;
    for (unsigned i = 0; unit && !problem && i < unit->functions->len; i++) {
        ProbeOutcome *outcome = attempt_find_open(attempt, unit_function(unit, i)->name);
        Code code = unit_code(unit, i);
        if (outcome)
            attempt_judge_code(attempt, outcome, &code);
    }
    attempt_settle_rest(attempt, RULE_UNREADABLE_CODE, problem ? problem : OUTPUT_LACKS_PROBE,
                        NULL);
}

static void judge_other(const Attempt *attempt, const char *text) {
    const Target *target = attempt->target;
    for (unsigned i = 0; i < attempt->count; i++) {
        ProbeOutcome *outcome = attempt->open[i];
        outcome->findings =
            target->suite->judge_text(target, &outcome->probe, outcome->symbol, text);
        outcome->is_settled = outcome->is_judged = true;
    }
}

void attempt_judge_text(const Attempt *attempt, const char *text, size_t size) {
    if (dialect_of(attempt->target->processor))
        judge_unit(attempt, text, size);
    else if (probe_wants_assembly(attempt->probes))
        judge_listing(attempt, text, size);
    else
        judge_other(attempt, text);
}

char *attempt_stray_error(const Attempt *attempt, const char *messages) {
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    for (char **line = lines; *line; line++)
        /* A fatal error hides those that would have come after it. */
        if (strstr(*line, "fatal error:") ||
            (strcasestr(*line, "error:") && !attempt_named_in(attempt, *line)))
            return g_strndup(*line, 200);
    return NULL;
}

/* The clause that declines, without the place before it and the details after it. */
static char *refusal_reason(const char *line, const char *refusal) {
    const char *before = g_strrstr_len(line, refusal - line, ": "), *after = strstr(refusal, ": ");
    const char *start = before ? before + 2 : line;
    return g_strchomp(g_strndup(start, MIN(after ? (size_t)(after - start) : strlen(start), 200)));
}

static bool settle_declined(ProbeOutcome *outcome, const char *line, const char *refusal) {
    if (!outcome || outcome->is_settled)
        return false;
    outcome->unsupported = refusal_reason(line, refusal);
    return outcome->is_settled = true;
}

bool attempt_settle_declined(const Attempt *attempt, const CompilerKind *kind, const char *messages,
                             bool are_alike) {
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    bool any_declined = false;
    for (char **line = lines; *line; line++) {
        const char *refusal =
            strcasestr(*line, "error") ? compiler_find_refusal(kind, *line) : NULL;
        if (refusal && !are_alike)
            any_declined |= settle_declined(attempt_named_in(attempt, *line), *line, refusal);
        for (unsigned i = 0; refusal && are_alike && i < attempt->count; i++)
            any_declined |= settle_declined(attempt->open[i], *line, refusal);
    }
    return any_declined;
}

void attempt_settle_rest(const Attempt *attempt, RuleId rule, const char *message,
                         const char *cause) {
    for (unsigned i = 0; i < attempt->count; i++) {
        ProbeOutcome *outcome = attempt->open[i];
        if (outcome->is_settled)
            continue;
        Finding *finding = finding_new(rule, "%s", message);
        finding->cause = g_strdup(cause);
        outcome->findings = findings_add(NULL, finding);
        outcome->is_settled = true;
    }
}
