/* Puts what the register rules found into words. */
#include "rules/registers/walk.h"

#include "base/bits.h"
#include "sequence/breach.h"
#include "target/spelling.h"

#include <inttypes.h>

enum { MOST_PATH_LINES = 12, MOST_PATH_STEPS = 4096 };

void report_unchecked(RegisterWalk *walk, uint32_t index, const char *why) {
    if (walk->is_unchecked)
        return;
    walk->is_unchecked = true;
    facts_report_quoting(walk->facts, index, finding_new(RULE_UNREADABLE_CODE, "%s", why));
}

static char *spell_taken_branch(const RegisterWalk *walk, uint32_t index) {
    g_autofree char *text = code_text(walk->code, index), *place = facts_cite(walk->facts, index);
    return g_strdup_printf("%s ; taken, at %s", text, place);
}

static bool bears_on(RegisterWalk *walk, uint32_t index, const ScoreEntry *entry) {
    const InstructionClass *class = walk_class(walk, index);
    return class->effect == EFFECT_WAIT || class->effect == EFFECT_BRANCH ||
           class->queues >> entry->queue & 1;
}

/* The producer, the end of the path from it, and the consumer. The path is traced backwards. */
static GPtrArray *trace_path(RegisterWalk *walk, const ScoreEntry *entry, uint32_t consumer) {
    const Code *code = walk->code;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    uint32_t index = consumer, path = entry->path, start = entry->producer + 1;
    g_ptr_array_add(lines, code_text(code, consumer));
    for (unsigned steps = 0; path || index > start; steps++) {
        if (lines->len > MOST_PATH_LINES || steps == MOST_PATH_STEPS) {
            g_ptr_array_insert(lines, 0, g_strdup("..."));
            break;
        }
        const TakenBranch *taken = path ? &walk->taken[path - 1] : NULL;
        if (taken && code->instructions[taken->branch].target == index) {
            index = taken->branch;
            path = taken->path;
            g_ptr_array_insert(lines, 0, spell_taken_branch(walk, index));
        } else if (bears_on(walk, --index, entry)) {
            g_autofree char *text = code_text(code, index);
            bool is_skippable =
                walk->skips && walk->skips[index] && is_access(class_at(code, index));
            g_ptr_array_insert(lines, 0,
                               g_strconcat(text, is_skippable ? " ; may be skipped" : NULL, NULL));
        }
    }
    if (entry->producer != NO_INSTRUCTION)
        g_ptr_array_insert(lines, 0, code_text(code, entry->producer));
    return lines;
}

static Finding *describe(const RegisterWalk *walk, const Hazard *hazard) {
    const ScoreEntry *entry = &hazard->entry;
    g_autofree char *name = spell_register(hazard->register_number);
    const char *verb = hazard->use == USE_READ ? "read" : "overwritten";
    if (entry->producer == NO_INSTRUCTION)
        return finding_new(RULE_MISSING_CALL_WAIT,
                           "%s is %s before the function awaits what its caller left outstanding",
                           name, verb);
    g_autofree char *place = facts_cite(walk->facts, entry->producer);
    const char *noun = instruction_noun(walk->code, entry->producer);
    const char *deed = entry->is_result ? "filled" : "read";
    if (hazard->use == USE_ISSUE)
        return finding_new(RULE_REPLAY_HAZARD,
                           "a replay of the %s at %s would run this atomic twice", noun, place);
    if (hazard->use == USE_RETURN)
        return finding_new(RULE_MISSING_CALL_WAIT,
                           "the function returns before the %s at %s has %s %s", noun, place, deed,
                           name);
    return finding_new(rule_of(hazard->use, entry), "%s is %s before the %s at %s has %s it", name,
                       verb, noun, place, deed);
}

static void append_premise(GString *text, const RegisterWalk *walk, unsigned premise) {
    const Function *function = walk->facts->function;
    if (premise == PREMISE_MODE) {
        g_string_append_printf(text,
                               "; this assumes %s mode, since no kernel of the file settles it: "
                               "give the mode with --mode",
                               function_mode(function)->name);
        return;
    }
    const char *name = processor_feature(walk->code->processor, premise)->target_id;
    if (name)
        g_string_append_printf(text, "; this assumes %s is on, since the target is not %s-", name,
                               name);
    else if (premise == FEATURE_MULTI_GROUP)
        g_string_append(text, "; this assumes multi-group replay, since the value that the mode "
                              "register has here is not known");
    else
        g_string_append(text, "; this assumes a feature that the target may lack");
}

/* What rests on a premise is a warning that names it. */
static void qualify(Finding *finding, const RegisterWalk *walk, unsigned premises) {
    if (!premises)
        return;
    GString *text = g_string_new(finding->message);
    FOR_EACH_BIT(premise, premises) {
        append_premise(text, walk, premise);
    }
    g_free(finding->message);
    finding->message = g_string_free(text, FALSE);
    finding->severity = SEVERITY_WARNING;
}

static void name_producer(Finding *finding, const RegisterWalk *walk, uint32_t producer,
                          unsigned premises) {
    finding->producer = producer == NO_INSTRUCTION ? NULL : class_at(walk->code, producer)->name;
    finding->cause =
        g_strdup_printf("%s%.0u", finding->producer ? finding->producer : "", premises);
    qualify(finding, walk, premises);
}

/* Takes the finding. */
static void report_hazard(RegisterWalk *walk, const Hazard *hazard, Finding *finding) {
    uint32_t consumer = hazard->consumer;
    const Isa *isa = walk->code->isa;
    const ScoreEntry *entry = &hazard->entry;
    if (hazard->when) {
        g_autofree char *message = finding->message;
        finding->message = g_strdup_printf("%s, when %s", message, hazard->when);
    }
    name_producer(finding, walk, entry->producer, hazard->premises);
    for (unsigned counter = 0; counter < isa->counter_count; counter++)
        finding->awaited |= (hazard->counts[counter] != NO_WAIT) << counter;
    unsigned barred = entry->orders & class_at(walk->code, consumer)->barred_in;
    finding->table_row = hazard->use == USE_ISSUE && barred ? isa->orders[__builtin_ctz(barred)].row
                                                            : isa->queues[entry->queue].row;
    finding->excerpt.lines = trace_path(walk, entry, consumer);
    finding->excerpt.fix = spell_waits(walk->code->isa, hazard->counts);
    finding->excerpt.fix_at = finding->excerpt.lines->len - 1;
    if (hazard->uses)
        facts_list_mended(walk->facts, finding, (uint32_t *)hazard->uses->data, hazard->uses->len);
    facts_report(walk->facts, consumer, finding);
}

/* A routine has a copy for each call, and one wait in it must serve them all. */
static void join_copies(const Code *code, GPtrArray *leaders) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    unsigned kept = 0;
    for (unsigned i = 0; i < leaders->len; i++) {
        Hazard *hazard = leaders->pdata[i];
        gpointer origin = GUINT_TO_POINTER(code_origin(code, hazard->consumer));
        Hazard *first = g_hash_table_lookup(firsts, origin);
        if (!first || first->premises != hazard->premises) {
            g_hash_table_insert(firsts, origin, leaders->pdata[kept++] = hazard);
            continue;
        }
        for (unsigned counter = 0; counter < MAX_COUNTERS; counter++)
            first->counts[counter] = MIN(first->counts[counter], hazard->counts[counter]);
        if (g_strcmp0(first->when, hazard->when))
            g_clear_pointer(&first->when, g_free);
        if (hazard->uses && first->uses)
            g_array_append_vals(first->uses, hazard->uses->data, hazard->uses->len);
        else if (hazard->uses)
            first->uses = g_steal_pointer(&hazard->uses);
    }
    g_ptr_array_set_size(leaders, kept);
}

void report_hazards(RegisterWalk *walk) {
    g_autoptr(GPtrArray) leaders = merge_hazards(walk);
    if (walk->code->origins)
        join_copies(walk->code, leaders);
    for (unsigned i = 0; i < leaders->len; i++)
        report_hazard(walk, leaders->pdata[i], describe(walk, leaders->pdata[i]));
}

/* Compiled code has one at nearly every use of a flat load, so the first speaks for all. */
void report_flat_hazards(RegisterWalk *walk) {
    g_autoptr(GPtrArray) hazards = sorted_hazards(&walk->found);
    unsigned count = hazards->len;
    if (!count)
        return;
    const Hazard *hazard = hazards->pdata[0];
    Finding *fault = describe(walk, hazard);
    g_autofree char *more = g_strdup_printf("; the function has %u such places", count);
    report_hazard(walk, hazard,
                  finding_new(RULE_FLAT_MAY_REACH_LDS, "if a flat access here reaches LDS, %s%s",
                              fault->message, count > 1 ? more : ""));
    finding_free(fault);
}

void report_clause(RegisterWalk *walk, uint32_t first, uint32_t load, unsigned register_number) {
    g_autofree char *name = spell_register(register_number);
    Finding *finding =
        finding_new(RULE_REPLAY_HAZARD,
                    "this load overwrites %s, which a replay of its clause of scalar "
                    "loads reads again",
                    name);
    bool is_assumed = walk_switch(walk, FEATURE_XNACK, load) == SWITCH_EITHER;
    name_producer(finding, walk, load, (unsigned)is_assumed << FEATURE_XNACK);
    if (is_assumed && !function_has_target_id(walk->facts->function))
        finding->severity = SEVERITY_NOTE;
    finding->excerpt.lines = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = MAX(first, load - MIN(load, MOST_PATH_LINES)); i <= MAX(load, first + 1); i++)
        g_ptr_array_add(finding->excerpt.lines, code_text(walk->code, i));
    facts_report(walk->facts, load, finding);
}

void report_lone_load(RegisterWalk *walk, uint32_t load, unsigned register_number,
                      Severity severity) {
    if (severity == SEVERITY_NOTE && !walk->advises)
        return;
    g_autofree char *name = spell_register(register_number);
    Finding *finding =
        finding_new(RULE_REPLAY_HAZARD,
                    "this load overwrites its own address in %s, which a replay "
                    "reads again if the bytes span two pages; their alignment is not "
                    "known to rule that out",
                    name);
    finding->severity = severity;
    finding->producer = class_at(walk->code, load)->name;
    finding->cause = g_strdup("alone");
    facts_report_quoting(walk->facts, load, finding);
}

void report_stale_vccz(RegisterWalk *walk, uint32_t load, uint32_t branch, bool is_outstanding) {
    const Code *code = walk->code;
    const char *mend = processor_feature(code->processor, FEATURE_STALE_VCCZ)->mend;
    unsigned counter = code->isa->queues[__builtin_ctz(class_at(code, load)->queues)].counter;
    g_autofree char *place = facts_cite(walk->facts, load);
    Finding *finding = finding_new(RULE_EARLY_REGISTER_READ,
                                   "vccz is read, but the scalar load at %s may spoil it: vcc must "
                                   "be written again once that has been awaited",
                                   place);
    finding->producer = class_at(code, load)->name;
    finding->awaited = is_outstanding << counter;
    finding->cause = g_strdup("vccz");
    finding->excerpt = (Excerpt){g_ptr_array_new_with_free_func(g_free), g_strdup(mend), 1, false};
    g_ptr_array_add(finding->excerpt.lines, code_text(code, load));
    g_ptr_array_add(finding->excerpt.lines, code_text(code, branch));
    if (is_outstanding) {
        g_free(finding->excerpt.fix);
        finding->excerpt.fix = g_strjoin("\n", code->isa->counters[counter].wait, mend, NULL);
    }
    facts_report(walk->facts, branch, finding);
}

static void report_wait(gpointer key, gpointer value, gpointer context) {
    const RegisterWalk *walk = context;
    const Slack *measured = value;
    const uint8_t *slack = measured->counts;
    uint32_t index = GPOINTER_TO_UINT(key);
    Instruction wait = walk->code->instructions[index];
    for (unsigned counter = 0; counter < walk->code->isa->counter_count; counter++) {
        if (slack[counter] == NO_WAIT || slack[counter] <= wait.counts[counter])
            continue;
        Finding *finding = finding_new(
            RULE_WAIT_TOO_STRONG, "this waits for %s to fall to %u, where %u would do%s",
            walk->code->isa->counters[counter].name, wait.counts[counter], slack[counter],
            measured->passes_access[counter] ? ", unless it also orders memory" : "");
        wait.counts[counter] = slack[counter];
        finding->cause = g_strdup(measured->passes_access[counter] ? "before an access" : "");
        finding_set_excerpt(finding, walk->code, index, index, index,
                            spell_waits(walk->code->isa, wait.counts));
        finding->excerpt.replaces = true;
        facts_report(walk->facts, index, finding);
        return;
    }
}

void report_slack(RegisterWalk *walk) {
    g_hash_table_foreach(walk->slack, report_wait, walk);
}
