/* Prints what the container layer finds, one tab-separated record a line.
 * usage: containers [--functions | --details] PATH...
 * --details adds the source line and the relocation of every word, asked for from two threads. */
#include "base/printable.h"
#include "input/container/code_object.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef enum Depth { SHOW_OBJECTS, SHOW_FUNCTIONS, SHOW_DETAILS } Depth;

static const char *const kind_names[] = {"object",     "text", "compressed", "not-compiled",
                                         "unreadable", "none", "refused"};

static void describe_target(GString *out, const char *label, size_t offset, CodeTarget target) {
    const char *name = target.function ? target.function->name : target.undefined;
    g_string_append_printf(out, "%s\t%zu\t%s+%zu\n", label, offset, name ? name : "?",
                           target.offset);
}

static void describe_word(GString *out, CodeObject *object, const CodeFunction *function,
                          size_t offset) {
    const char *file;
    unsigned line;
    if (code_object_source_line(object, function, offset, &file, &line))
        g_string_append_printf(out, "line\t%zu\t%s:%u\n", offset, file, line);
    /* A call's low half is the literal of the addition that follows the program counter's read. */
    CodeTarget target;
    if (code_object_relocation(object, function, offset, offset - 4, &target))
        describe_target(out, "relocation", offset, target);
}

static void describe_function(GString *out, CodeObject *object, const CodeFunction *function) {
    g_autofree char *name = demangle_symbol(function->name ? function->name : "-");
    g_string_append_printf(out, "demangled\t%s\n", name);
    describe_target(out, "before", 4, code_object_target_at(object, function, -4));
    const uint8_t *descriptor = function->descriptor;
    g_autofree char *code = g_base64_encode(function->bytes, function->size);
    g_autofree char *fields = g_base64_encode(descriptor, descriptor ? KERNEL_DESCRIPTOR_SIZE : 0);
    g_string_append_printf(out, "bytes\t%s\t%s\n", code, fields);
    for (size_t offset = 0; offset < function->size; offset += 4)
        describe_word(out, object, function, offset);
}

static char *describe_functions(CodeObject *object, Depth depth) {
    GString *out = g_string_new(NULL);
    for (size_t index = 0; index < object->function_count; index++) {
        const CodeFunction *function = &object->functions[index];
        const char *kind = function->is_kernel ? "entry" : "function";
        g_string_append_printf(out, "function\t%s\t%s\t%" PRIu64 "\t%zu\t%s\t%s\n",
                               function->name ? function->name : "-", function->section,
                               function->address, function->size,
                               function->descriptor ? "kernel" : kind,
                               function->is_sized ? "sized" : "unsized");
        if (depth == SHOW_DETAILS)
            describe_function(out, object, function);
    }
    if (depth == SHOW_DETAILS) {
        g_autofree char *target = code_object_target_id(object);
        g_string_append_printf(out, "target\t%s\n", target ? target : "-");
    }
    return g_string_free(out, FALSE);
}

static void *describe_details(void *object) {
    return describe_functions(object, SHOW_DETAILS);
}

static void print_functions(CodeObject *object, Depth depth) {
    GThread *rival = depth == SHOW_DETAILS ? g_thread_new(NULL, describe_details, object) : NULL;
    g_autofree char *text = describe_functions(object, depth);
    g_autofree char *again = rival ? g_thread_join(rival) : NULL;
    g_assert(!again || strcmp(text, again) == 0);
    fputs(text, stdout);
}

static void print_input(const Input *input, InputKind kind, const char *detail) {
    printf("%s\t%s\t%s\t%" PRIu64 "\t%s\n", kind_names[kind], input->name,
           input->named ? "named" : "found", input->offset, detail);
}

static void print_code_object(Input *input, Depth depth) {
    g_autofree char *problem = NULL;
    g_autoptr(CodeObject) object = code_object_open(input, &problem);
    if (!object) {
        print_input(input, INPUT_REFUSED, problem);
        return;
    }
    g_autofree char *detail =
        g_strdup_printf("machine 0x%x runtime %d v%u, %zu functions", object->machine,
                        object->runtime, object->version, object->function_count);
    print_input(input, INPUT_CODE_OBJECT, detail);
    if (depth > SHOW_OBJECTS)
        print_functions(object, depth);
}

static void visit(Input *input, void *depth) {
    if (input->kind == INPUT_COMPRESSED) {
        input_expand(input, visit, depth);
    } else if (input->kind == INPUT_CODE_OBJECT) {
        print_code_object(input, *(Depth *)depth);
    } else if (input->kind != INPUT_REPEATED) {
        g_autofree char *extent = g_strdup_printf(
            "%zu bytes from line %u", g_bytes_get_size(input->bytes), input->first_line);
        print_input(input, input->kind, input->problem ? input->problem : extent);
    }
}

int main(int count, const char **words) {
    Depth depth = SHOW_OBJECTS;
    if (count > 1 && strcmp(words[1], "--functions") == 0)
        depth = SHOW_FUNCTIONS;
    if (count > 1 && strcmp(words[1], "--details") == 0)
        depth = SHOW_DETAILS;
    int first = depth == SHOW_OBJECTS ? 1 : 2;
    input_walk(words + first, count - first, visit, &depth);
    return 0;
}
