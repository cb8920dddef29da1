/* The report as a SARIF 2.1.0 log of one run. Numbers in comments are sections of that standard. */
#include "base/printable.h"
#include "report/baseline.h"
#include "report/json.h"
#include "report/writers.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* What is undecided is of the kind "open", which can have no other level (3.27.10). */
static const char *const LEVELS[SEVERITY_COUNT] = {"error", "warning", "note", "none"};

/* Single braces would be placeholders (3.11.5), and "[text](uri)" a link (3.11.6). */
static json_t *message_of(const char *raw) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = raw; *at; at++) {
        g_string_append_c(text, *at);
        if (*at == '{' || *at == '}')
            g_string_append_c(text, *at);
        else if (at[0] == ']' && at[1] == '(')
            g_string_append_c(text, ' ');
    }
    return json_pack("{so}", "text", json_text(text->str));
}

static json_t *artifact_at(const char *path) {
    bool is_absolute = g_path_is_absolute(path);
    g_autofree char *plain = is_absolute ? g_canonicalize_filename(path, NULL) : NULL;
    while (g_str_has_prefix(path, "./"))
        path += 1 + strspn(path + 1, "/");
    g_autofree char *escaped = g_uri_escape_string(is_absolute ? plain : path, "/", FALSE);
    return json_pack("{ss+}", "uri", is_absolute ? "file://" : "", escaped);
}

/* A probe is in no file, so it stands at its compiler. */
static const char *path_of(const Finding *finding) {
    const Candidate *candidate = finding->square->candidate;
    return candidate && candidate->program[0] ? candidate->program : finding->file;
}

static bool stands_at_source(const Finding *finding) {
    return (finding->stands_at_source || !finding->line) && finding->source_file &&
           finding->source_line;
}

static json_t *location_of(const Finding *finding) {
    bool is_source = stands_at_source(finding);
    unsigned line = is_source ? finding->source_line : finding->line;
    bool has_address = !is_source && finding->has_address && finding->address <= INT64_MAX;
    g_autofree char *name = finding->function ? demangle_symbol(finding->function) : NULL;
    return json_pack(
        "{s{so so* so*} so*}", "physicalLocation", "artifactLocation",
        artifact_at(is_source ? finding->source_file : path_of(finding)), "region",
        line ? json_pack("{sI}", "startLine", (json_int_t)line) : NULL, "address",
        has_address ? json_pack("{sI}", "absoluteAddress", (json_int_t)finding->address) : NULL,
        "logicalLocations",
        name ? json_pack("[{so so ss}]", "fullyQualifiedName", json_text(name), "decoratedName",
                         json_text(finding->function), "kind", "function")
             : NULL);
}

/* As stable as an entry of format 1, so that a service goes on knowing its alerts. Findings that
 * share an entry are numbered. */
static json_t *fingerprints_of(const Finding *finding, GHashTable *seen) {
    g_auto(GStrv) fields = identity_of(finding, IDENTITY_1);
    *fields[KEY_COMPILER] = '\0';
    g_autofree char *key = identity_key((const char *const *)fields);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(seen, digest)) + 1;
    json_t *value = json_sprintf("%.32s:%u", digest, number);
    g_hash_table_insert(seen, digest, GUINT_TO_POINTER(number));
    return json_pack("{so}", "entry/v1", value);
}

static json_t *result_message(const Finding *finding) {
    g_autoptr(GString) text = g_string_new(NULL);
    finding_append_text(finding, &no_colours, text);
    const char *below_headline = strchr(text->str, '\n');
    g_autofree char *headline = printable(finding->message);
    g_autofree char *whole = g_strconcat(headline, below_headline, NULL);
    return message_of(g_strchomp(whole));
}

static json_t *result_of(const Report *report, const Finding *finding, GHashTable *seen) {
    json_t *suppressions = !report->baseline      ? NULL
                           : finding->is_accepted ? json_pack("[{ss ss}]", "kind", "external",
                                                              "justification", ACCEPTED_BY_BASELINE)
                                                  : json_array();
    const char *state = !report->baseline ? NULL : finding->is_accepted ? "unchanged" : "new";
    return json_pack("{ss si ss ss so s[o] so* so so* ss* so}", "ruleId", rules[finding->rule].id,
                     "ruleIndex", finding->rule, "kind",
                     finding->severity == SEVERITY_UNCHECKED ? "open" : "fail", "level",
                     LEVELS[finding->severity], "message", result_message(finding), "locations",
                     location_of(finding), "analysisTarget",
                     stands_at_source(finding) ? artifact_at(path_of(finding)) : NULL,
                     "partialFingerprints", fingerprints_of(finding, seen), "suppressions",
                     suppressions, "baselineState", state, "properties", json_finding(finding));
}

static json_t *tool_of(void) {
    json_t *descriptors = json_array();
    for (const Rule *rule = rules; rule < rules + RULE_COUNT; rule++)
        json_array_append_new(descriptors,
                              json_pack("{ss so so s{ss}}", "id", rule->id, "shortDescription",
                                        message_of(rule->id), "fullDescription",
                                        message_of(rule->meaning), "defaultConfiguration", "level",
                                        LEVELS[rule->severity]));
    return json_pack("{s{ss ss so}}", "driver", "name", "fenceline", "version", VERSION, "rules",
                     descriptors);
}

static void notify(json_t *notifications, const char *level, const GPtrArray *texts) {
    FOR_EACH(const char, text, texts)
        json_array_append_new(notifications,
                              json_pack("{ss so}", "level", level, "message", message_of(text)));
}

/* A viewer that shows only failures would otherwise present undecided code as clean. */
static json_t *invocation_of(const Report *report) {
    g_autoptr(GPtrArray) problems = report_problems(report),
                         omissions = report_omission_lines(report);
    g_autoptr(GPtrArray) stale = baseline_stale_lines(report->baseline);
    if (report->tally.findings[SEVERITY_UNCHECKED])
        g_ptr_array_add(problems, "some code went unchecked; see the results of kind 'open'");
    json_t *notifications = json_array();
    notify(notifications, "error", problems);
    notify(notifications, "note", stale);
    notify(notifications, "note", omissions);
    return json_pack("{sb si so}", "executionSuccessful", !problems->len, "exitCode",
                     report_exit_status(report), "toolExecutionNotifications", notifications);
}

void report_write_sarif(const Report *report, FILE *out) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_auto_t *head =
        json_pack("{so s[o] ss so}", "tool", tool_of(), "invocations", invocation_of(report),
                  "columnKind", "unicodeCodePoints", "properties", json_head(report));
    fputs("{\"$schema\": \"" SCHEMA "\",\n \"version\": \"2.1.0\", \"runs\": [{", out);
    json_dumpf(head, out, JSON_EMBED);
    fputs(",\n \"results\": [", out);
    for (unsigned i = 0; i < report->findings->len; i++) {
        json_auto_t *result = result_of(report, report->findings->pdata[i], seen);
        fputs(i ? ",\n  " : "\n  ", out);
        json_dumpf(result, out, 0);
    }
    fputs("]}]}\n", out);
}
