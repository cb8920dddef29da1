/* Puts LDS hazards into words. */
#include "rules/lds/hazard.h"

#include "rules/lds/in_flight.h"
#include "target/lds_form.h"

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

static const char *unproved(const Code *code, const LdsHazard *hazard) {
    static const char *const doubts[] = {
        [DOUBT_ADDRESS] = "their addresses are not known well enough to tell",
        [DOUBT_SHAPE] = "the shape of the work-group is not stated (.reqd_workgroup_size)",
        [DOUBT_CALLER] = "the kernel that calls this function decides which threads run it",
        [DOUBT_GROUP_SIZE] = "the size of the work-group is not stated (.max_flat_workgroup_size)",
        [DOUBT_BRANCH] = "it is not proved that a wave takes the branches that lead to both",
        [DOUBT_THREADS] = "it is not proved that the threads with those addresses take part"};
    if (hazard->excuse == EXCUSE_POLLED)
        return "a loop that polls a barrier in LDS may have awaited the copy";
    if (hazard->is_signalled && hazard->overlap.is_exact)
        return "a barrier in LDS may signal the copy, though no loop is seen to poll it first";
    if (hazard->is_elsewhere)
        return "it is not proved that these two barrier instructions meet";
    if (hazard->lacks_address)
        return "what the second touches is not known";
    if (lds_form_of(&code->instructions[hazard->source])->address == LDS_ADDRESS_UNKNOWN ||
        lds_form_of(&code->instructions[hazard->later])->address == LDS_ADDRESS_UNKNOWN)
        return "the operands of one do not show where in LDS it reaches";
    return doubts[hazard->overlap.is_exact ? hazard->doubt : DOUBT_ADDRESS];
}

static char *describe_overlap(const Code *code, const LdsHazard *hazard) {
    const Overlap *overlap = &hazard->overlap;
    if (overlap->certainty == OVERLAP_PROVED)
        return g_strdup_printf("both touch byte %u, in threads %u and %u", overlap->byte,
                               overlap->threads[0], overlap->threads[1]);
    return g_strdup_printf(
        "%sthey may touch the same bytes, but %s",
        hazard->is_elsewhere ? "that wave may arrive by another barrier instruction, and " : "",
        unproved(code, hazard));
}

/* The source, the place at which its wait belongs, and the access that it conflicts with. */
static void show(Finding *finding, const Code *code, uint32_t place, const LdsHazard *hazard) {
    const Isa *isa = code->isa;
    unsigned counter = isa->queues[lds_queue_of(isa, class_at(code, hazard->source))].counter;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, code_text(code, hazard->source));
    g_ptr_array_add(lines, code_text(code, place));
    if (hazard->later != place)
        g_ptr_array_add(lines, code_text(code, hazard->later));
    finding->excerpt = (Excerpt){lines, g_strdup(isa->counters[counter].wait), 1, false};
    finding->producer = class_at(code, hazard->source)->name;
    finding->awaited = 1U << counter;
}

static void report(Facts *facts, uint32_t place, const LdsHazard *hazard) {
    const Code *code = facts->code;
    const char *source = noun(code, hazard->source), *later = noun(code, hazard->later);
    g_autofree char *overlap = describe_overlap(code, hazard);
    Finding *finding =
        hazard->later == place
            ? finding_new(RULE_LDS_COPY_RACE, "%s can overtake %s; %s", later, source, overlap)
            : finding_new(RULE_LDS_PENDING_AT_BARRIER,
                          "%s is still outstanding at this barrier, and %s of another wave follows "
                          "it; %s",
                          source, later, overlap);
    bool is_proved = hazard->overlap.certainty == OVERLAP_PROVED;
    if (!is_proved)
        finding->severity = hazard->excuse ? SEVERITY_NOTE : SEVERITY_WARNING;
    finding->cause = g_strconcat(source, later, is_proved ? NULL : unproved(code, hazard), NULL);
    show(finding, code, place, hazard);
    facts_report(facts, place, finding);
}

void report_lds_hazards(Facts *facts, const LdsHazard *hazards) {
    for (uint32_t i = 0; i < facts->code->count; i++)
        if (hazards[i].overlap.certainty && (!hazards[i].excuse || facts->advice))
            report(facts, i, &hazards[i]);
}
