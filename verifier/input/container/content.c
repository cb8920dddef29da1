/* Tells inputs apart by content, and hands each to its reader or to the visitor. */
#include "input/container/walk.h"

#include <elf.h>

/* Parts that do not overlap visit a byte at most twice on each level. */
enum { MAX_DEPTH = 32, MAX_VISITS = 2 * MAX_DEPTH + 4, TEXT_SAMPLE = 4096 };

void walk_yield(Walk *walk, Input *input, InputKind kind) {
    input->kind = kind;
    input->operand = walk->operand;
    walk->visits++;
    walk->visit(input, walk->context);
}

void walk_report(Walk *walk, const Input *input, InputKind kind, const char *problem) {
    g_autoptr(Input) report = input_part(input, 0, 0, NULL);
    report->problem = g_strdup(problem);
    walk_yield(walk, report, kind);
}

size_t walk_refuse(Walk *walk, const Input *input, uint64_t offset, const char *format, ...) {
    g_autofree char *problem = input_describe_damage(input, offset, FORMATTED(format));
    walk_report(walk, input, INPUT_REFUSED, problem);
    return 0;
}

bool walk_spend(Walk *walk, const Input *input, uint64_t bytes) {
    if (!walk->gave_up && bytes > walk->budget) {
        walk->gave_up = true;
        walk_refuse(walk, input, 0, "the parts of the file overlap many times over");
    }
    walk->budget -= MIN(bytes, walk->budget);
    return !walk->gave_up;
}

unsigned elf_machine(Span span) {
    size_t machine = offsetof(Elf64_Ehdr, e_machine);
    bool is_elf = span_has(span, 0, ELFMAG) && span_holds(span, machine, 2);
    return is_elf ? number_at(span.data + machine, 2) : EM_NONE;
}

/* A version number follows a magic of four letters, which tells it from a word of text. */
static bool has_versioned_magic(Span span, const char *magic) {
    return span_has(span, 0, magic) && (span.size < 6 || span.data[5] == 0);
}

static bool is_bundle(Span span) {
    return span_has(span, 0, COMPRESSED_MAGIC) ? has_versioned_magic(span, COMPRESSED_MAGIC)
                                               : bundle_reader_at(span, 0, true) != NULL;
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

static bool is_bitcode(Span span) {
    return span_has(span, 0, "BC\xc0\xde") || span_has(span, 0, "\xde\xc0\x17\x0b");
}

/* The triple stands in plain bytes among the names of its symbols. */
static Platform bitcode_platform(Span span) {
    static const struct {
        const char *triple;
        Platform platform;
    } known[] = {{"amdgcn-", PLATFORM_AMD},
                 {"-amd-amd", PLATFORM_AMD},
                 {"nvptx64-", PLATFORM_NVIDIA},
                 {"spir64-", PLATFORM_SPIRV},
                 {"spirv64-", PLATFORM_SPIRV}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (memmem(span.data, span.size, known[i].triple, strlen(known[i].triple)))
            return known[i].platform;
    return PLATFORM_NONE;
}

#define BITCODE_PROBLEM "holds LLVM bitcode, not machine code: compile or link it first"

static void walk_bitcode(Walk *walk, Input *input) {
    input->platform = bitcode_platform(span_of(input));
    walk_report(walk, input,
                input->platform && !input->named ? INPUT_NOT_COMPILED : INPUT_NO_GPU_CODE,
                BITCODE_PROBLEM);
}

bool walk_content(Walk *walk, Input *input) {
    Span span = span_of(input);
    const Wrapper *wrapper;
    if (!walk_spend(walk, input, span.size))
        return true;
    if (input->depth > MAX_DEPTH) {
        walk->gave_up = true;
        walk_refuse(walk, input, 0, "containers nest more than %d deep", MAX_DEPTH);
    } else if (elf_machine(span) == EM_AMDGPU || span_has(span, 0, SPIRV_MAGIC)) {
        walk_yield(walk, input, INPUT_CODE_OBJECT);
        walk_after_elf(walk, input);
    } else if (elf_machine(span) == EM_CUDA) {
        walk_cubin(walk, input);
    } else if (span_has(span, 0, ELFMAG)) {
        walk_host_file(walk, input);
    } else if (is_bundle(span)) {
        walk_bundles(walk, input);
    } else if (is_archive(span)) {
        walk_archive(walk, input);
    } else if (has_versioned_magic(span, KPACK_MAGIC)) {
        walk_kpack(walk, input);
    } else if ((wrapper = wrapper_of(span))) {
        walk_wrapped(walk, input, wrapper);
    } else if (is_bitcode(span)) {
        walk_bitcode(walk, input);
    } else if (is_text_bundle(span)) {
        walk_text_bundle(walk, input);
    } else if (!is_text(span)) {
        walk_embedded(walk, input);
        return false;
    } else if (!walk_pointer(walk, input)) {
        walk_yield(walk, input, INPUT_TEXT);
    }
    return true;
}

static void walk_appended_zip(Walk *walk, Input *input, size_t start) {
    size_t size = span_of(input).size;
    g_autoptr(Input) before = input_part(input, 0, start ? start : size, NULL);
    g_autoptr(Input) zip = input_part(input, start, size - start, NULL);
    before->named = false;
    if (start)
        walk_member(walk, before);
    else
        walk_content(walk, before);
    if (!walk->gave_up)
        walk_wrapped(walk, zip, wrapper_of((Span){(const uint8_t *)ZIP_MAGIC, strlen(ZIP_MAGIC)}));
}

void walk_member(Walk *walk, Input *input) {
    size_t visits = walk->visits, start;
    bool is_known = input->depth <= MAX_DEPTH && ends_in_zip(span_of(input), &start);
    if (is_known)
        walk_appended_zip(walk, input, start);
    else
        is_known = walk_content(walk, input);
    if (walk->visits > visits || walk->gave_up)
        return;
    g_autofree char *broken = is_known ? NULL : input_broken_promise(input);
    if (broken)
        walk_report(walk, input, INPUT_REFUSED, broken);
    else
        walk_report(walk, input, INPUT_NO_GPU_CODE,
                    g_bytes_get_size(input->bytes) ? "holds no AMDGPU code" : "is empty");
}

/* The archive that led to this file goes on afterwards, with what was left of its own budget. */
void walk_whole(Walk *walk, Input *input) {
    uint64_t outer_budget = walk->budget;
    walk->budget = g_bytes_get_size(input->bytes) * MAX_VISITS;
    if (input->entry && input->expanded)
        walk_image(walk, input);
    else
        walk_member(walk, input);
    walk->budget = outer_budget;
    walk->gave_up = false;
}

static void walk_text_image(Walk *walk, const Input *entry) {
    Span span = span_of(entry);
    while (span.size && !span.data[span.size - 1]) /* a container may fill up a string with zeros */
        span.size--;
    g_autoptr(Input) text = input_part(entry, 0, span.size, NULL);
    if (is_text(span_of(text)))
        walk_yield(walk, text, INPUT_TEXT);
    else if (entry->platform == PLATFORM_AMD)
        walk_refuse(walk, entry, 0, "the entry is not an AMDGPU code object");
    else
        walk_report(walk, entry, INPUT_UNREADABLE, "holds GPU code in a format that is not known");
}

void walk_image(Walk *walk, Input *entry) {
    Span span = span_of(entry);
    bool is_ours = entry->platform == PLATFORM_AMD, is_spirv = span_has(span, 0, SPIRV_MAGIC);

    /* An id alone never hides code: a host's entry may have GPU code of its own inside. */
    if (elf_machine(span) == EM_AMDGPU || is_bundle(span) || is_archive(span) ||
        (!is_ours && (span_has(span, 0, ELFMAG) || is_spirv)))
        walk_content(walk, entry);
    else if (is_spirv)
        walk_report(walk, entry, INPUT_NOT_COMPILED,
                    "holds SPIR-V, not machine code: compile it for a processor first");
    else if (entry->platform && is_bitcode(span))
        walk_report(walk, entry, INPUT_NOT_COMPILED, BITCODE_PROBLEM);
    else if (entry->platform && span.size)
        walk_text_image(walk, entry);
}

void walk_entry(Walk *walk, const Input *container, uint64_t offset, uint64_t size,
                const char *id) {
    if (!walk_spend(walk, container, size))
        return;
    g_autoptr(Input) entry = input_entry(container, offset, size, id);
    walk_image(walk, entry);
}
