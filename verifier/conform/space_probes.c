#include "conform/space_probes.h"

#include "conform/source.h"

enum { LEVEL = 2, MOST_INTEGER_BITS = 64 };

/* In the source, {Q} and {R} stand for the two qualifiers, {F} for the symbol, and {D} for what the
 * language puts before a function. */
static const struct {
    const char *name, *product, *source;
} QUESTIONS[ASK_COUNT] = {
    [ASK_NUMBER] = {"number", PRODUCT_IR, "{D}void {F}({Q}int *p) {}"},
    [ASK_SIZE] = {"size", PRODUCT_IR, "{D}int {F}(void) { return sizeof({Q}int *); }"},
    [ASK_NULL] = {"null", PRODUCT_IR, "{D}long {F}(void) { {Q}int *p = 0; return (long)p; }"},
    [ASK_SPELL] = {"spell", PRODUCT_MESSAGES, "{D}void {F}({Q}int *p) {}"},
    [ASK_ASSIGN] = {"assign", PRODUCT_MESSAGES, "{D}void {F}({Q}int *p) { {R}int *q = p; }"},
    [ASK_CAST] = {"cast", PRODUCT_MESSAGES, "{D}void {F}({Q}int *p) { {R}int *q = ({R}int *)p; }"},
    [ASK_WRITE] = {"write", PRODUCT_MESSAGES, "{D}void {F}({Q}int *p) { *p = 1; }"},
    [ASK_LOAD] = {"load", PRODUCT_ASSEMBLY, "{D}int {F}({Q}int *p) { return *p; }"},
    [ASK_STORE] = {"store", PRODUCT_ASSEMBLY, "{D}void {F}({Q}int *p, int value) { *p = value; }"}};

static NotationUse use_of(const Placement *placement) {
    return placement->spelling ? placement_spelling(placement)->notation->use : USE_QUALIFIER;
}

static bool is_numbered(const Placement *placement) {
    return placement->spelling && placement_spelling(placement)->is_numbered;
}

static bool is_pointer(const Placement *placement) {
    return use_of(placement) == USE_QUALIFIER && placement->standing != STANDING_REJECTED;
}

static bool can_access(const Target *target, const AddressSpace *space, SpaceQuestion question) {
    const SpaceReach *reach = target->processor ? space_reach(space, target->profile->isa) : NULL;
    return reach && reach->is_probed && (question == ASK_LOAD || space->is_writable);
}

static bool applies(const Target *target, SpaceQuestion question, const Placement *placement) {
    const SpaceNumber *number = &space_numbers[placement->number];
    switch (question) {
    case ASK_NUMBER:
        return is_pointer(placement) || use_of(placement) == USE_VARIABLE;
    case ASK_NULL:
        return is_pointer(placement) && number->has_null && number->bits <= MOST_INTEGER_BITS;
    case ASK_SPELL:
        return placement->standing == STANDING_REJECTED;
    case ASK_ASSIGN:
    case ASK_CAST:
        return is_pointer(placement) && !is_numbered(placement);
    case ASK_LOAD:
    case ASK_STORE:
        return is_pointer(placement) && placement->standing == STANDING_RULED &&
               can_access(target, number->space, question);
    default:
        return is_pointer(placement);
    }
}

static void add(GArray *probes, SpaceQuestion question, const void *subject, const void *other) {
    probes_add(probes, (Probe){NULL, subject, other, QUESTIONS[question].product,
                               .question = question, .level = LEVEL});
}

static void list_ir(const Target *target, GArray *probes) {
    for (const SpaceNumber *row = space_numbers; row < space_numbers + space_numbers_count; row++)
        for (SpaceQuestion question = ASK_LOAD; question < ASK_COUNT; question++)
            if (row->architectures & architecture_bit(target->architecture) &&
                can_access(target, row->space, question))
                add(probes, question, row, NULL);
}

static void list_source(const Target *target, GArray *probes) {
    unsigned count;
    const Placement *first = placements_of(target->language, target->architecture, &count);
    for (SpaceQuestion question = 0; question < ASK_COUNT; question++)
        for (const Placement *from = first; from < first + count; from++) {
            bool converts = question == ASK_ASSIGN || question == ASK_CAST;
            if (!applies(target, question, from))
                continue;
            if (!converts)
                add(probes, question, from, NULL);
            for (const Placement *to = first; converts && to < first + count; to++)
                if (to != from && applies(target, question, to))
                    add(probes, question, from, to);
        }
}

static void list(const Target *target, GArray *probes) {
    (is_llvm_ir(target->language) ? list_ir : list_source)(target, probes);
}

static void append_placement(const Placement *placement, GString *text) {
    const Spelling *spelling = placement_spelling(placement);
    if (spelling)
        g_string_append_printf(text, " %s %s", spelling->space->name, spelling->notation->name);
    else
        g_string_append(text, " unqualified");
}

/* Such as cast_local_attribute_to_unqualified_in_sycl. */
static void append_name(const Target *target, const Probe *probe, GString *text) {
    g_string_append(text, space_probe_question(probe));
    if (is_llvm_ir(target->language))
        g_string_append_printf(text, " %s", space_probe_number(target, probe)->space->name);
    else
        append_placement(probe->subject, text);
    if (probe->other)
        append_placement(probe->other, g_string_append(text, " to"));
    append_language(target->language, g_string_append(text, " in "));
}

const char *space_probe_question(const Probe *probe) {
    return QUESTIONS[probe->question].name;
}

const SpaceNumber *space_probe_number(const Target *target, const Probe *probe) {
    return is_llvm_ir(target->language)
               ? probe->subject
               : &space_numbers[((const Placement *)probe->subject)->number];
}

static void append_ir(GString *text, const Probe *probe, const char *symbol) {
    g_autofree char *pointer =
        g_strdup_printf("i32 addrspace(%u)* %%p", ((const SpaceNumber *)probe->subject)->number);
    if (probe->question == ASK_LOAD)
        g_string_append_printf(text,
                               "define i32 @%s(%s) {\n  %%value = load i32, %s, align 4\n"
                               "  ret i32 %%value\n}\n",
                               symbol, pointer, pointer);
    else
        g_string_append_printf(text,
                               "define void @%s(%s, i32 %%value) {\n"
                               "  store i32 %%value, %s, align 4\n  ret void\n}\n",
                               symbol, pointer, pointer);
}

/* A new string, which is empty for NULL. */
static char *qualifier_of(const Placement *placement) {
    g_autofree char *qualifier = placement ? placement_source(placement) : NULL;
    return g_strdup_printf("%s%s", SPACED(qualifier));
}

void space_probe_append(GString *text, const Target *target, const Probe *probe,
                        const char *symbol) {
    if (is_llvm_ir(target->language)) {
        append_ir(text, probe, symbol);
        return;
    }
    /* A variable is given a user, which must convert its address to an unqualified pointer. */
    bool is_variable = use_of(probe->subject) == USE_VARIABLE;
    const char *pattern = is_variable ? "{Q}int {F}; {D}int *{F}_user(void) { return &{F}; }"
                                      : QUESTIONS[probe->question].source;
    g_autofree char *own = qualifier_of(probe->subject), *other = qualifier_of(probe->other);
    g_autofree char *start = g_strdup_printf("%s%s", SPACED(target->language->function));
    g_autofree char *line = source_fill(
        pattern, (const char *[]){"{Q}", own, "{R}", other, "{F}", symbol, "{D}", start, NULL});
    g_string_append_printf(text, "%s\n", line);
}

static GString *write_probes(const Target *target, const Probe *probes, size_t count) {
    if (is_llvm_ir(target->language))
        return append_probes(probes_as_ir(target, probes, 0), target, probes, count,
                             space_probe_append);
    return source_file(g_string_new(NULL), target, probes, count, space_probe_append);
}

const Suite address_spaces_suite = {.name = "address-spaces",
                                    .ignores_modes = true,
                                    .spans_architectures = true,
                                    .list = list,
                                    .append_name = append_name,
                                    .write = write_probes,
                                    .judge_code = space_judge_code,
                                    .judge_text = space_judge_text};
