/* The report as one JSON object, written a finding at a time. */
#include "report/json.h"

#include "report/report.h"

json_t *json_text(const char *raw) {
    g_autofree char *valid = raw ? g_utf8_make_valid(raw, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *json_cell(const Cell *cell, const Mode *mode) {
    bool is_atomic = cell->ordering != ORDERING_NONE;
    return json_pack("{ss ss ss ss* ss? ss sb sb sb sb ss}", "name", cell->name, "operation",
                     operation_names[cell->operation], "ordering", ordering_names[cell->ordering],
                     "failure_ordering", cell->failure ? ordering_names[cell->failure] : NULL,
                     "scope", is_atomic ? scopes[cell->scope].name : NULL, "space",
                     spaces[cell->space].name, "one_as", cell->one_as, "volatile",
                     cell->is_volatile, "nontemporal", cell->nontemporal, "returns", cell->returns,
                     "mode", mode->name);
}

static json_t *json_expected(const Finding *finding) {
    json_t *steps = json_array();
    const Sequence *sequence = finding->cell ? sequence_of(finding->profile, finding->cell) : NULL;
    for (unsigned i = 0; sequence && i < sequence->step_count; i++)
        json_array_append_new(steps, json_text(sequence_step(finding->profile, sequence, i)->text));
    if (finding->expected)
        json_array_append_new(steps, json_text(finding->expected));
    return steps;
}

static json_t *json_actual(const Excerpt *excerpt) {
    json_t *lines = json_array();
    for (unsigned i = 0; excerpt->lines && i < excerpt->lines->len; i++)
        json_array_append_new(lines, json_text(excerpt->lines->pdata[i]));
    return lines;
}

static json_t *json_finding(const Finding *finding) {
    json_t *object = json_object();
    unsigned line = finding->line ? finding->line : finding->source_line;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"rule", json_text(rules[finding->rule].id)},
        {"severity", json_text(severity_names[finding->severity])},
        {"message", json_text(finding->message)},
        {"file", json_text(finding->file)},
        {"target", json_text(finding_target(finding))},
        {"language", json_text(finding->language)},
        {"function", json_text(finding->function)},
        {"object", json_text(finding->object)},
        {"mode", json_text(finding->mode ? finding->mode->name : NULL)},
        {"line", line ? json_integer(line) : json_null()},
        {"address",
         finding->has_address ? json_integer((json_int_t)finding->address) : json_null()},
        {"source_file", json_text(finding->source_file)},
        {"instruction", json_text(finding->instruction)},
        {"cell",
         finding->cell && finding->mode ? json_cell(finding->cell, finding->mode) : json_object()},
        {"expected", json_expected(finding)},
        {"actual", json_actual(&finding->excerpt)},
        {"fix", json_text(finding->excerpt.fix)},
        {"table_row", json_text(finding->table_row)},
        {"step", finding->step ? json_integer(finding->step->number) : json_null()},
        {"allowed_until", json_text(finding->allowed_until ? finding->allowed_until->name : NULL)},
        {"reproducer", json_text(finding->reproducer)},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

static json_t *json_summary(const Summary *summary) {
    return json_pack(
        "{sI sI sI sI sI sI sI sI sI sI}", "errors", summary->findings[SEVERITY_ERROR], "warnings",
        summary->findings[SEVERITY_WARNING], "notes", summary->findings[SEVERITY_NOTE], "unchecked",
        summary->findings[SEVERITY_UNCHECKED], "code_objects", summary->code_objects, "functions",
        summary->functions, "instructions", summary->instructions, "probes", summary->probes,
        "unsupported", summary->unsupported, "operations", summary->operations);
}

static json_t *json_head(const Report *report) {
    json_t *targets = json_array(), *unsupported = json_array(), *refused = json_array();
    for (unsigned i = 0; i < report->refusals->len; i++)
        json_array_append_new(refused, json_text(report->refusals->pdata[i]));
    for (unsigned i = 0; i < report->targets->len; i++)
        json_array_append_new(targets, json_text(report->targets->pdata[i]));
    for (unsigned i = 0; i < report->unsupported->len; i++) {
        const Unsupported *entry = &g_array_index(report->unsupported, Unsupported, i);
        json_array_append_new(unsupported,
                              json_pack("{ss so sI}", "target", entry->target, "reason",
                                        json_text(entry->reason), "probes", entry->probes));
    }
    return json_pack("{si ss so so so so so}", "schema", JSON_SCHEMA, "edition",
                     report->edition->name, "compiler", json_text(report->compiler), "targets",
                     targets, "summary", json_summary(&report->summary), "unsupported", unsupported,
                     "refused", refused);
}

void report_write_json(const Report *report, FILE *out) {
    json_auto_t *head = json_head(report);
    fputc('{', out);
    json_dumpf(head, out, JSON_EMBED);
    fputs(",\n \"findings\": [", out);
    for (unsigned i = 0; i < report->findings->len; i++) {
        json_auto_t *finding = json_finding(report->findings->pdata[i]);
        fputs(i ? ",\n  " : "\n  ", out);
        json_dumpf(finding, out, 0);
    }
    fputs("]}\n", out);
}
