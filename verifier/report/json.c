/* The report as one JSON object, written a finding at a time. */
#include "report/json.h"

#include "report/baseline.h"
#include "report/writers.h"
#include "target/toolchain.h"

json_t *json_text(const char *raw) {
    json_t *text = raw ? json_string(raw) : json_null(); /* NULL unless it is UTF-8 */
    g_autofree char *valid = text ? NULL : g_utf8_make_valid(raw, -1);
    return text ? text : json_string(valid);
}

json_t *json_cell(const Cell *cell, const Mode *mode) {
    bool is_atomic = cell->ordering != ORDERING_NONE;
    return json_pack("{ss ss ss ss* ss? ss sb sb sb sb ss}", "name", string_at(cell->name),
                     "operation", operation_names[cell->operation], "ordering",
                     ordering_names[cell->ordering], "failure_ordering",
                     cell->failure ? ordering_names[cell->failure] : NULL, "scope",
                     is_atomic ? scopes[cell->scope].name : NULL, "space", spaces[cell->space].name,
                     "one_as", cell->one_as, "volatile", cell->is_volatile, "nontemporal",
                     cell->nontemporal, "returns", cell->returns, "mode", mode->name);
}

json_t *json_texts(const GPtrArray *texts) {
    return JSON_LIST(i, texts ? texts->len : 0, json_text(texts->pdata[i]));
}

void json_write(json_t *document, size_t flags, FILE *out) {
    json_dumpf(document, out, flags);
    fputc('\n', out);
    json_decref(document);
}

static json_t *json_mended(const Finding *finding) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < finding->mended_count; i++) {
        const Mended *place = &finding->mended[i];
        json_array_append_new(array,
                              json_pack("{sI}", place->line ? "line" : "address",
                                        (json_int_t)(place->line ? place->line : place->address)));
    }
    return array;
}

static json_t *json_number(unsigned number) {
    return number ? json_integer(number) : json_null();
}

static json_t *json_known_fault(const KnownFault *fault) {
    return fault ? json_pack("{ss so so so}", "name", fault->name, "title", json_text(fault->title),
                             "since", json_number(fault->first), "mended_in",
                             json_number(fault->last ? fault->last + 1 : 0))
                 : json_null();
}

json_t *json_finding(const Finding *finding) {
    const Candidate *candidate = finding->square->candidate;
    g_autoptr(GPtrArray) expected = finding_expected(finding);
    g_autofree char *counters = finding_counters(finding);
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
        {"compiler", json_text(candidate ? candidate->command : NULL)},
        {"target", json_text(finding_target(finding))},
        {"language", json_text(finding->language)},
        {"function", json_text(finding->function)},
        {"object", json_text(finding->object)},
        {"mode", json_text(finding->mode ? finding->mode->name : NULL)},
        {"line", json_number(line)},
        {"address",
         finding->has_address ? json_integer((json_int_t)finding->address) : json_null()},
        {"source_file", json_text(finding->source_file)},
        {"source_line", json_number(finding->source_line)},
        {"instruction", json_text(finding->instruction)},
        {"cell",
         finding->cell && finding->mode ? json_cell(finding->cell, finding->mode) : json_object()},
        {"expected", json_texts(expected)},
        {"actual", json_texts(finding->excerpt.lines)},
        {"fix", json_text(finding->excerpt.fix)},
        {"also_mends", json_mended(finding)},
        {"producer", json_text(finding->producer)},
        {"counter", json_text(*counters ? counters : NULL)},
        {"table_row", json_text(finding->table_row)},
        {"step", finding->step ? json_integer(finding->step->number) : json_null()},
        {"allowed_until", json_text(finding->allowed_until ? finding->allowed_until->name : NULL)},
        {"known_fault", json_known_fault(finding->known_fault)},
        {"reproducer", json_text(finding->reproducer)},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new_nocheck(object, members[i].key, members[i].value);
    return object;
}

static json_t *json_tally(const Tally *tally) {
    return json_pack("{sI sI sI sI sI sI sI}", "errors", tally->findings[SEVERITY_ERROR],
                     "warnings", tally->findings[SEVERITY_WARNING], "notes",
                     tally->findings[SEVERITY_NOTE], "unchecked",
                     tally->findings[SEVERITY_UNCHECKED], "accepted", tally->accepted, "probes",
                     tally->probes, "unsupported", tally->unsupported);
}

static json_t *json_summary(const Report *report) {
    const Summary *summary = &report->summary;
    json_t *object = json_tally(&report->tally);
    json_object_update_new(object, json_pack("{sI sI sI sI sI}", "passed_over",
                                             (json_int_t)report->passed_over->len, "code_objects",
                                             summary->code_objects, "functions", summary->functions,
                                             "instructions", summary->instructions, "operations",
                                             summary->operations));
    return object;
}

static json_t *json_candidate(const Report *report, const Candidate *candidate) {
    Tally tally = candidate_tally(report, candidate);
    json_t *targets = json_object();
    FOR_EACH(const Square, square, report->squares)
        if (square->candidate == candidate)
            json_object_set_new(targets, square->target, json_tally(&square->tally));
    return json_pack("{ss ss so so}", "compiler", candidate->command, "version", candidate->version,
                     "summary", json_tally(&tally), "targets", targets);
}

static json_t *json_unsupported(const Report *report) {
    json_t *array = json_array();
    FOR_EACH(const Square, square, report->squares) {
        FOR_EACH(const Unsupported, entry, square->unsupported)
            json_array_append_new(
                array, json_pack("{ss ss ss sI}", "compiler", square->candidate->command, "target",
                                 square->target, "reason", entry->reason, "probes", entry->probes));
    }
    return array;
}

static json_t *json_baseline(const Baseline *baseline) {
    json_t *stale = json_array();
    FOR_EACH(const BaselineEntry, entry, baseline->stale) {
        json_t *object = json_pack("{sI sI sI}", "line", (json_int_t)entry->line, "count",
                                   entry->count, "found", entry->found);
        for (unsigned field = 0; field < KEY_FIELD_COUNT; field++)
            json_object_set_new(object, key_field_names[field], json_text(entry->fields[field]));
        json_array_append_new(stale, object);
    }
    return json_pack("{ss so sI}", "file", baseline->name, "stale", stale, "untried",
                     (json_int_t)baseline->untried);
}

static json_t *json_passed_over(const Report *report) {
    json_t *array = json_array();
    FOR_EACH(const PassedOver, entry, report->passed_over)
        json_array_append_new(
            array, json_pack("{so ss}", "file", json_text(entry->file), "reason", entry->reason));
    return array;
}

static json_t *json_not_run(const Report *report) {
    g_autoptr(GArray) omissions = selection_omissions(&report->selection, report->targets);
    json_t *array = json_array();
    FOR_EACH(const Omission, omission, omissions)
        for (RuleId rule = 0; rule < RULE_COUNT; rule++)
            if (omission->has_rule[rule])
                json_array_append_new(array,
                                      json_pack("{ss ss ss so}", "rule", rules[rule].id, "group",
                                                group_names[rules[rule].group], "reason",
                                                omission->targets->len ? "target" : "off",
                                                "targets", json_texts(omission->targets)));
    return array;
}

json_t *json_head(const Report *report) {
    const GPtrArray *candidates = report->candidates;
    const Candidate *only = candidates->len == 1 ? candidates->pdata[0] : NULL;
    json_t *compilers = JSON_LIST(i, candidates->len, json_candidate(report, candidates->pdata[i]));
    return json_pack("{si ss sb ss? so so so so so so so so?}", "schema", JSON_SCHEMA, "edition",
                     report->edition->name, "as_published", report->edition->is_published,
                     "compiler", only ? only->version : NULL, "targets",
                     json_texts(report->targets), "summary", json_summary(report), "compilers",
                     compilers, "unsupported", json_unsupported(report), "refused",
                     json_texts(report->refusals), "passed_over", json_passed_over(report),
                     "not_run", json_not_run(report), "baseline",
                     report->baseline ? json_baseline(report->baseline) : NULL);
}

static void write_findings(const Report *report, const char *key, bool are_accepted, FILE *out) {
    const char *separator = "\n  ";
    fprintf(out, ",\n \"%s\": [", key);
    FOR_EACH(const Finding, finding, report->findings) {
        if (finding->is_accepted != are_accepted)
            continue;
        json_auto_t *object = json_finding(finding);
        fputs(separator, out);
        json_dumpf(object, out, 0);
        separator = ",\n  ";
    }
    fputc(']', out);
}

void report_write_json(const Report *report, FILE *out) {
    json_auto_t *head = json_head(report);
    fputc('{', out);
    json_dumpf(head, out, JSON_EMBED);
    write_findings(report, "findings", false, out);
    write_findings(report, "accepted", true, out);
    fputs("}\n", out);
}
