#include "cli/targets.h"

#include "conform/suite.h"

static const Suite *require_suite(const Options *options) {
    const char *names[SUITE_COUNT];
    for (unsigned i = 0; i < SUITE_COUNT; i++)
        names[i] = suites[i]->name;
    return suites[options->suite
                      ? require_choice("suite", options->suite, NAMES(names, SUITE_COUNT))
                      : 0];
}

/* Bit n stands for `languages[n]`. */
static uint32_t require_languages(const Options *options) {
    if (!options->language)
        return UINT32_MAX;
    uint32_t chosen = 0;
    g_auto(GStrv) names = g_strsplit(*options->language ? options->language : ",", ",", -1);
    for (char **name = names; *name; name++)
        chosen |= language_bit(require_language(g_strstrip(*name)));
    return chosen;
}

static bool is_preferred(const Processor *processor, const Processor *best) {
    return !best || (processor->preference &&
                     (!best->preference || processor->preference < best->preference));
}

static void add_one_of_each_family(GPtrArray *chosen, const Compiler *compiler,
                                   const Edition *edition) {
    for (unsigned family = 0; family < families_count; family++) {
        const Processor *best = NULL;
        for (const Processor *next = processors; next < processors + processors_count; next++)
            if (next->family == families[family] && edition_documents(edition, next) &&
                is_preferred(next, best) && (!compiler || compiler_has(compiler, next)))
                best = next;
        if (best && !g_ptr_array_find(chosen, best, NULL))
            g_ptr_array_add(chosen, (gpointer)best);
    }
}

static void add_languages(GArray *targets, Target target, const Options *options) {
    uint32_t chosen = require_languages(options);
    target.repeats_language = targets->len > 0;
    for (unsigned i = 0; i < languages_count; i++) {
        target.language = &languages[i];
        if (chosen >> i & 1)
            g_array_append_val(targets, target);
    }
}

static void add_modes(GArray *targets, Target target, const Options *options) {
    const Family *family = target.processor->family;
    const Mode *only = options->mode                 ? mode_named(family, options->mode)
                       : target.suite->ignores_modes ? family->modes
                                                     : NULL;
    for (unsigned i = 0; i < family->mode_count; i++) {
        target.mode = &family->modes[i];
        target.profile = profile_of(target.processor, target.mode, target.edition);
        if (target.mode == only || !(only || options->mode))
            add_languages(targets, target, options);
    }
}

/* As bits. With no --target they are all that the suite has. */
static uint32_t chosen_architectures(const Options *options, const Suite *suite) {
    uint32_t amdgpu = architecture_bit(amdgpu_architecture());
    uint32_t all = suite->spans_architectures ? UINT32_MAX : amdgpu;
    if (options->architectures & ~all)
        refuse("the %s suite has no probes for %s", suite->name,
               architectures[g_bit_nth_lsf(options->architectures & ~all, -1)].name);
    return options->all_targets                              ? all & ~amdgpu
           : options->targets->len || options->architectures ? options->architectures
                                                             : all;
}

/* A suite that spans architectures takes a virtual processor for its architecture. */
static uint32_t remove_virtual(GPtrArray *chosen) {
    uint32_t whole = 0;
    for (unsigned i = chosen->len; i-- > 0;)
        if (dialect_of(chosen->pdata[i]))
            whole |= architecture_bit(space_map_architecture(g_ptr_array_remove_index(chosen, i)));
    return whole;
}

/* A compiler that takes nothing for AMDGPU gets the first virtual processor that it does take, or
 * all of them. */
static void add_virtual(GPtrArray *chosen, const CompilerKind *kind, const Options *options) {
    uint32_t taken = 0;
    for (unsigned i = 0; i < compiler_inputs_count; i++)
        taken |= compiler_inputs[i].kind == kind ? compiler_inputs[i].architectures : 0;
    if (taken & architecture_bit(amdgpu_architecture()))
        return;
    for (unsigned i = 0; i < virtual_processors_count; i++) {
        const Processor *processor = &virtual_processors[i];
        if (!(taken & architecture_bit(processor_architecture(processor))) ||
            !edition_documents(options->edition, processor))
            continue;
        g_ptr_array_add(chosen, (gpointer)processor);
        if (!options->all_targets)
            return;
    }
}

static void name_left_out(GString *names, const char *reason) {
    if (names->len)
        fprintf(stderr, "fenceline: --target all leaves out%s: %s\n", names->str, reason);
    g_string_free(names, TRUE);
}

/* Words that look like a processor, and not like a feature such as gfx9-insts. */
static GString *unknown_to_tables(const Compiler *compiler) {
    GString *names = g_string_new(NULL);
    g_auto(GStrv) words =
        g_strsplit_set(compiler && compiler->target_list ? compiler->target_list : "", " \t\n", -1);
    g_autoptr(GRegex) shape =
        g_regex_new("^gfx([0-9a-f]{3,}|[0-9-]+generic)$", G_REGEX_RAW, 0, NULL);
    for (char **word = words; *word; word++)
        if (g_regex_match(shape, *word, 0, NULL) && !processor_named(*word))
            g_string_append_printf(names, " %s", *word);
    return names;
}

void targets_name_left_out(const Options *options, const Compiler *compiler, bool are_probed) {
    if (!options->all_targets)
        return;
    GString *elsewhere = g_string_new(NULL), *undocumented = g_string_new(NULL),
            *lacking = g_string_new(NULL);
    for (const Processor *next = processors; next < processors + processors_count; next++) {
        if (!edition_documents(options->edition, next))
            g_string_append_printf(elsewhere, " %s", next->name);
        else if (are_probed && next->family->lacks_sequences)
            g_string_append_printf(undocumented, " %s", next->name);
        else if (!are_probed && !compiler_has(compiler, next))
            g_string_append_printf(lacking, " %s", next->name);
    }
    g_autofree char *edition = g_strdup_printf("not in edition %s", options->edition->name);
    name_left_out(elsewhere, edition);
    name_left_out(undocumented, "no documented sequences");
    name_left_out(lacking, "not in the compiler");
    name_left_out(unknown_to_tables(compiler), "in the compiler, but not in the tables");
}

/* A processor that was named must have sequences. */
static GPtrArray *named_with_sequences(const Options *options) {
    GPtrArray *chosen = g_ptr_array_new();
    FOR_EACH(const Processor, processor, options->targets) {
        if (!options->all_targets)
            require_sequences(processor);
        if (!processor->family->lacks_sequences)
            g_ptr_array_add(chosen, (gpointer)processor);
    }
    return chosen;
}

GArray *targets_chosen(const Options *options, const Compiler *compiler) {
    Target target = {.edition = options->edition,
                     .architecture = amdgpu_architecture(),
                     .suite = require_suite(options)};
    uint32_t whole = chosen_architectures(options, target.suite);
    g_autoptr(GPtrArray) chosen = named_with_sequences(options);
    targets_name_left_out(options, compiler, true);
    if (whole & architecture_bit(target.architecture))
        add_one_of_each_family(chosen, compiler, options->edition);
    if (compiler && (options->all_targets || !options->targets->len))
        add_virtual(chosen, compiler->kind, options);
    if (target.suite->spans_architectures)
        whole |= remove_virtual(chosen);

    GArray *targets = g_array_new(FALSE, FALSE, sizeof(Target));
    for (unsigned i = 0; i < chosen->len; i++) {
        target.processor = chosen->pdata[i];
        target.architecture = processor_architecture(target.processor);
        target.suite = suite_for(require_suite(options), target.processor);
        add_modes(targets, target, options);
    }
    if (chosen->len && !targets->len)
        require_mode(chosen->pdata[0], options->mode);
    target.processor = NULL;
    for (unsigned i = 0; i < architectures_count; i++) {
        target.architecture = &architectures[i];
        if (whole >> i & 1 && !architectures[i].is_amdgpu)
            add_languages(targets, target, options);
    }
    if (!targets->len)
        refuse("%s lists no processor that edition %s documents", options->compiler,
               options->edition->name);
    return targets;
}

bool target_is_chosen(const Options *options, const Target *target) {
    bool is_named = options->architectures & architecture_bit(target->architecture) ||
                    g_ptr_array_find(options->targets, target->processor, NULL);
    for (unsigned i = 0; !target->processor && i < options->targets->len; i++)
        is_named |= space_map_architecture(options->targets->pdata[i]) == target->architecture;
    return (!options->suite ||
            suite_for(require_suite(options), target->processor) == target->suite) &&
           require_languages(options) & language_bit(target->language) &&
           (is_named || options->all_targets ||
            !(options->targets->len || options->architectures)) &&
           (!options->mode ||
            (target->mode && !g_ascii_strcasecmp(options->mode, target->mode->name)));
}

char *why_no_probes(const Options *options, const Compiler *compiler) {
    GString *text = g_string_new("no probe");
    if (options->probe)
        g_string_append_printf(text, " matches '%s'", options->probe);
    g_string_append_printf(text, " in the %s suite", require_suite(options)->name);
    if (options->language)
        g_string_append_printf(text, " for --language %s", options->language);
    if (compiler)
        g_string_append_printf(text, ", among those that %s takes", compiler->kind->name);
    return g_string_free(text, FALSE);
}
