/* Puts LDS hazards into words. */
#include "check/lds_hazards/hazard.h"

#include "lds/window.h"

static const char *noun(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    bool writes = writes_lds(code, index);
    return class->effect == EFFECT_CALL      ? "a call"
           : class->only_computes            ? "a direct LDS read"
           : class->copies                   ? (writes ? "a copy into LDS" : "a copy out of LDS")
           : class->memories != MEMORY_LOCAL ? "a flat access"
           : class->effect == EFFECT_ATOMIC  ? "an LDS atomic"
                                             : (writes ? "an LDS write" : "an LDS read");
}

static char *describe_overlap(const Hazard *hazard) {
    const Overlap *overlap = &hazard->overlap;
    if (hazard->is_elsewhere)
        return g_strdup("that wave may arrive by another barrier instruction, and they may touch "
                        "the same bytes");
    if (overlap->certainty != OVERLAP_PROVED)
        return g_strdup("they may touch the same bytes");
    return g_strdup_printf("both touch byte %u, in threads %u and %u", overlap->byte,
                           overlap->threads[0], overlap->threads[1]);
}

/* The source, the place at which its wait belongs, and the access that it conflicts with. */
static void show(Finding *finding, const Code *code, uint32_t place, const Hazard *hazard) {
    const Isa *isa = code->isa;
    unsigned queue = lds_queue_of(isa, class_at(code, hazard->source));
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, code_text(code, hazard->source));
    g_ptr_array_add(lines, code_text(code, place));
    if (hazard->later != place)
        g_ptr_array_add(lines, code_text(code, hazard->later));
    finding->excerpt =
        (Excerpt){lines, g_strdup(isa->counters[isa->queues[queue].counter].wait), 1, false};
}

static void report(Inspection *inspection, uint32_t place, const Hazard *hazard, bool is_certain) {
    const Code *code = inspection->code;
    const char *source = noun(code, hazard->source), *later = noun(code, hazard->later);
    g_autofree char *overlap = describe_overlap(hazard);
    Finding *finding =
        hazard->later == place
            ? finding_new(RULE_LDS_COPY_RACE, "%s can overtake %s; %s", later, source, overlap)
            : finding_new(RULE_LDS_PENDING_AT_BARRIER,
                          "%s is still outstanding at this barrier, and %s of another wave follows "
                          "it; %s",
                          source, later, overlap);
    finding->severity = is_certain ? finding->severity : SEVERITY_WARNING;
    finding->cause = g_strconcat(source, later, NULL);
    show(finding, code, place, hazard);
    inspection_report(inspection, place, finding);
}

/* One that arrives at a barrier in memory may tell, unseen, that copies are complete. */
static bool has_unseen_waits(const Code *code) {
    unsigned copy_counters = 0, opaque_counters = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const InstructionClass *class = class_at(code, i);
        unsigned counter =
            class->queues ? 1U << code->isa->queues[__builtin_ctz(class->queues)].counter : 0;
        copy_counters |= class->copies ? counter : 0;
        opaque_counters |= class->opaque ? counter : 0;
    }
    return copy_counters & opaque_counters;
}

void report_lds_hazards(Inspection *inspection, const Hazard *hazards) {
    const Code *code = inspection->code;
    bool can_be_certain = !has_unseen_waits(code);
    for (uint32_t i = 0; i < code->count; i++) {
        const Hazard *hazard = &hazards[i];
        if (hazard->overlap.certainty)
            report(inspection, i, hazard,
                   can_be_certain && hazard->overlap.certainty == OVERLAP_PROVED);
    }
}
