/* The consumer's side of a hand-over, by a forward search from each poll or counter.
 *
 *     while (load(flag) == 0)     this load must pass the caches by, or the loop invalidate them
 *     invalidate                  without it,
 *     load(data)                  this can hit a line from before the flag was set
 */
#include "rules/races/handovers.h"

#include "base/arrays.h"
#include "flow/loops.h"
#include "sequence/breach.h"

/* No table lists the scalar cache's invalidates, so any request to that cache is taken for one. */
static bool loop_invalidates(const Handovers *handovers, Site poll) {
    const Cfg *cfg = handovers->search.cfg;
    bool is_scalar = class_at(handovers->code, poll.index)->scalar;
    unsigned served = 0;
    for (Events left = handovers->facts->events; left.first < left.end; left.first++) {
        const InstructionClass *class = class_at(handovers->code, *left.first);
        if ((is_scalar ? class->scalar && class->opaque : class->effect == EFFECT_CACHE) &&
            cfg_loop_holds(cfg, cfg_loop_of(cfg, poll.block), cfg_block_of(cfg, *left.first)))
            served |= is_scalar
                          ? all_operations(&handovers->recipes[ACQUIRE])
                          : serves(handovers->code, &handovers->recipes[ACQUIRE], *left.first);
    }
    return served == all_operations(&handovers->recipes[ACQUIRE]);
}

static void check_poll(Handovers *handovers, Site poll) {
    const Code *code = handovers->code;
    const Step *step = handovers->recipes[POLL].access;
    if (!step || reaches_agent(code, poll.index) || loop_invalidates(handovers, poll))
        return;
    handovers->suspects = true;
    if (!handovers->signals)
        return;
    g_autoptr(GString) bits = g_string_new(NULL);
    Instruction wanted = {.class_id = code->instructions[poll.index].class_id, .bits = step->bits};
    isa_spell_bits(code->isa, &wanted, bits);
    Finding *finding = finding_new(
        RULE_CACHED_POLL,
        "this loop can read a cached flag for ever, if another work-group sets it: the %s lacks%s, "
        "and the loop has no invalidate of agent scope",
        instruction_noun(code, poll.index), bits->len ? bits->str : " a cache bit");
    g_autofree char *text = code_text(code, poll.index);
    GString *fix = g_string_new(NULL);
    if (bits->len && !code->instructions[poll.index].bits)
        g_string_printf(fix, "%s%s", text, bits->str);
    finding->excerpt.replaces = fix->len;
    report_handover(handovers, finding, &handovers->recipes[POLL], step, poll.index, poll.index,
                    poll.index, fix);
}

/* A callee may invalidate, so a call ends the path. */
static Course step_to_load(void *context, Path *path) {
    Handovers *handovers = context;
    const Code *code = handovers->code;
    uint32_t index = path->site.index, signal = handovers->signal;
    const InstructionClass *class = class_at(code, index);
    if (index == signal || class->effect == EFFECT_CALL)
        return PATH_ENDS;
    path->stage |= serves(code, &handovers->recipes[ACQUIRE], index);
    unsigned all = all_operations(&handovers->recipes[ACQUIRE]);
    if (path->stage == (all | HAS_MOVED_ON))
        return PATH_ENDS;
    if (class->effect != EFFECT_LOAD && reaches_global_memory(code, index))
        path->stage |= HAS_MOVED_ON;
    if (class->effect != EFFECT_LOAD || !is_global_access(class) ||
        (class->scalar && (path->stage & all) == all) ||
        (handovers->signals && !signals_guards_load(handovers->signals, signal, index)))
        return PATH_GOES_ON;
    if (path->stage == all) {
        handovers->fresh_after[index] = signal + 1;
        return handovers->signals ? PATH_GOES_ON : PATH_ENDS;
    }
    if (reaches_agent(code, index)) { /* a streaming load may be so only by chance */
        const Step *streaming = handovers->recipes[STREAMING].access;
        if (!streaming || code->instructions[index].bits != streaming->bits)
            handovers->doubt = "other loads there pass the caches by, and may fetch all the data";
        return PATH_GOES_ON;
    }
    g_array_append_val(handovers->stale, index);
    path->stage |= HAS_MOVED_ON;
    return handovers->signals ? PATH_GOES_ON : SEARCH_ENDS;
}

static const char *doubt_load(const Handovers *handovers, uint32_t load) {
    if (handovers->fresh_after[load] == handovers->signal + 1)
        return "another path to it has one";
    return handovers->doubt ? handovers->doubt
                            : signals_doubt_load(handovers->signals, handovers->signal, load);
}

static void report_load(Handovers *handovers, uint32_t load) {
    const Recipe *acquire = &handovers->recipes[ACQUIRE];
    SignalPart part = handovers->parts[handovers->signal];
    const char *excuse = doubt_load(handovers, load);
    if (handovers->is_reported[load] || (excuse && !handovers->facts->advice))
        return;
    Finding *finding = finding_new(
        RULE_LOAD_WITHOUT_ACQUIRE,
        "this load can see stale data, if it reads what another work-group wrote: it follows %s "
        "with no invalidate of agent scope%s%s",
        part == PART_POLL     ? "a poll"
        : part == PART_GLANCE ? "the test of a flag"
                              : "the atomic that finds the last work-group",
        excuse ? "; but " : "", excuse ? excuse : "");
    finding->severity = excuse ? SEVERITY_NOTE : finding->severity;
    handovers->is_reported[load] = !excuse;
    GString *fix = g_string_new(NULL);
    /* The acquire's invalidates do not reach the scalar cache. */
    for (unsigned i = 0; !class_at(handovers->code, load)->scalar && i < acquire->operation_count;
         i++)
        add_line(fix, acquire->operations[i]);
    report_handover(handovers, finding, acquire, acquire->operations[0], handovers->signal, load,
                    load, fix);
}

static uint32_t note_reached(void *context, Arrival *arrival) {
    Handovers *handovers = context;
    handovers->reached_from[arrival->block] = handovers->signal + 1;
    return 1;
}

static bool reach_loads(Handovers *handovers, uint32_t block) {
    g_autofree bool *is_wanted = g_new0(bool, handovers->search.cfg->block_count);
    FOR_EACH(const uint32_t, load, handovers->stale) {
        is_wanted[cfg_block_of(handovers->search.cfg, *load)] = true;
    }
    return follow_feasible_paths(handovers, block, is_wanted, note_reached);
}

/* The first stale load that is in no doubt, or NO_INSTRUCTION. */
static uint32_t surest_load(const Handovers *handovers, bool must_be_reached) {
    FOR_EACH(const uint32_t, load, handovers->stale) {
        if ((!must_be_reached ||
             handovers->reached_from[cfg_block_of(handovers->search.cfg, *load)] ==
                 handovers->signal + 1) &&
            !doubt_load(handovers, *load))
            return *load;
    }
    return NO_INSTRUCTION;
}

/* One load speaks for all that follow a signal. */
static void check_acquire(Handovers *handovers, Site site) {
    bool is_poll = handovers->parts[site.index] == PART_POLL;
    bool is_packed = is_poll && polls_packed_words(handovers->facts, handovers->parts, site.index);
    handovers->signal = site.index;
    handovers->doubt = NULL;
    g_array_set_size(handovers->stale, 0);
    if (handovers->signals)
        signals_follow(handovers->signals, site.index);
    search_run(&handovers->search, FORWARD, (Path){.site = {site.block, site.index + 1}},
               step_to_load, handovers);
    handovers->suspects |= handovers->stale->len && (handovers->facts->advice || !is_packed);
    if (!handovers->signals || !handovers->stale->len)
        return;
    if (is_packed || (is_poll && signals_result_reaches(handovers->signals, false)))
        handovers->doubt = "the polled word may hold all the data";
    uint32_t load = surest_load(handovers, false),
             first = g_array_index(handovers->stale, uint32_t, 0);
    if (load != NO_INSTRUCTION && reach_loads(handovers, site.block))
        load = surest_load(handovers, true);
    if (load != NO_INSTRUCTION || doubt_load(handovers, first))
        report_load(handovers, load == NO_INSTRUCTION ? first : load);
}

/* The waves that skip a poll must wait for it at a barrier. */
static Course step_to_barrier(void *context, Path *path) {
    Handovers *handovers = context;
    Signals *signals = handovers->signals;
    uint32_t index = path->site.index, poll = handovers->signal;
    Effect effect = class_at(handovers->code, index)->effect;
    if (index == poll || effect == EFFECT_BARRIER || effect == EFFECT_CALL)
        return PATH_ENDS;
    if (effect != EFFECT_LOAD || !reaches_global_memory(handovers->code, index) ||
        (signals &&
         (handovers->is_reported[index] || !signals_guards_load(signals, poll, index) ||
          signals_doubt_load(signals, poll, index) || !signals_leaves_out(signals, poll, index))))
        return PATH_GOES_ON;
    handovers->suspects = true;
    if (signals)
        report_handover(
            handovers,
            finding_new(RULE_LOAD_WITHOUT_ACQUIRE,
                        "this load can come too early, if it reads what another work-group wrote: "
                        "only some waves poll the flag, and no barrier holds the others"),
            &handovers->recipes[ACQUIRE], NULL, poll, index, index, g_string_new(NULL));
    return SEARCH_ENDS;
}

void check_acquires(Handovers *handovers) {
    for (Events left = handovers->facts->events;
         left.first < left.end && budget_lasts(&handovers->budget); left.first++) {
        SignalPart part = handovers->parts[*left.first];
        if (part < PART_GLANCE || part > PART_COUNTER)
            continue;
        Site site = {cfg_block_of(handovers->search.cfg, *left.first), *left.first};
        if (part == PART_POLL && cfg_loop_of(handovers->search.cfg, site.block) == NO_BLOCK)
            continue;
        if (part == PART_POLL)
            check_poll(handovers, site);
        check_acquire(handovers, site);
        if (part == PART_POLL && may_speak_for_group(handovers->facts, site.index))
            search_run(&handovers->search, FORWARD, (Path){.site = {site.block, site.index + 1}},
                       step_to_barrier, handovers);
    }
}
