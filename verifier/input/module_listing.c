/* AMDGPU assembly, or a disassembly, as a module. */
#include "input/assembly.h"
#include "input/assembly_includes.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"
#include "input/listing_transcripts.h"
#include "input/module_form.h"

enum { LEAST_LISTED_SHARE = 4, BYTES_PER_STATEMENT = 64 };

const Processor *listed_processor(const ModuleSettings *settings, Text name,
                                  ModuleFailure *failure) {
    if (text_is_empty(name) && only_target(settings))
        return module_admit(settings, only_target(settings), failure);
    g_autofree char *copy = text_copy(name);
    const Processor *processor = text_is_empty(name) ? NULL : processor_named(copy);
    if (processor && !dialect_of(processor))
        return module_admit(settings, processor, failure);
    if (text_is_empty(name))
        return fail_with(&failure->refusal,
                         ": the text does not name its processor; give one --target");
    return fail_with(&failure->refusal, ": unknown processor %s", copy);
}

/* Computations after a function's last jump are padding, unless a label makes them reachable. */
static bool falls_through(const Listing *listing, const ListedFunction *function,
                          const Processor *processor) {
    const Label *labels = listing_labels(listing, function);
    uint32_t last_label = function->label_count ? labels[function->label_count - 1].statement : 0;
    for (uint32_t i = function->first_statement + function->statement_count;
         i-- > MAX(function->first_statement, last_label);) {
        Instruction instruction = {0};
        Text rest = listing_text_from(listing, i);
        assembly_look_up_mnemonic(processor, text_take_name(&rest), &instruction);
        Effect effect = class_of(processor->isa, &instruction)->effect;
        if (effect != EFFECT_OTHER)
            return !ends_path(effect);
    }
    return true;
}

enum { IS_READ = 1, MAY_LEAD_OUT = 2, KEEPS_CONVENTION = 4 };

static unsigned ways_of(const Code *code) {
    unsigned ways = IS_READ;
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect < EFFECT_JUMP || effect > EFFECT_CALL ||
            code->instructions[i].target != NO_INSTRUCTION)
            continue;
        ways |= effect >= EFFECT_INDIRECT && code_names_return_address(code, i) ? KEEPS_CONVENTION
                                                                                : MAY_LEAD_OUT;
    }
    return ways;
}

/* A label is taken for the target of a computed jump or a local call if it can start neither a
 * kernel nor a callee, and the code before it has a jump that may lead there. In a disassembly its
 * address tells it from a kernel's; elsewhere it must end in a return. `ways` is that of `last`, or
 * 0. */
static bool is_jumped_to(const Listing *listing, const ListedFunction *last, unsigned *ways,
                         ListedFunction next, const Processor *processor) {
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(Instruction));
    ListedFunction start = {.first_statement = next.first_statement, .statement_count = 1};
    Code code = assembly_read_function(listing, &start, processor, records);
    if (listing->is_disassembly && assembly_may_start_kernel(&code))
        return false;
    code = assembly_read_function(listing, &next, processor, records);
    if (ways_of(&code) & KEEPS_CONVENTION ||
        !(listing->is_disassembly || leaves_function(&code, code.count - 1)))
        return false;
    if (!*ways) {
        code = assembly_read_function(listing, last, processor, records);
        *ways = ways_of(&code);
    }
    return *ways == (IS_READ | MAY_LEAD_OUT);
}

/* A global label, or any label of a disassembly, looks like a function. It is none if code runs
 * into it. */
static void join_fallthroughs(Module *module) {
    ListedFunction *functions = (ListedFunction *)(void *)module->listing->functions->data;
    size_t count = MIN(module->function_count, 1);
    unsigned ways = 0;
    for (size_t i = 1; i < module->function_count; i++) {
        ListedFunction *last = &functions[count - 1];
        if (functions[i].may_continue && module->processors[i] &&
            (falls_through(module->listing, last, module->processors[i]) ||
             is_jumped_to(module->listing, last, &ways, functions[i], module->processors[i]))) {
            last->statement_count += functions[i].statement_count;
            last->label_count += functions[i].label_count;
            last->ends_with_file = functions[i].ends_with_file;
        } else {
            module->processors[count] = module->processors[i];
            functions[count++] = functions[i];
            ways = 0;
        }
    }
    module->function_count = count;
    g_array_set_size(module->listing->functions, count);
}

/* A document may show a listing, but then most of it is something else, or it sets the listing off.
 */
static Listing *read_other_listing(const Input *input, Text text) {
    g_auto(Transcript) transcript = transcript_new();
    if (!transcribe_rga_csv(text, &transcript) && !transcribe_debugger(text, &transcript) &&
        !transcribe_aco(text, &transcript) && !transcribe_rga(text, &transcript))
        return NULL;
    size_t line_count = 0;
    for (Text rest = text; !text_is_empty(rest);) {
        Text line = text_trimmed(text_statement(text_take_line(&rest)));
        line_count += !text_is_empty(line);
    }
    bool is_plain =
        (transcript.is_log || (size_t)transcript.line_count * LEAST_LISTED_SHARE >= line_count) &&
        !text_quotes_code(text);
    return input->named || is_plain ? transcript_read(&transcript) : NULL;
}

/* A part is checked with the file that includes it. */
static bool is_worth_reading(const Module *module, Text text, ModuleFailure *failure) {
    const Input *input = module->input;
    Includes includes = includes_of(input, module->settings);
    Nature nature = text_nature(text, &includes);
    if (nature == NATURE_DEFINITIONS && input->named)
        failure->refusal =
            g_strdup(": it defines macros and makes no code; check the file that includes it");
    if (nature == NATURE_PART && !input->named)
        return !is_included_by_neighbour(input, &includes);
    return nature >= NATURE_PART || (nature == NATURE_MIXED && input->named);
}

/* NULL for text that is not code. */
static Listing *read_text(const Module *module, ModuleFailure *failure) {
    const Input *input = module->input;
    g_autoptr(GBytes) bytes = without_decoration(input->bytes);
    Text text = text_of_file(bytes);
    if (text_announces_itself(text))
        return listing_of_bytes(bytes, NULL);
    Listing *listing = read_other_listing(input, text);
    if (listing)
        return listing;
    if (is_worth_reading(module, text, failure))
        return listing_of_bytes(bytes, NULL);
    if (!input->named || failure->refusal)
        return NULL;
    listing = listing_of_bytes(bytes, NULL);
    if (!listing->is_amdgpu && text_length(listing->text) <= UINT32_MAX)
        g_clear_pointer(&listing, listing_free);
    return listing;
}

static bool needs_assembler(const Module *module) {
    const GPtrArray *definitions = module->settings->definitions;
    const Listing *listing = module->listing;
    for (unsigned i = 0; definitions && i < definitions->len && !listing->is_disassembly; i++)
        if (text_uses_definition(listing->text, definitions->pdata[i]))
            return true;
    return listing->needs_assembler;
}

static bool choose_processors(Module *module, ModuleFailure *failure) {
    const Listing *listing = module->listing;
    if (listing->refusal)
        return fail_with(&failure->refusal, ":%u: %s",
                         listing->refusal_line + module->input->first_line - 1, listing->refusal);
    module->function_count = listing->functions->len;
    g_free(module->processors);
    module->processors = g_new0(const Processor *, module->function_count);
    bool any_selected = !module->function_count;
    for (size_t i = 0; i < module->function_count && !failure->refusal; i++) {
        Text name = listing_function(listing, i)->processor;
        module->processors[i] = i && name.at == listing_function(listing, i - 1)->processor.at
                                    ? module->processors[i - 1]
                                    : listed_processor(module->settings, name, failure);
        any_selected |= module->processors[i] != NULL;
    }
    return any_selected && !failure->refusal;
}

static bool decode_data(Module *module, ModuleFailure *failure) {
    g_auto(Transcript) transcript = transcript_new();
    transcribe_data(module->listing, module->processors, &transcript);
    listing_free(module->listing);
    module->listing = transcript_read(&transcript);
    return choose_processors(module, failure);
}

static bool open_listing(Module *module, ModuleFailure *failure) {
    size_t size;
    const char *text = g_bytes_get_data(module->input->bytes, &size);
    if (size > 1 && (uint8_t)*text >= 0xfe &&
        (memmem(text, size, "a\0m\0d\0g\0c\0n", 11) || memmem(text, size, "e\0n\0d\0p\0g\0m", 11)))
        return fail_with(&failure->refusal, ": the text is UTF-16; save it as UTF-8");
    if (size > 1 && !memchr(text, '\n', size) && memchr(text, '\r', size - 1)) {
        if (module->input->named || memmem(text, size, ".amdgcn_target", strlen(".amdgcn_target")))
            fail_with(&failure->refusal, ":1: its lines end in CR alone; save it with LF or CRLF");
        return false;
    }
    if (!(module->listing = read_text(module, failure)))
        return false;
    if (needs_assembler(module)) {
        g_clear_pointer(&module->listing, listing_free);
        return open_assembled(module, failure);
    }
    if (!choose_processors(module, failure) ||
        (module->listing->has_data && !decode_data(module, failure)))
        return false;
    join_fallthroughs(module);
    return true;
}

static size_t size_of(const Module *module, size_t index) {
    return listing_function(module->listing, index)->statement_count * (size_t)BYTES_PER_STATEMENT;
}

static void parse_function(Function *function, Workspace *workspace) {
    const Module *module = function->module;
    const ListedFunction *listed = listing_function(module->listing, function->index);
    if (!module->processors[function->index])
        return;
    if (listed->statement_count > MOST_INSTRUCTIONS) {
        g_autofree char *name = function_name(function);
        function->damage =
            g_strdup_printf(":%u: %s " PAST_INSTRUCTIONS, function_place(function, 0).line, name);
        return;
    }
    if (!workspace->records)
        workspace->records = g_array_new(FALSE, FALSE, sizeof(Instruction));
    Code *code = &function->code;
    *code = assembly_read_function(module->listing, listed, module->processors[function->index],
                                   workspace->records);
    Effect last = class_at(code, code->count - 1)->effect;
    if (listed->ends_with_file && !ends_path(last)) {
        g_autofree char *name = function_name(function);
        function->damage = g_strdup_printf(":%u: the file ends inside %s; it may be cut off",
                                           function_place(function, code->count - 1).line, name);
    }
    assembly_follow_jumps(module->listing, listed, code, &workspace->copies);
}

static char *name_of(const Function *function) {
    Text name = listing_function(function->module->listing, function->index)->name;
    return text_is_empty(name) ? g_strdup(UNNAMED) : text_copy(name);
}

static Place place_of(const Function *function, uint32_t instruction) {
    const Listing *listing = function->module->listing;
    uint32_t statement = listing_function(listing, function->index)->first_statement +
                         code_origin(&function->code, instruction);
    uint32_t line =
        listing_input_line(listing, g_array_index(listing->statements, Statement, statement).line);
    return (Place){.line = line + function->module->input->first_line - 1};
}

const ModuleForm listing_form = {open_listing, size_of, parse_function, name_of, place_of};
