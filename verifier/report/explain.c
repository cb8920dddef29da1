#include "report/answers.h"

#include "base/printable.h"

#include "base/append.h"
#include "report/json.h"
#include "sequence/implemented.h"
#include "target/dialect.h"
#include "target/report.h"

#define INDENT "\n              "

enum { PLACE_WIDTH = 8 };

typedef struct Explainer {
    const Function *function;
    GString *text;
    json_t *instructions;
} Explainer;

static const char *meaning_of(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    const CacheOperation *operation = code_cache_operation(code, index);
    if (operation)
        return operation->description;
    if (code->isa->dialect && is_access(class) && code->instructions[index].qualifiers.policy)
        return code->isa->dialect->qualifiers[code->instructions[index].qualifiers.policy - 1]
            .means;
    if (!(class->memories & ~MEMORY_LOCAL))
        return class->scalar ? "Goes through the scalar cache, outside the memory model." : NULL;
    const Policy *policy = isa_policy(code->isa, class->effect, code->instructions[index].bits);
    return policy->valid ? string_at(policy->description) : "These cache bits are not defined.";
}

/* Cells that differ in ordering alone share a line: "store release|seq_cst system global". */
static void append_cells(const GPtrArray *list, GString *text) {
    const char *label = INDENT "implements ";
    for (unsigned i = 0; i < list->len; label = INDENT "           ") {
        const Cell *cell = list->pdata[i++];
        const char *after_operation =
            string_at(cell->name) + strlen(operation_names[cell->operation]);
        const char *rest = cell->ordering ? strchr(after_operation + 1, ' ') : after_operation;
        g_string_append_len(g_string_append(text, label), string_at(cell->name),
                            rest - string_at(cell->name));
        for (; i < list->len &&
               g_str_has_suffix(string_at(((const Cell *)list->pdata[i])->name), rest) &&
               cell->ordering;
             i++)
            g_string_append(g_string_append_c(text, '|'),
                            ordering_names[((const Cell *)list->pdata[i])->ordering]);
        g_string_append(text, rest);
    }
}

static void append_instruction(uint32_t index, const GPtrArray *implemented, void *context) {
    const Explainer *explainer = context;
    const Code *code = &explainer->function->code;
    GString *text = explainer->text;
    Place place = function_place(explainer->function, index);
    g_autofree char *instruction = code_text(code, index);
    bool has_address = !place.line && place.address;
    append_number(text, has_address ? place.address : place.line, has_address ? 16 : 10,
                  PLACE_WIDTH);
    append_printable(g_string_append(text, "  "), instruction);
    if (place.source_file) {
        append_printable(g_string_append(text, "  ; "), place.source_file);
        append_decimal(g_string_append_c(text, ':'), place.source_line);
    }
    const char *meaning = meaning_of(code, index);
    if (meaning)
        g_string_append(g_string_append(text, INDENT), meaning);
    append_cells(implemented, text);
    g_string_append_c(text, '\n');
}

void explain_as_text(const Function *function, GString *text) {
    const Code *code = &function->code;
    g_autofree char *symbol = function_name(function), *name = demangle_symbol(symbol);
    append_printable(g_string_append_c(text, '\n'), function->object);
    append_printable(g_string_append(text, ": "), name);
    g_string_append_printf(text, " (%s %s", code->processor->name,
                           code->is_kernel ? "kernel" : "function");
    if (code->processor->family->mode_count > 1)
        g_string_append_printf(text, ", %s mode", function_mode(function)->name);
    g_string_append(text, ")\n");
    visit_implemented(code, function_profile(function), append_instruction,
                      &(Explainer){function, text, NULL});
}

static void add_instruction(uint32_t index, const GPtrArray *implemented, void *context) {
    const Explainer *explainer = context;
    const Code *code = &explainer->function->code;
    Place place = function_place(explainer->function, index);
    g_autofree char *instruction = code_text(code, index);
    json_t *names = JSON_LIST(i, implemented->len,
                              json_string(string_at(((const Cell *)implemented->pdata[i])->name)));
    json_array_append_new(explainer->instructions,
                          json_pack("{sI so ss? so}", place.line ? "line" : "address",
                                    (json_int_t)(place.line ? place.line : place.address),
                                    "instruction", json_text(instruction), "policy",
                                    meaning_of(code, index), "implements", names));
}

void explain_as_json(const Function *function, GString *text) {
    const Code *code = &function->code;
    g_autofree char *symbol = function_name(function);
    Explainer explainer = {function, text, json_array()};
    visit_implemented(code, function_profile(function), add_instruction, &explainer);
    json_auto_t *object =
        json_pack("{so so so ss ss sb so}", "file", json_text(function->file), "object",
                  json_text(function->object), "function", json_text(symbol), "target",
                  code->processor->name, "mode", function_mode(function)->name, "kernel",
                  code->is_kernel, "instructions", explainer.instructions);
    g_autofree char *dumped = json_dumps(object, 0);
    g_string_append(g_string_append(text, ",\n "), dumped);
}
