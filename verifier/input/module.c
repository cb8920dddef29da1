#include "input/module.h"

#include "input/assembly.h"

#include <inttypes.h>

enum { SAMPLED_STATEMENTS = 64, BYTES_PER_STATEMENT = 64 };

/* Gives the processor if it is to be checked. Otherwise says why not. */
static const Processor *admit(const ModuleSettings *settings, const Processor *processor,
                              ModuleFailure *failure) {
    if (settings->targets->len &&
        !g_ptr_array_find((GPtrArray *)settings->targets, processor, NULL))
        failure->unselected = processor;
    else if (!edition_documents(settings->edition, processor))
        failure->refusal = g_strdup_printf(": edition %s does not document %s; --edition %s does",
                                           settings->edition->name, processor->name,
                                           editions[processor->last_edition].name);
    else
        return processor;
    return NULL;
}

static bool open_object(Module *module, ModuleFailure *failure) {
    g_autofree char *problem = NULL;
    module->object = code_object_open(module->input, &problem);
    if (!module->object) {
        failure->refusal = g_strconcat(": ", problem, NULL);
        return false;
    }
    module->function_count = module->object->function_count;
    for (const Processor *next = processors; next < processors + processors_count; next++)
        if (next->elf_machine == module->object->machine)
            return (module->processor = admit(module->settings, next, failure));
    g_autofree char *id = code_object_target_id(module->object);
    if (!module->settings->targets->len || module->input->depth == 0)
        failure->refusal = g_strdup_printf(": unknown processor %s%s(ELF machine 0x%x)",
                                           id ? id : "", id ? " " : "", module->object->machine);
    return false;
}

static Text statement_mnemonic(const Listing *listing, uint32_t index) {
    Text rest = {listing->text.at + g_array_index(listing->statements, Statement, index).offset,
                 listing->text.end};
    return text_take_name(&rest);
}

/* For text that names no target: do most of its first statements have an AMDGPU mnemonic? */
static bool looks_like_assembly(const Listing *listing) {
    unsigned sampled = MIN(listing->statements->len, SAMPLED_STATEMENTS), known = 0;
    for (unsigned i = 0; i < sampled; i++) {
        Text mnemonic = statement_mnemonic(listing, i);
        Instruction instruction = {0};
        for (unsigned k = 0; k < processors_count && !instruction.class_id; k++)
            assembly_look_up_mnemonic(&processors[k], mnemonic, &instruction);
        known += instruction.class_id != 0;
    }
    return known && known * 2 >= sampled;
}

static const Processor *listed_processor(const ModuleSettings *settings, Text name,
                                         ModuleFailure *failure) {
    if (text_is_empty(name) && settings->targets->len == 1 &&
        !dialect_of(settings->targets->pdata[0]))
        return settings->targets->pdata[0];
    g_autofree char *copy = text_copy(name);
    const Processor *processor = text_is_empty(name) ? NULL : processor_named(copy);
    if (processor && !dialect_of(processor))
        return admit(settings, processor, failure);
    failure->refusal = text_is_empty(name)
                           ? g_strdup(": the text does not name its processor; give one --target")
                           : g_strdup_printf(": unknown processor %s", copy);
    return NULL;
}

static bool ends_path(Effect effect) {
    return effect == EFFECT_END || effect == EFFECT_JUMP || effect == EFFECT_INDIRECT;
}

/* Computations after a function's last jump are padding, unless a label makes them reachable. */
static bool falls_through(const Listing *listing, const ListedFunction *function,
                          const Processor *processor) {
    const Label *labels = &g_array_index(listing->labels, Label, function->first_label);
    uint32_t last_label = function->label_count ? labels[function->label_count - 1].statement : 0;
    for (uint32_t i = function->first_statement + function->statement_count;
         i-- > MAX(function->first_statement, last_label);) {
        Instruction instruction = {0};
        assembly_look_up_mnemonic(processor, statement_mnemonic(listing, i), &instruction);
        Effect effect = class_of(processor->isa, &instruction)->effect;
        if (effect != EFFECT_OTHER)
            return !ends_path(effect);
    }
    return true;
}

/* A global label, or any label of a disassembly, looks like a function. It is none if code runs
 * into it. */
static void join_fallthroughs(Module *module) {
    ListedFunction *functions = (ListedFunction *)(void *)module->listing->functions->data;
    size_t count = MIN(module->function_count, 1);
    for (size_t i = 1; i < module->function_count; i++) {
        ListedFunction *last = &functions[count - 1];
        if (functions[i].may_continue && module->processors[i] &&
            falls_through(module->listing, last, module->processors[i])) {
            last->statement_count += functions[i].statement_count;
            last->label_count += functions[i].label_count;
            last->ends_with_file = functions[i].ends_with_file;
        } else {
            module->processors[count] = module->processors[i];
            functions[count++] = functions[i];
        }
    }
    module->function_count = count;
    g_array_set_size(module->listing->functions, count);
}

static bool open_listing(Module *module, ModuleFailure *failure) {
    size_t size;
    const char *text = g_bytes_get_data(module->input->bytes, &size);
    if (size > 1 && (uint8_t)*text >= 0xfe && memmem(text, size, "a\0m\0d\0g\0c\0n", 11)) {
        failure->refusal = g_strdup(": the text is UTF-16; save it as UTF-8");
        return false;
    }
    const Listing *listing = module->listing = listing_read(size ? text : "", size);
    if (!listing->is_amdgpu && !looks_like_assembly(listing) &&
        !(listing->refusal && module->input->named))
        return false;
    if (listing->refusal) {
        failure->refusal = g_strdup_printf(
            ":%u: %s", listing->refusal_line + module->input->first_line - 1, listing->refusal);
        return false;
    }
    module->function_count = listing->functions->len;
    module->processors = g_new0(const Processor *, module->function_count);
    bool any_selected = !module->function_count;
    for (size_t i = 0; i < module->function_count && !failure->refusal; i++) {
        Text name = listing_function(listing, i)->processor;
        module->processors[i] = i && name.at == listing_function(listing, i - 1)->processor.at
                                    ? module->processors[i - 1]
                                    : listed_processor(module->settings, name, failure);
        any_selected |= module->processors[i] != NULL;
    }
    if (!any_selected || failure->refusal)
        return false;
    join_fallthroughs(module);
    return true;
}

/* A folder may hold code for targets that the tables leave out, such as Vulkan's SPIR-V. */
static bool open_unit(Module *module, ModuleFailure *failure) {
    Unit *unit = module->unit;
    if (unit->refusal) {
        if (unit->processor || module->input->named)
            failure->refusal = g_steal_pointer(&unit->refusal);
        return false;
    }
    module->function_count = unit->functions->len;
    return (module->processor = admit(module->settings, unit->processor, failure));
}

Module *module_open(Input *input, const ModuleSettings *settings, ModuleFailure *failure) {
    Module *module = g_atomic_rc_box_new0(Module);
    module->settings = settings;
    module->input = input_ref(input);
    *failure = (ModuleFailure){0};
    module->unit = unit_read(g_bytes_get_data(input->bytes, NULL), g_bytes_get_size(input->bytes));
    if ((module->unit                ? open_unit
         : input->kind == INPUT_TEXT ? open_listing
                                     : open_object)(module, failure))
        return module;
    module_unref(module);
    return NULL;
}

Module *module_ref(Module *module) {
    return g_atomic_rc_box_acquire(module);
}

static void module_clear(gpointer data) {
    Module *module = data;
    g_clear_pointer(&module->object, code_object_close);
    g_clear_pointer(&module->listing, listing_free);
    g_clear_pointer(&module->unit, unit_free);
    g_free(module->processors);
    g_free(module->inherited_modes);
    g_free(module->group_sizes);
    input_unref(module->input);
}

void module_unref(Module *module) {
    g_atomic_rc_box_release_full(module, module_clear);
}

size_t module_function_size(const Module *module, size_t index) {
    if (module->unit)
        return unit_function(module->unit, index)->count * sizeof(Instruction);
    return module->object ? module->object->functions[index].size
                          : listing_function(module->listing, index)->statement_count *
                                (size_t)BYTES_PER_STATEMENT;
}

void workspace_clear(Workspace *workspace) {
    decoder_clear(&workspace->decoder);
    g_clear_pointer(&workspace->records, g_array_unref);
}

static bool runs_into_next(const Function *function) {
    const CodeFunction *listed = &function->module->object->functions[function->index];
    return !listed->is_sized && function->index + 1 < function->module->function_count &&
           listed[1].bytes == listed->bytes + function->code.size && function->code.count &&
           !ends_path(class_at(&function->code, function->code.count - 1)->effect);
}

static void decode_function(Function *function, Decoder *decoder) {
    const Module *module = function->module;
    const CodeFunction *listed = &module->object->functions[function->index];
    function->code = (Code){.processor = module->processor,
                            .is_kernel = listed->is_kernel,
                            .wave64 = machine_is_wave64(module->processor, listed->descriptor),
                            .bytes = listed->bytes,
                            .size = listed->size};
    DecodeResult result = machine_decode(decoder, &function->code);
    /* Zeros that were taken for padding may be the end of the last instruction. */
    while (result == DECODE_TRUNCATED &&
           function->code.size + WORD_BYTES <= listed->size + listed->padding) {
        function->code.size += WORD_BYTES;
        result = machine_decode(decoder, &function->code);
    }
    const char *cause = result == DECODE_TRUNCATED   ? "ends inside an instruction"
                        : result == DECODE_TOO_LARGE ? "is larger than 1 GiB"
                        : runs_into_next(function)
                            ? "runs into the next global symbol; give it a .size"
                            : NULL;
    if (!cause)
        return;
    const uint8_t *start = g_bytes_get_data(module->input->bytes, NULL);
    g_autofree char *name = function_name(function);
    function->damage = g_strdup_printf(": at offset 0x%" PRIx64 ": %s %s",
                                       module->input->offset + (listed->bytes - start) +
                                           (result == DECODE_TRUNCATED ? decoder->fault : 0),
                                       name, cause);
}

/* Code that never returns can only be an entry point. */
static bool never_returns(const Code *code) {
    for (uint32_t i = code->count; i-- > 0;)
        if (leaves_function(code, i))
            return false;
    return true;
}

static void parse_function(Function *function, Workspace *workspace) {
    const Module *module = function->module;
    const ListedFunction *listed = listing_function(module->listing, function->index);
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
}

Function module_read_function(Module *module, size_t index, Workspace *workspace) {
    Function function = {.module = module, .index = index};
    if (module->unit)
        function.code = unit_code(module->unit, index);
    else if (module->object)
        decode_function(&function, &workspace->decoder);
    else if (module->processors[index])
        parse_function(&function, workspace);
    function.code.is_kernel = function.code.is_kernel || never_returns(&function.code);
    return function;
}

char *function_name(const Function *function) {
    const Module *module = function->module;
    if (module->unit)
        return g_strdup(unit_function(module->unit, function->index)->name);
    if (module->listing) {
        Text name = listing_function(module->listing, function->index)->name;
        return text_is_empty(name) ? g_strdup("(unnamed)") : text_copy(name);
    }
    const CodeFunction *listed = &module->object->functions[function->index];
    return listed->name ? g_strdup(listed->name)
                        : g_strdup_printf("(unnamed at 0x%" PRIx64 ")", listed->address);
}

Place function_place(const Function *function, uint32_t instruction) {
    const Module *module = function->module;
    Place place = {0};
    if (module->unit) {
        uint32_t record = unit_function(module->unit, function->index)->first + instruction;
        if (module->unit->lines)
            place.line = g_array_index(module->unit->lines, uint32_t, record) +
                         module->input->first_line - 1;
        else
            place.address = unit_record(module->unit, record)->offset;
        return place;
    }
    if (module->listing) {
        place.line = listing_line(module->listing,
                                  listing_function(module->listing, function->index), instruction) +
                     module->input->first_line - 1;
        return place;
    }
    const CodeFunction *listed = &module->object->functions[function->index];
    uint32_t offset = function->code.instructions[instruction].offset;
    place.address = listed->address + offset;
    if (!code_object_source_line(module->object, listed, offset, &place.source_file,
                                 &place.source_line))
        place.source_file = NULL;
    return place;
}
