/* What a finding is known by from one build to the next. */
#include "report/baseline.h"

#include "base/printable.h"

const char *const key_field_names[] = {"target",      "rule",     "severity", "function",
                                       "instruction", "expected", "actual",   "producer",
                                       "counter",     "compiler", "version"};

const char *const format_versions[] = {"1", "2"};

/* Each match is left out. */
static const char UNSTABLE_PARTS[] =
    "^\\(unnamed\\K at 0x[0-9a-f]+"                    /* the address of nameless code */
    "|\\.(intern|llvm|__uniq)\\.[0-9a-f]+"             /* clang's hash of a path or a module */
    "|(_GLOBAL__N__|__nv_static_\\d+__)\\K[0-9a-f]{8}" /* nvcc's */
    "|(\\.\\d+)+$"                                     /* a copy's number, after inlining or LTO */
    "|Ul\\w{1,80}?E\\K\\d+(?=_)|(?<!\\d)\\d\\$_\\d+";  /* a lambda's number */

/* An OpenMP kernel bears its source's device, inode and line. */
static const char OPENMP_KERNEL[] =
    "^(__omp_offloading)_[0-9a-f]+_[0-9a-f]+(_.*)_l\\d+(?:_\\d+)?(.*)";

char *stable_symbol(const char *symbol) {
    static GRegex *unstable, *kernel;
    if (!unstable) {
        unstable = g_regex_new(UNSTABLE_PARTS, G_REGEX_OPTIMIZE, 0, NULL);
        kernel = g_regex_new(OPENMP_KERNEL, G_REGEX_OPTIMIZE, 0, NULL);
    }
    g_autofree char *name = g_strstrip(printable(symbol));
    g_autofree char *placeless = g_regex_replace(kernel, name, -1, 0, "\\1\\2\\3", 0, NULL);
    char *stable =
        g_regex_replace_literal(unstable, placeless ? placeless : name, -1, 0, "", 0, NULL);
    return stable ? stable : g_steal_pointer(&name); /* a match can pass the library's limits */
}

/* A sequence may have one wait twice, such as before and after its access. */
static char *name_step(const Finding *finding) {
    const Step *due = finding->step;
    const Sequence *sequence = due ? sequence_of(finding->profile, finding->cell) : NULL;
    for (unsigned i = 0, alike = 0; sequence && i < sequence->step_count; i++) {
        const Step *step = sequence_step(finding->profile, sequence, i);
        alike += step->text == due->text;
        if (step == due && alike > 1)
            return g_strdup_printf("%s (%u)", string_at(due->text), alike);
    }
    return g_strdup(due ? string_at(due->text) : "");
}

/* A pass that removes barriers is tried once, under whichever target comes first. */
static bool has_own_target(const Finding *finding) {
    return finding->rule != RULE_NEEDED_BARRIER_REMOVED &&
           finding->rule != RULE_NEEDLESS_BARRIER_KEPT;
}

GStrv identity_of(const Finding *finding, IdentityFormat format) {
    bool is_old = format == IDENTITY_1;
    const Square *square = finding->square;
    GStrv fields = g_new0(char *, KEY_FIELD_COUNT + 1);
    fields[KEY_TARGET] = printable(has_own_target(finding) ? square->target : NULL);
    fields[KEY_RULE] = g_strdup(rules[finding->rule].id);
    fields[KEY_SEVERITY] = g_strdup(
        severity_names[finding->may_be_error && !is_old ? SEVERITY_ERROR : finding->severity]);
    fields[KEY_FUNCTION] = stable_symbol(finding->function);
    fields[KEY_INSTRUCTION] = printable(finding->instruction_class);
    fields[KEY_EXPECTED] = name_step(finding);
    fields[KEY_ACTUAL] = printable(finding->given);
    fields[KEY_PRODUCER] = printable(is_old ? NULL : finding->producer);
    fields[KEY_COUNTER] = is_old ? g_strdup("") : finding_counters(finding);
    fields[KEY_VERSION] = g_strdup(format_versions[format]);
    fields[KEY_COMPILER] =
        g_strstrip(printable(square->candidate ? square->candidate->command : NULL));
    return fields;
}

/* Some listings name functions demangled, and demanglers differ in their spaces. */
static void append_demangled(GString *key, const char *symbol) {
    g_autofree char *name = demangle_symbol(symbol);
    for (const char *at = name; *at; at++)
        if (*at != ' ')
            g_string_append_c(key, *at);
}

/* Only a symbol's letter case matters. */
char *identity_key(const char *const fields[KEY_FIELD_COUNT]) {
    GString *key = g_string_new(NULL);
    bool is_format_1 = !strcmp(fields[KEY_VERSION], format_versions[IDENTITY_1]);
    for (unsigned field = 0; field < KEY_VERSION; field++) {
        if (is_format_1 && (field == KEY_PRODUCER || field == KEY_COUNTER))
            continue;
        if (field == KEY_FUNCTION && is_format_1)
            g_string_append(key, fields[field]);
        else if (field == KEY_FUNCTION)
            append_demangled(key, fields[field]);
        for (const char *at = fields[field]; field != KEY_FUNCTION && *at; at++)
            g_string_append_c(key, g_ascii_tolower(*at));
        g_string_append_c(key, '\n');
    }
    return g_string_free(key, FALSE);
}
