/* A code object as a module. */
#include "input/code_limits.h"
#include "input/module_form.h"

#include <inttypes.h>

/* An object that cannot be opened, as in an old format, may still show that --target leaves it out.
 */
static bool is_other_than_selected(const Module *module) {
    unsigned machine = code_object_machine(module->input);
    const GPtrArray *targets = module->settings->targets;
    FOR_EACH(const Processor, target, targets)
        if (machine && target->elf_machine == machine)
            return false;
    return machine != NO_MACHINE;
}

static bool open_object(Module *module, ModuleFailure *failure) {
    g_autofree char *problem = NULL;
    module->object = code_object_open(module->input, &problem);
    if (!module->object) {
        failure->refusal = g_strconcat(": ", problem, NULL);
        failure->lacks_target = is_other_than_selected(module);
        return false;
    }
    if (module->object->is_debug_only) {
        if (module->input->named)
            fail_with(&failure->refusal,
                      ": holds only debug information: check the file that it was split from");
        return false;
    }
    module->function_count = module->object->function_count;
    for (const Processor *next = processors; next < processors + processors_count; next++)
        if (next->elf_machine == module->object->machine)
            return (module->processor = module_admit(module->settings, next, failure));
    g_autofree char *id = code_object_target_id(module->object);
    failure->lacks_target = true;
    return fail_with(&failure->refusal, ": unknown processor %s%s(ELF machine 0x%x)", id ? id : "",
                     id ? " " : "", module->object->machine);
}

static size_t size_of(const Module *module, size_t index) {
    return module->object->functions[index].size;
}

static bool runs_into_next(const Function *function) {
    const CodeFunction *listed = &function->module->object->functions[function->index];
    return !listed->is_sized && function->index + 1 < function->module->function_count &&
           listed[1].bytes == listed->bytes + function->code.size && function->code.count &&
           !ends_path(class_at(&function->code, function->code.count - 1)->effect);
}

static void relocate(const void *context, Transfer *transfer) {
    const Function *function = context;
    const CodeObject *object = function->module->object;
    const CodeFunction *from = &object->functions[function->index];
    CodeTarget target;
    if (code_object_relocation(object, from, transfer->literal, transfer->base, &target))
        transfer->destination = target.function == from ? (int64_t)target.offset : -1;
}

static void decode_function(Function *function, Workspace *workspace) {
    Decoder *decoder = &workspace->decoder;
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
                        : result == DECODE_TOO_LARGE ? PAST_CODE
                        : runs_into_next(function)
                            ? "runs into the next global symbol; give it a .size"
                            : NULL;
    if (!cause) {
        Relocator relocator = {relocate, function};
        machine_follow_jumps(decoder, &function->code,
                             module->object->is_relocatable ? &relocator : NULL,
                             &workspace->copies);
        return;
    }
    const uint8_t *start = g_bytes_get_data(module->input->bytes, NULL);
    g_autofree char *name = function_name(function);
    function->damage = g_strdup_printf(": at offset 0x%" PRIx64 ": %s %s",
                                       module->input->offset + (listed->bytes - start) +
                                           (result == DECODE_TRUNCATED ? decoder->fault : 0),
                                       name, cause);
}

static char *name_of(const Function *function) {
    const CodeFunction *listed = &function->module->object->functions[function->index];
    return listed->name ? g_strdup(listed->name)
                        : g_strdup_printf("(unnamed at 0x%" PRIx64 ")", listed->address);
}

static Place place_of(const Function *function, uint32_t instruction) {
    CodeObject *object = function->module->object;
    const CodeFunction *listed = &object->functions[function->index];
    uint32_t offset = function->code.instructions[instruction].offset;
    Place place = {.address = listed->address + offset};
    if (!code_object_source_line(object, listed, offset, &place.source_file, &place.source_line))
        place.source_file = NULL;
    return place;
}

const ModuleForm object_form = {open_object, size_of, decode_function, name_of, place_of};
