/* Puts what the register rules found into words. */
#include "check/registers/walk.h"

#include "report/breach.h"

#include <inttypes.h>

enum { MOST_PATH_LINES = 12, MOST_PATH_STEPS = 4096 };

void report_unchecked(Walk *walk, uint32_t index, const char *why) {
    if (walk->is_unchecked)
        return;
    walk->is_unchecked = true;
    inspection_report_quoting(walk->inspection, index,
                              finding_new(RULE_UNREADABLE_CODE, "%s", why));
}

/* The last digit in the text of a counter's drain is its count. */
static void append_wait(GString *text, const Counter *counter, unsigned count) {
    const char *drain = counter->wait, *zero = strrchr(drain, '0'), *operand = strchr(drain, ' ');
    if (!zero || !operand) {
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", drain);
        return;
    }
    bool joins = zero[-1] == '(' && text->len && text->str[text->len - 1] == ')';
    const char *start = joins ? operand : drain;
    g_string_append_printf(text, "%s%.*s", text->len && !joins ? "\n" : "", (int)(zero - start),
                           start);
    g_string_append_printf(text, zero[-1] == 'x' ? "%x%s" : "%u%s", count, zero + 1);
}

/* One instruction a line. */
static char *spell_waits(const Isa *isa, const uint8_t *counts) {
    GString *text = g_string_new(NULL);
    for (unsigned counter = 0; counter < isa->counter_count; counter++)
        if (counts[counter] != NO_WAIT)
            append_wait(text, &isa->counters[counter], counts[counter]);
    return g_string_free(text, FALSE);
}

static char *spell_register(unsigned number) {
    static const char *const state[] = {"vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "scc"};
    if (number >= REGISTER_ACCUMULATOR)
        return g_strdup_printf("a%u", number - REGISTER_ACCUMULATOR);
    if (number >= REGISTER_VECTOR)
        return g_strdup_printf("v%u", number - REGISTER_VECTOR);
    if (number >= REGISTER_VCC)
        return g_strdup(number < REGISTER_SPECIAL ? state[number - REGISTER_VCC]
                                                  : "a special register");
    return g_strdup_printf("s%u", number - REGISTER_SCALAR);
}

static char *spell_place(const Walk *walk, uint32_t index) {
    Place place = function_place(walk->inspection->function, index);
    return place.line ? g_strdup_printf("line %" PRIu32, place.line)
                      : g_strdup_printf("0x%" PRIx64, place.address);
}

static char *spell_taken_branch(const Walk *walk, uint32_t index) {
    g_autofree char *text = code_text(walk->code, index), *place = spell_place(walk, index);
    return g_strdup_printf("%s ; taken, at %s", text, place);
}

static bool bears_on(Walk *walk, uint32_t index, const Claim *claim) {
    const InstructionClass *class = walk_class(walk, index);
    return class->effect == EFFECT_WAIT || class->effect == EFFECT_BRANCH ||
           class->queues >> claim->queue & 1;
}

/* The producer, the end of the path from it, and the consumer. The path is traced backwards. */
static GPtrArray *trace_path(Walk *walk, const Claim *claim, uint32_t consumer) {
    const Code *code = walk->code;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    uint32_t index = consumer, trail = claim->trail, start = claim->producer + 1;
    g_ptr_array_add(lines, code_text(code, consumer));
    for (unsigned steps = 0; trail || index > start; steps++) {
        if (lines->len > MOST_PATH_LINES || steps == MOST_PATH_STEPS) {
            g_ptr_array_insert(lines, 0, g_strdup("..."));
            break;
        }
        const Turn *turn = trail ? &walk->turns[trail - 1] : NULL;
        if (turn && code->instructions[turn->branch].target == index) {
            index = turn->branch;
            trail = turn->trail;
            g_ptr_array_insert(lines, 0, spell_taken_branch(walk, index));
        } else if (bears_on(walk, --index, claim)) {
            g_ptr_array_insert(lines, 0, code_text(code, index));
        }
    }
    if (claim->producer != NO_INSTRUCTION)
        g_ptr_array_insert(lines, 0, code_text(code, claim->producer));
    return lines;
}

static Finding *describe(const Walk *walk, const Hazard *hazard) {
    const Claim *claim = &hazard->claim;
    g_autofree char *name = spell_register(hazard->register_number);
    const char *verb = hazard->use == USE_READ ? "read" : "overwritten";
    if (claim->producer == NO_INSTRUCTION)
        return finding_new(RULE_MISSING_CALL_WAIT,
                           "%s is %s before the function awaits what its caller left outstanding",
                           name, verb);
    g_autofree char *place = spell_place(walk, claim->producer);
    const char *noun = instruction_noun(walk->code, claim->producer);
    const char *deed = claim->is_result ? "filled" : "read";
    if (hazard->use == USE_RETURN)
        return finding_new(RULE_MISSING_CALL_WAIT,
                           "the function returns before the %s at %s has %s %s", noun, place, deed,
                           name);
    return finding_new(hazard->use == USE_READ ? RULE_EARLY_REGISTER_READ
                                               : RULE_EARLY_REGISTER_WRITE,
                       "%s is %s before the %s at %s has %s it", name, verb, noun, place, deed);
}

static void report_hazard(gpointer key, gpointer value, gpointer context) {
    Walk *walk = context;
    const Hazard *hazard = value;
    const Claim *claim = &hazard->claim;
    uint32_t consumer = GPOINTER_TO_UINT(key);
    Finding *finding = describe(walk, hazard);
    finding->cause = g_strdup(
        claim->producer == NO_INSTRUCTION ? "" : class_at(walk->code, claim->producer)->name);
    finding->table_row = walk->code->isa->queues[claim->queue].row;
    finding->excerpt.lines = trace_path(walk, claim, consumer);
    finding->excerpt.fix = spell_waits(walk->code->isa, hazard->counts);
    finding->excerpt.fix_at = finding->excerpt.lines->len - 1;
    inspection_report(walk->inspection, consumer, finding);
}

void report_hazards(Walk *walk) {
    g_hash_table_foreach(walk->hazards, report_hazard, walk);
}

static void report_wait(gpointer key, gpointer value, gpointer context) {
    const Walk *walk = context;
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
        inspection_report(walk->inspection, index, finding);
        return;
    }
}

void report_slack(Walk *walk) {
    g_hash_table_foreach(walk->slack, report_wait, walk);
}
