/* Inputs, and telling them apart by content. */
#include "input/container/walk.h"

#include <elf.h>
#include <inttypes.h>

#define SPIRV_MAGIC "\x03\x02\x23\x07"

/* Parts that do not overlap visit a byte at most twice on each level. */
enum { MAX_DEPTH = 32, MAX_VISITS = 2 * MAX_DEPTH + 4, TEXT_SAMPLE = 4096 };

Input *input_new(const char *file, bool named, GBytes *bytes) {
    Input *input = g_atomic_rc_box_new0(Input);
    input->file = g_strdup(file);
    input->name = g_strdup(file);
    input->named = named;
    input->first_line = 1;
    input->bytes = bytes ? bytes : g_bytes_new(NULL, 0);
    return input;
}

Input *input_part(const Input *whole, uint64_t offset, uint64_t size, const char *label) {
    g_autofree char *readable = label ? g_utf8_make_valid(label, -1) : NULL;
    Input *part = g_atomic_rc_box_new(Input);
    *part = *whole;
    part->depth++;
    part->offset += offset;
    part->file = g_strdup(whole->file);
    part->name = g_strconcat(whole->name, readable, NULL);
    part->entry = g_strdup(whole->entry);
    part->problem = NULL;
    part->bytes = g_bytes_new_from_bytes(whole->bytes, offset, size);
    return part;
}

Input *input_of_text(const char *name, GBytes *bytes) {
    Input *input = input_new(name, true, bytes);
    input->kind = INPUT_TEXT;
    return input;
}

Input *input_ref(Input *input) {
    return g_atomic_rc_box_acquire(input);
}

static void input_clear(void *data) {
    Input *input = data;
    g_free(input->file);
    g_free(input->name);
    g_free(input->entry);
    g_free(input->problem);
    g_bytes_unref(input->bytes);
}

void input_unref(Input *input) {
    g_atomic_rc_box_release_full(input, input_clear);
}

char *input_describe_damage(const Input *input, uint64_t offset, const char *format,
                            va_list values) {
    g_autofree char *cause = g_strdup_vprintf(format, values);
    g_autofree char *readable = g_utf8_make_valid(cause, -1);
    return g_strdup_printf("offset 0x%" PRIx64 "%s: %s", input->offset + offset,
                           input->unpacked ? " of the decompressed data" : "", readable);
}

void walk_yield(Walk *walk, Input *input, InputKind kind) {
    input->kind = kind;
    walk->found += kind != INPUT_NO_GPU_CODE;
    walk->visit(input, walk->context);
}

void walk_report(Walk *walk, const Input *input, InputKind kind, const char *problem) {
    g_autoptr(Input) report = input_part(input, 0, 0, NULL);
    report->problem = g_strdup(problem);
    walk_yield(walk, report, kind);
}

void walk_refuse(Walk *walk, const Input *input, uint64_t offset, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *problem = input_describe_damage(input, offset, format, values);
    va_end(values);
    walk_report(walk, input, INPUT_REFUSED, problem);
}

static bool is_code_object(Span span) {
    size_t machine = offsetof(Elf64_Ehdr, e_machine);
    return span_has(span, 0, ELFMAG) && span_holds(span, machine, 2) &&
           number_at(span.data + machine, 2) == EM_AMDGPU;
}

static bool is_bundle(Span span) {
    /* A version number follows the short magic, which tells it from a word of text. */
    return span_has(span, 0, BUNDLE_MAGIC) || span_has(span, 0, PACKAGE_MAGIC) ||
           (span_has(span, 0, COMPRESSED_MAGIC) && (span.size < 6 || span.data[5] == 0));
}

static bool is_archive(Span span) {
    return span_has(span, 0, ARCHIVE_MAGIC) || span_has(span, 0, THIN_ARCHIVE_MAGIC);
}

static bool is_text(Span span) {
    bool is_utf16 = span_has(span, 0, "\xff\xfe") || span_has(span, 0, "\xfe\xff");
    /* A run-time compiler's output is often saved with the zero that ends its string. */
    return is_utf16 ||
           (span.size && *span.data && !memchr(span.data, 0, MIN(span.size - 1, TEXT_SAMPLE)));
}

/* What to say of a compiler's intermediate form; NULL for anything else. */
static const char *describe_intermediate(Span span) {
    if (span_has(span, 0, "BC\xc0\xde") || span_has(span, 0, "\xde\xc0\x17\x0b"))
        return "holds LLVM bitcode, not machine code: compile or link it first";
    if (span_has(span, 0, SPIRV_MAGIC))
        return "holds SPIR-V, not machine code: compile it for a processor first";
    return NULL;
}

bool walk_spend(Walk *walk, const Input *input, uint64_t bytes) {
    if (!walk->gave_up && bytes > walk->budget) {
        walk->gave_up = true;
        walk_refuse(walk, input, 0, "the parts of the file overlap many times over");
    }
    walk->budget -= MIN(bytes, walk->budget);
    return !walk->gave_up;
}

void walk_content(Walk *walk, Input *input) {
    Span span = span_of(input);
    if (!walk_spend(walk, input, span.size))
        return;
    if (input->depth > MAX_DEPTH) {
        walk->gave_up = true;
        walk_refuse(walk, input, 0, "containers nest more than %d deep", MAX_DEPTH);
    } else if (is_code_object(span) || span_has(span, 0, SPIRV_MAGIC)) {
        walk_yield(walk, input, INPUT_CODE_OBJECT);
    } else if (span_has(span, 0, ELFMAG)) {
        walk_host_file(walk, input);
    } else if (is_bundle(span)) {
        walk_bundles(walk, input);
    } else if (is_archive(span)) {
        walk_archive(walk, input);
    } else if (describe_intermediate(span) && !input->named &&
               memmem(span.data, span.size, "amdgcn-", 7)) {
        walk_report(walk, input, INPUT_NOT_COMPILED, describe_intermediate(span));
    } else if (is_text_bundle(span)) {
        walk_text_bundle(walk, input);
    } else if (is_text(span)) {
        walk_yield(walk, input, INPUT_TEXT);
    }
}

/* A thin archive's members are files of their own, after which its walk goes on. */
void walk_outermost(Walk *walk, Input *input) {
    uint64_t outer_budget = walk->budget;
    walk->budget = g_bytes_get_size(input->bytes) * MAX_VISITS;
    walk_content(walk, input);
    walk->budget = outer_budget;
    walk->gave_up = false;
}

void walk_whole(Walk *walk, Input *input) {
    size_t found = walk->found;
    walk_outermost(walk, input);
    if (walk->found > found)
        return;
    Span span = span_of(input);
    const char *problem = span.size ? describe_intermediate(span) : "is empty";
    walk_report(walk, input, INPUT_NO_GPU_CODE, problem ? problem : "holds no AMDGPU code");
}

void walk_entry(Walk *walk, const Input *container, uint64_t offset, uint64_t size,
                const char *id) {
    if (!walk_spend(walk, container, size))
        return;
    g_autofree char *label = g_strdup_printf("[%s]", id);
    g_autoptr(Input) entry = input_part(container, offset, size, label);
    g_free(entry->entry);
    entry->entry = g_utf8_make_valid(id, -1);
    Span span = span_of(entry);
    bool is_ours = strstr(id, "amdgcn") || strstr(id, "-amd-amd");
    const char *intermediate = describe_intermediate(span);

    /* An id alone never hides code: a host's entry may have GPU code of its own inside. */
    if (is_code_object(span) || is_bundle(span) || is_archive(span) ||
        (!is_ours && span_has(span, 0, ELFMAG)))
        walk_content(walk, entry);
    else if (is_ours && intermediate)
        walk_report(walk, entry, INPUT_NOT_COMPILED, intermediate);
    else if (is_ours && is_text(span))
        walk_yield(walk, entry, INPUT_TEXT);
    else if (is_ours && size)
        walk_refuse(walk, entry, 0, "the entry is not an AMDGPU code object");
}
