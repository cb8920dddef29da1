#include "api/accounts.h"

typedef struct Accounts {
    const GPtrArray *targets;
    GHashTable *provided; /* keys of Input.provides, and the stems of the files that hold code */
} Accounts;

static Platform platform_of(const Processor *processor) {
    const Dialect *dialect = dialect_of(processor);
    return !dialect                         ? PLATFORM_AMD
           : dialect->format == DIALECT_PTX ? PLATFORM_NVIDIA
                                            : PLATFORM_SPIRV;
}

/* Takes the last suffix off a file's name, and says whether it had one. */
static bool drop_suffix(char *path) {
    char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/'))
        return false;
    *dot = '\0';
    return true;
}

static char *key_of_file(const Input *input, Platform platform) {
    return g_strdup_printf("file %d:%s", platform, input->member);
}

static void note_provided(Accounts *accounts, Outcome outcome) {
    const char *key = outcome.input->provides;
    if (outcome.fate == FATE_NO_GPU_CODE || outcome.fate == FATE_UNREAD)
        return;
    if (key) {
        g_hash_table_add(accounts->provided, g_strdup(key));
        g_hash_table_add(accounts->provided, g_strndup(key, strcspn(key, ":") + 1));
    }
    if (outcome.processor) {
        char *stem = key_of_file(outcome.input, platform_of(outcome.processor));
        drop_suffix(stem);
        g_hash_table_add(accounts->provided, stem);
    }
}

/* A compiler leaves its stages side by side: k.bc and k.s, or k.ptx and k.sm_90.cubin. */
static bool has_readable_stage(const Accounts *accounts, const Input *input) {
    g_autofree char *key = key_of_file(input, input->platform);
    while (!input->named && !input->entry && !input->needs && drop_suffix(key))
        if (g_hash_table_contains(accounts->provided, key))
            return true;
    return false;
}

/* An entry's id ends in its processor, and then in any features. */
static bool may_be_for(const Input *input, const Processor *processor) {
    const char *name = input->entry ? strstr(input->entry, "--") : NULL;
    size_t length = strlen(processor->name);
    return input->platform == platform_of(processor) &&
           (!name || !name[2] ||
            (!strncmp(name + 2, processor->name, length) && strchr(":", name[2 + length])));
}

static bool may_be_selected(const Accounts *accounts, const Input *input) {
    FOR_EACH(const Processor, target, accounts->targets)
        if (may_be_for(input, target))
            return true;
    return !accounts->targets->len;
}

static void excuse(Outcome *outcome, Fate fate, const char *reason) {
    outcome->fate = fate;
    g_free(outcome->reason);
    outcome->reason = g_strdup(reason);
}

static void report_unread(const Outcome *outcome, Report *report) {
    const Input *input = outcome->input;
    Finding *finding =
        finding_new(input->kind == INPUT_NOT_COMPILED ? RULE_NOT_COMPILED : RULE_UNREADABLE_CODE,
                    "%s", outcome->reason);
    finding->file = g_strdup(input->file);
    finding->object = g_strdup(input->name);
    report_add_subject(report, NULL, input->name, findings_add(NULL, finding));
}

static void settle_unread(const Accounts *accounts, Outcome *outcome, Report *report) {
    const Input *input = outcome->input;
    if (input->needs && g_hash_table_contains(accounts->provided, input->needs))
        excuse(outcome, FATE_REPEATED, NULL);
    else if (has_readable_stage(accounts, input))
        excuse(outcome, FATE_UNSELECTED, "is another stage of the code beside it");
    else if (!may_be_selected(accounts, input))
        excuse(outcome, FATE_UNSELECTED, NOT_SELECTED);
    else
        report_unread(outcome, report);
}

static void keep_last_fate(GHashTable *best, gconstpointer key, Outcome *outcome) {
    const Outcome *known = g_hash_table_lookup(best, key);
    if (!known || known->fate < outcome->fate)
        g_hash_table_insert(best, (gpointer)key, outcome);
}

static void refuse_idle_operand(const Outcome *best, Report *report) {
    const char *path = strcmp(best->input->operand, "-") ? best->input->operand : best->input->file;
    if (best->fate == FATE_NO_GPU_CODE)
        report_add_refusal(report, "%s: holds no AMDGPU code", path);
    else
        report_add_refusal(report, "%s: --target selects none of the code%s%s", path,
                           best->processor ? ", which is for processors such as " : "",
                           best->processor ? best->processor->name : "");
}

void accounts_close(GArray *outcomes, const GPtrArray *targets, Report *report) {
    g_autoptr(GHashTable) provided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Accounts accounts = {targets, provided};
    g_autoptr(GHashTable) by_file = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_operand = g_hash_table_new(NULL, NULL);
    FOR_EACH(const Outcome, outcome, outcomes)
        note_provided(&accounts, *outcome);
    FOR_EACH(Outcome, outcome, outcomes) {
        if (outcome->fate == FATE_UNREAD)
            settle_unread(&accounts, outcome, report);
        keep_last_fate(by_file, outcome->input->member, outcome);
        keep_last_fate(by_operand, outcome->input->operand, outcome);
        if (outcome->fate != FATE_NO_GPU_CODE ||
            strcmp(outcome->input->member, outcome->input->file) != 0)
            report_add_input(report, outcome->input->file);
    }
    FOR_EACH(const Outcome, outcome, outcomes) {
        const Input *input = outcome->input;
        const Outcome *operand = g_hash_table_lookup(by_operand, input->operand);
        if (outcome->fate > FATE_UNSELECTED)
            continue;
        if (outcome == operand && input->operand)
            refuse_idle_operand(outcome, report);
        else if (operand->fate > FATE_UNSELECTED &&
                 outcome == g_hash_table_lookup(by_file, input->member))
            report_add_passed_over(report, input->member, outcome->reason);
    }
    /* Where all was refused, that says enough. Code with no operand was compiled for its target. */
    FOR_EACH(const Processor, target, targets)
        if (report->summary.code_objects && !g_hash_table_contains(by_operand, NULL) &&
            !g_ptr_array_find(report->targets, target->name, NULL))
            report_add_refusal(report, "--target %s: no input has code for it", target->name);
    FOR_EACH(Outcome, outcome, outcomes) {
        input_unref(outcome->input);
        g_free(outcome->reason);
    }
    g_array_unref(outcomes);
}
