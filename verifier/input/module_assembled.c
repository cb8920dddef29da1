/* Source that needs the assembler, as a module: the object made of it, with the source's lines. */
#include "input/assembler.h"
#include "input/assembly_includes.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"
#include "input/module_form.h"

static size_t size_of(const Module *module, size_t index) {
    return object_form.function_size(module, index);
}

static char *name_of(const Function *function) {
    return function->module->object->functions[function->index].name
               ? object_form.function_name(function)
               : g_strdup(UNNAMED);
}

static Place place_at(const Function *function, size_t offset) {
    const Module *module = function->module;
    const uint8_t *start = g_bytes_get_data(module->object->input->bytes, NULL);
    uint64_t position = module->object->functions[function->index].bytes - start + offset;
    size_t after = PARTITION_POINT(i, module->marks->len,
                                   g_array_index(module->marks, Mark, i).position <= position);
    Mark mark = after ? g_array_index(module->marks, Mark, after - 1) : (Mark){0};
    uint32_t lines_before = module->input->first_line - 1;
    Place place = {.file = mark.used.file,
                   .line = MAX(mark.used.line, 1) + (mark.used.file ? 0 : lines_before)};
    if (mark.written.line) {
        place.source_file = mark.written.file ? mark.written.file : module->input->file;
        place.source_line = mark.written.line + (mark.written.file ? 0 : lines_before);
    }
    return place;
}

static Place place_of(const Function *function, uint32_t instruction) {
    return place_at(function, function->code.instructions[instruction].offset);
}

/* Nobody sees the object, so damage is placed at the function's last line. */
static void decode_function(Function *function, Workspace *workspace) {
    object_form.read_function(function, workspace);
    if (!function->damage)
        return;
    g_autofree char *damage = function->damage;
    const char *cause = strstr(damage + 1, ": ");
    Place place = place_at(function, size_of(function->module, function->index) - 1);
    function->damage =
        g_strdup_printf("%s%s:%u%s", place.file ? ": " : "", place.file ? place.file : "",
                        place.line, cause ? cause : damage);
}

static const ModuleForm assembled_form = {NULL, size_of, decode_function, name_of, place_of};

bool text_uses_definition(Text text, const char *definition) {
    size_t length = strcspn(definition, "=(");
    for (const char *at = text.at; (at = memmem(at, text.end - at, definition, length)); at++)
        if ((at == text.at || !character_is(at[-1], CHARACTER_NAME)) &&
            (at + length == text.end || !character_is(at[length], CHARACTER_NAME)))
            return true;
    return false;
}

static bool needs_preprocessor(Text text, const GPtrArray *definitions) {
    FOR_EACH(const char, definition, definitions)
        if (definition_is_text(definition) && text_uses_definition(text, definition))
            return true;
    SourceLines lines = {.rest = text};
    for (SourceLine line; source_next_line(&lines, &line);)
        if ((line.kind == LINE_HASH || line.kind == LINE_IN_BLOCK) &&
            text_starts_with(text_trimmed(line.whole), "#") &&
            source_needs_preprocessor(text_trimmed(line.whole)))
            return true;
    return false;
}

static const Processor *named_processor(const char *target_id) {
    g_autofree char *name = text_copy(processor_in_target(text_of(target_id)));
    return processor_named(name);
}

/* Conditions may choose among several targets, and then --target must say which is meant. */
static bool choose_target(Assembling *assembling, const MarkedSource *source,
                          const ModuleSettings *settings, ModuleFailure *failure) {
    const char *chosen = NULL;
    bool names_several = false;
    FOR_EACH(const char, id, source->targets) {
        if (strchr(id, '\\')) /* a macro computes it */
            continue;
        names_several |= chosen && named_processor(id) != named_processor(chosen);
        if (!chosen || (named_processor(chosen) != only_target(settings) &&
                        named_processor(id) == only_target(settings)))
            chosen = id;
    }
    if (names_several && !only_target(settings))
        return fail_with(&failure->refusal,
                         ": the text names several processors; give one --target");
    assembling->target_id = chosen;
    assembling->processor =
        listed_processor(settings, processor_in_target(text_of(chosen ? chosen : "")), failure);
    return assembling->processor;
}

/* The preprocessor defines macros such as __gfx942__, so it is told the target if that is plain. */
static GBytes *preprocess(const Assembling *assembling, Text text, const ModuleSettings *settings,
                          char **refusal) {
    Assembling told = *assembling;
    g_auto(MarkedSource) source = marked_source_new(text, &(Includes){0}, false);
    told.processor = source.targets->len == 1 ? named_processor(source.targets->pdata[0]) : NULL;
    told.processor = told.processor ? told.processor : only_target(settings);
    return assembler_preprocess(&told, text, refusal);
}

static bool open_object(Module *module, const Assembling *assembling, const MarkedSource *source,
                        ModuleFailure *failure) {
    GBytes *bytes = assembler_assemble(assembling, source, &failure->refusal);
    if (!bytes)
        return false;
    g_autoptr(Input) made = input_of_text(module->input->name, bytes);
    g_autofree char *problem = NULL;
    if (!(module->object = code_object_open(made, &problem)))
        return fail_with(&failure->refusal, ": in the object that the assembler made: %s", problem);
    Origin stray = {0};
    module->marks = marked_source_read_marks(source, bytes, &stray);
    if (stray.line)
        return fail_with(&failure->refusal, "%s%s:%u: " STRAY_INSTRUCTION, stray.file ? ": " : "",
                         stray.file ? stray.file : "", stray.line);
    if (!module->object->function_count && source->has_instructions) {
        if (module->input->named || text_nature(text_of_file(module->input->bytes),
                                                assembling->includes) != NATURE_DEFINITIONS)
            fail_with(&failure->refusal,
                      ": none of its instructions was assembled; a condition may need -D");
        return false;
    }
    module->processor = assembling->processor;
    module->function_count = module->object->function_count;
    module->form = &assembled_form;
    return true;
}

bool open_assembled(Module *module, ModuleFailure *failure) {
    const ModuleSettings *settings = module->settings;
    Text text = text_of_file(module->input->bytes);
    if (text_length(text) > MOST_SOURCE_MIB << 20)
        return fail_with(&failure->refusal, ": it needs an assembler, and is " PAST_SOURCE);
    Includes includes = includes_of(module->input, settings);
    Assembling assembling = {module->input, &includes, .definitions = settings->definitions};
    g_autoptr(GBytes) preprocessed = NULL;
    if (needs_preprocessor(text, settings->definitions)) {
        if (!(preprocessed = preprocess(&assembling, text, settings, &failure->refusal)))
            return false;
        text = text_of_file(preprocessed);
    }
    g_auto(MarkedSource) source = marked_source_new(text, &includes, preprocessed != NULL);
    if (source.problem)
        return fail_with(&failure->refusal, ": %s", source.problem);
    return choose_target(&assembling, &source, settings, failure) &&
           open_object(module, &assembling, &source, failure);
}
