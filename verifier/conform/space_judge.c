/* Judges the probes of the address-spaces suite. A departure from the tables is an error where a
 * document rules, and otherwise a note that says that none does. */
#include "conform/judge.h"
#include "conform/space_probes.h"

#include <inttypes.h>

typedef struct Case {
    const Target *target;
    const Probe *probe;
    const Placement *placement;
    const char *symbol, *output;
} Case;

/* A new string. */
static char *name_of(const Placement *placement) {
    const Spelling *spelling = placement_spelling(placement);
    return spelling ? spelling_with_number(spelling->text, space_numbers[placement->number].number)
                    : g_strdup("an unqualified pointer");
}

static char *line_at(const char *start) {
    return g_strstrip(g_strndup(start, MIN(strcspn(start, "\n"), 300)));
}

/* Completes a finding. It takes `expected`, `cause` and `evidence`, which may be NULL. */
static GPtrArray *conclude(const Case *at, Finding *finding, const char *row, char *expected,
                           char *cause, char *evidence) {
    g_autofree char *message = finding->message;
    GString *source = g_string_new(NULL);
    space_probe_append(source, at->target, at->probe, at->symbol);
    bool is_unruled = finding->rule == RULE_UNRULED_SPACE_BEHAVIOUR;
    finding->message = g_strdup_printf("in %s, %s%s", at->target->language->title, message,
                                       is_unruled ? "; no document rules on this" : "");
    finding->table_row = row;
    finding->probe_shape[0] = space_probe_question(at->probe);
    finding->expected = expected;
    finding->cause = cause;
    finding->excerpt.lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(finding->excerpt.lines, g_strchomp(g_string_free(source, FALSE)));
    if (evidence)
        g_ptr_array_add(finding->excerpt.lines, evidence);
    return findings_add(NULL, finding);
}

static RuleId rule_if(bool is_ruled, RuleId rule) {
    return is_ruled ? rule : RULE_UNRULED_SPACE_BEHAVIOUR;
}

static GPtrArray *unreadable(const char *why) {
    return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, "%s", why));
}

/* The start of the line of IR that defines the symbol, or NULL. `rest` follows the symbol there. */
static const char *find_definition(const Case *at, const char **rest) {
    g_autofree char *name = g_strconcat("@", at->symbol, NULL);
    for (const char *found = at->output; (found = strstr(found, name)); found++) {
        const char *line = found;
        while (line > at->output && line[-1] != '\n')
            line--;
        *rest = found + strlen(name);
        if ((**rest == '(' && g_str_has_prefix(line, "define ")) ||
            (**rest == ' ' && line == found))
            return line;
    }
    return NULL;
}

/* The first addrspace before one of the characters in `stops`. With none, the space is 0. */
static uint64_t number_before(const char *text, const char *stops) {
    static const char MARK[] = "addrspace(";
    const char *found = g_strstr_len(text, (gssize)strcspn(text, stops), MARK);
    return found ? g_ascii_strtoull(found + strlen(MARK), NULL, 10) : 0;
}

static GPtrArray *judge_number(const Case *at, const char *line, const char *rest) {
    const Placement *placement = at->placement;
    const SpaceNumber *due = &space_numbers[placement->number];
    uint64_t number = number_before(rest, "%,\n");
    if (number == due->number)
        return NULL;
    /* A spelling with no documented meaning may be ignored, but may not name another memory. */
    unsigned count;
    const Placement *unqualified =
        placements_of(at->target->language, at->target->architecture, &count);
    bool is_ignored = placement->standing == STANDING_UNRULED &&
                      !placement_spelling(placement)->is_numbered &&
                      number == space_numbers[unqualified->number].number;
    const SpaceNumber *actual = space_numbered(number, at->target->architecture);
    g_autofree char *name = name_of(placement);
    Finding *finding =
        finding_new(rule_if(!is_ignored, RULE_WRONG_SPACE_NUMBER),
                    "%s %s address space %" PRIu64 " (%s) where %u (%s) is due", name,
                    is_ignored ? "is ignored, and gives" : "gives", number,
                    actual ? actual->space->name : "none", due->number, due->space->name);
    finding->given = g_strdup_printf("%" PRIu64, number);
    return conclude(at, finding,
                    placement->reason ? placement_reasons[placement->reason - 1].row : due->row,
                    g_strdup_printf("addrspace(%u)", due->number),
                    g_strdup_printf("%" PRIu64 " %u", number, due->number), line_at(line));
}

/* What the function returns, without its type, as a new string; or NULL. */
static char *returned_value(const char *definition) {
    const char *end = strstr(definition, "\n}");
    const char *statement = end ? g_strstr_len(definition, end - definition, " ret i") : NULL;
    return statement
               ? line_at(statement + strcspn(statement + strlen(" ret "), " \n") + strlen(" ret "))
               : NULL;
}

/* By the module's data layout, in which an unlisted space has the size of space 0. */
static uint64_t layout_bits(const char *module, uint32_t number) {
    g_autofree char *pattern =
        number ? g_strdup_printf("^target datalayout = .*[\"-]p%u:(\\d+)", number)
               : g_strdup("^target datalayout = .*[\"-]p0?:(\\d+)");
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, module, 0, &match))
        return number ? layout_bits(module, 0) : 64;
    g_autofree char *bits = g_match_info_fetch(match, 1);
    return g_ascii_strtoull(bits, NULL, 10);
}

static GPtrArray *judge_size(const Case *at, const char *value) {
    const SpaceNumber *due = &space_numbers[at->placement->number];
    guint64 bytes;
    if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT32, &bytes, NULL))
        return unreadable("the size of the pointer is not a constant in the IR");
    uint64_t layout = layout_bits(at->output, due->number);
    if (bytes * 8 == due->bits && layout == due->bits)
        return NULL;
    g_autofree char *name = name_of(at->placement);
    Finding *finding = finding_new(
        rule_if(at->placement->standing == STANDING_RULED, RULE_WRONG_POINTER_SIZE),
        "%s has %" PRIu64 " bits by sizeof and %" PRIu64 " by the data layout, where %u are due",
        name, bytes * 8, layout, due->bits);
    finding->given = g_strdup_printf("%" PRIu64 " and %" PRIu64, bytes * 8, layout);
    return conclude(at, finding, due->row, g_strdup_printf("%u bits", due->bits), g_strdup("size"),
                    NULL);
}

static GPtrArray *judge_null(const Case *at, const char *value) {
    const SpaceNumber *due = &space_numbers[at->placement->number];
    /* A cast of another space's null leaves the value to the back end, which knows it. */
    if (g_regex_match_simple("addrspacecast \\(.* null to ", value, G_REGEX_RAW, 0))
        return NULL;
    gint64 null;
    if (!g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, &null, NULL))
        return unreadable("the null pointer is not a constant in the IR");
    if (!((uint64_t)(null ^ due->null) << (64 - due->bits)))
        return NULL;
    g_autofree char *name = name_of(at->placement);
    Finding *finding = finding_new(
        rule_if(at->placement->standing == STANDING_RULED, RULE_WRONG_NULL_POINTER),
        "the null of %s is %" PRId64 " where %" PRId64 " is due", name, null, due->null);
    finding->given = g_strdup_printf("%" PRId64, null);
    return conclude(at, finding, due->row, g_strdup_printf("%" PRId64, due->null), g_strdup("null"),
                    NULL);
}

static GPtrArray *judge_ir(const Case *at) {
    const char *rest, *line = find_definition(at, &rest);
    if (!line)
        return unreadable(OUTPUT_LACKS_PROBE);
    if (at->probe->question == ASK_NUMBER)
        return judge_number(at, line, rest);
    g_autofree char *value = returned_value(line);
    if (!value)
        return unreadable("the probe returns no integer in the IR");
    value[strcspn(value, at->probe->question == ASK_SIZE || !strchr(value, '(') ? "," : "")] = '\0';
    return (at->probe->question == ASK_SIZE ? judge_size : judge_null)(at, value);
}

/* The compiler's error about the probe, as a new string; or NULL. */
static char *find_rejection(const Case *at) {
    g_autofree char *place = g_strconcat(at->symbol, ":", NULL);
    for (const char *found = at->output; (found = strstr(found, place)); found++) {
        const char *error = g_strstr_len(found, (gssize)strcspn(found, "\n"), "error:");
        if (error && (found == at->output || found[-1] == '\n'))
            return line_at(error);
    }
    return NULL;
}

/* What the tables say of a program. */
typedef struct Expectation {
    bool is_allowed, is_ruled;
    const char *row, *authority;
    SpaceCase which;
} Expectation;

static Expectation rule_on(const Case *at) {
    const Placement *from = at->placement, *to = at->probe->other;
    const AddressSpace *space = &all_spaces[from->space];
    if (at->probe->question == ASK_SPELL)
        return (Expectation){false, true, placement_spelling(from)->row,
                             at->target->language->title, 0};
    SpaceCase which = to                   ? conversion_case(space, &all_spaces[to->space])
                      : space->is_writable ? CASE_WRITABLE
                                           : CASE_READ_ONLY;
    const SpaceRule *rule = &space_rules[from->language][which];
    bool is_ruled =
        rule->document && (to ? from->nests && to->nests : from->standing == STANDING_RULED);
    Verdict most = at->probe->question == ASK_CAST ? VERDICT_EXPLICIT : VERDICT_IMPLICIT;
    return (Expectation){rule->verdict <= most, is_ruled, rule->row,
                         is_ruled ? rule->document : "the neutral model", which};
}

/* A new string. */
static char *describe_program(const Case *at, bool is_accepted) {
    g_autofree char *from = name_of(at->placement);
    g_autofree char *to = at->probe->other ? name_of(at->probe->other) : NULL;
    const char *fate = is_accepted ? "accepted" : "rejected";
    if (to)
        return g_strdup_printf(
            "%s from %s to %s is %s",
            at->probe->question == ASK_CAST ? "a cast" : "an implicit conversion", from, to, fate);
    if (at->probe->question == ASK_SPELL)
        return g_strdup_printf("%s is %s", from, fate);
    return g_strdup_printf("a store through %s is %s%s", from, fate,
                           is_accepted ? ", and can then vanish" : "");
}

static GPtrArray *judge_messages(const Case *at) {
    g_autofree char *rejection = find_rejection(at);
    bool is_accepted = !rejection;
    Expectation ruling = rule_on(at);
    if (is_accepted == ruling.is_allowed)
        return NULL;
    g_autofree char *program = describe_program(at, is_accepted);
    RuleId rule = is_accepted ? RULE_FORBIDDEN_PROGRAM_ACCEPTED : RULE_VALID_PROGRAM_REJECTED;
    char *expected = g_strdup_printf("%s, as %s has it",
                                     ruling.is_allowed ? "accepted" : "rejected", ruling.authority);
    /* Conversions that no document rules on are many, and one group each way says enough. */
    const Spelling *spelling = placement_spelling(at->placement);
    char *cause = g_strdup_printf("%d %d %s", is_accepted, ruling.is_ruled ? ruling.which : 0,
                                  spelling && !at->probe->other ? spelling->notation->name : "");
    return conclude(at, finding_new(rule_if(ruling.is_ruled, rule), "%s", program), ruling.row,
                    expected, cause, g_steal_pointer(&rejection));
}

GPtrArray *space_judge_text(const Target *target, const Probe *probe, const char *symbol,
                            const char *output) {
    Case at = {target, probe, probe->subject, symbol, output};
    return g_str_equal(probe->product, PRODUCT_IR) ? judge_ir(&at) : judge_messages(&at);
}

/* Takes `instruction`. It and its class are NULL where the access is gone. */
static GPtrArray *wrong_instruction(const Target *target, const Probe *probe, const char *class,
                                    char *instruction) {
    const AddressSpace *space = space_probe_number(target, probe)->space;
    const SpaceReach *reach = space_reach(space, target->profile->isa);
    Finding *finding =
        finding_new(RULE_WRONG_SPACE_INSTRUCTION, "%s %s memory became %s%s",
                    probe->question == ASK_LOAD ? "a load from" : "a store to", space->name,
                    class ? "a " : "no instruction that reaches it", class ? class : "");
    finding->probe_shape[0] = space_probe_question(probe);
    finding->table_row = string_at(reach->row);
    finding->expected = g_strdup(string_at(reach->class_names));
    finding->instruction = instruction;
    finding->excerpt.lines = g_ptr_array_new_with_free_func(g_free);
    if (instruction)
        g_ptr_array_add(finding->excerpt.lines, g_strdup(instruction));
    return findings_add(NULL, finding);
}

/* The probe has one access, so every access in its code must be a permitted one. */
static GPtrArray *judge_accesses(const Target *target, const Probe *probe, const Cfg *graph) {
    const Code *code = graph->code;
    const SpaceReach *reach = space_reach(space_probe_number(target, probe)->space, code->isa);
    Effect opposite = probe->question == ASK_LOAD ? EFFECT_STORE : EFFECT_LOAD;
    bool is_performed = false;
    for (uint32_t i = 0; i < code->count; i++) {
        const InstructionClass *class = class_at(code, i);
        unsigned id = code->instructions[i].class_id;
        bool is_permitted = reach->classes[id / 64] >> id % 64 & 1;
        is_performed |= is_permitted && class->effect != opposite;
        if (is_access(class) && !is_permitted && !code_is_frame_access(code, i))
            return wrong_instruction(target, probe, class->name, code_text(code, i));
    }
    return is_performed ? NULL : wrong_instruction(target, probe, NULL, NULL);
}

GPtrArray *space_judge_code(const Target *target, const Probe *probe, const Code *code) {
    return judge_readable(target, probe, code, judge_accesses);
}
