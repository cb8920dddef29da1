/* Gathers LDS hazards by the wait that mends them, and puts each such wait into words.
 *
 *     copy A; copy B; copy C
 *     read A                     This needs a wait for 2, and the next one for 1.
 *     read B                     So one wait for 1 is offered at the first, and lists the second.
 */
#include "rules/lds/hazard.h"

#include "base/bits.h"
#include "flow/counters.h"
#include "rules/lds/in_flight.h"
#include "target/lds_form.h"
#include "target/spelling.h"
#include "value/paths.h"

/* Of a rule's budget, the search for the arguments that a path needs may take one part in so many.
 */
enum { WORDING_SHARE = 256 };

typedef struct Wait {
    uint32_t place;
    const LdsHazard *worst;
    uint8_t counts[MAX_COUNTERS];
    GArray *accesses; /* the later ones of its hazards */
    bool is_joined;   /* it stands for the copies of a routine */
} Wait;

/* For each queue: the last wait that was offered on every path, and the most that came since. */
typedef struct Offered {
    Wait *waits[MAX_QUEUES];
    uint8_t since[MAX_QUEUES];
    bool is_reached;
} Offered;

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
    return doubts[hazard->overlap.doubt];
}

static char *describe_overlap(const Code *code, const LdsHazard *hazard, const char *when) {
    const Overlap *overlap = &hazard->overlap;
    if (overlap->certainty != OVERLAP_PROVED)
        return g_strdup_printf(
            "%sthey may touch the same bytes, but %s",
            hazard->is_elsewhere ? "that wave may arrive by another barrier instruction, and " : "",
            unproved(code, hazard));
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    overlap->threads[0] == overlap->threads[1]
                        ? "both touch byte %u, in thread %u"
                        : "both touch byte %u, in threads %u and %u",
                    overlap->byte, overlap->threads[0], overlap->threads[1]);
    if (overlap->argument)
        g_string_append_printf(text, ", when the argument at offset 0x%x is %d",
                               overlap->argument - 1, (int32_t)overlap->number);
    if (when)
        g_string_append_printf(text, overlap->argument ? ", and %s" : ", when %s", when);
    return g_string_free(text, FALSE);
}

/* Follows the source of one hazard to the place of its wait. A stage is 1 + its age. */
typedef struct Tracer {
    Facts *facts;
    Conditions *conditions; /* NULL until a hazard needs them, as are the paths */
    Paths *paths;
    Budget budget;
    bool *is_wanted;
    const LdsHazard *hazard;
    GPtrArray *arrivals; /* at that place, with the source in flight */
} Tracer;

static uint32_t carry_source(void *context, Arrival *arrival) {
    const Tracer *tracer = context;
    const LdsHazard *hazard = tracer->hazard;
    const Block *block = &tracer->conditions->cfg->blocks[arrival->block];
    uint8_t age = arrival->from ? arrival->stage - 1 : 0;
    for (Events left = events_between(
             tracer->facts->events, arrival->from ? block->first : hazard->source + 1, block->end);
         left.first < left.end; left.first++) {
        if (*left.first == hazard->place)
            g_ptr_array_add(tracer->arrivals, arrival);
        if (!in_flight_outlasts(tracer->facts->code, *left.first, hazard->queue, &age))
            return NO_STAGE;
    }
    return age + 1;
}

/* A new string that says which arguments all the paths of a hazard need, or NULL. */
static char *describe_paths(Tracer *tracer, const LdsHazard *hazard) {
    const Cfg *cfg = facts_cfg(tracer->facts);
    uint32_t from = cfg_block_of(cfg, hazard->source), to = cfg_block_of(cfg, hazard->place);
    if (hazard->excuse || hazard->overlap.certainty != OVERLAP_PROVED ||
        (from == to && hazard->source < hazard->place) || !budget_lasts(&tracer->budget))
        return NULL;
    if (!tracer->paths) {
        cfg_add_ancestors(cfg, tracer->is_wanted);
        tracer->conditions = conditions_new(tracer->facts->function, cfg, DETAIL_SCALARS,
                                            tracer->is_wanted, &tracer->budget);
        tracer->conditions->keeps_arguments = true;
        tracer->paths = paths_new(tracer->conditions, NULL);
    }
    g_autoptr(GPtrArray) arrivals = tracer->arrivals = g_ptr_array_new();
    tracer->hazard = hazard;
    if (!paths_run(tracer->paths, from, 0, carry_source, tracer) || !arrivals->len)
        return NULL;
    Relations all;
    for (unsigned i = 0; i < arrivals->len; i++) {
        const Relations *own = ((const Arrival *)arrivals->pdata[i])->relations;
        if (i)
            relations_join(&tracer->conditions->domain, &all, own, false);
        else
            memcpy(&all, own, relations_size(own));
    }
    const Relations *usual = paths_usual(tracer->paths, to);
    return usual ? conditions_describe(tracer->conditions, &all, usual) : NULL;
}

/* The source, the place at which its wait belongs, and the access that it conflicts with. */
static void show(Finding *finding, const Code *code, const Wait *wait) {
    const LdsHazard *hazard = wait->worst;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, code_text(code, hazard->source));
    g_ptr_array_add(lines, code_text(code, wait->place));
    if (hazard->later != wait->place)
        g_ptr_array_add(lines, code_text(code, hazard->later));
    finding->excerpt = (Excerpt){lines, spell_waits(code->isa, wait->counts), 1, false};
    finding->producer = class_at(code, hazard->source)->name;
    for (unsigned counter = 0; counter < code->isa->counter_count; counter++)
        finding->awaited |= (wait->counts[counter] != NO_WAIT) << counter;
}

static void report(Facts *facts, const Wait *wait, const char *when) {
    const Code *code = facts->code;
    const LdsHazard *hazard = wait->worst;
    const char *source = noun(code, hazard->source), *later = noun(code, hazard->later);
    const char *excuse = hazard->excuse == EXCUSE_UNUSED ? "; nothing uses what is read"
                         : hazard->excuse == EXCUSE_NEGATIVE
                             ? "; this needs a loop's bound to be negative"
                             : "";
    g_autofree char *overlap = describe_overlap(code, hazard, when);
    Finding *finding =
        hazard->later == wait->place
            ? finding_new(RULE_LDS_COPY_RACE, "%s can overtake %s; %s%s", later, source, overlap,
                          excuse)
            : finding_new(RULE_LDS_PENDING_AT_BARRIER,
                          "%s is still outstanding at this barrier, and %s of another wave follows "
                          "it; %s%s",
                          source, later, overlap, excuse);
    bool is_proved = hazard->overlap.certainty == OVERLAP_PROVED;
    if (!is_proved || hazard->excuse)
        finding->severity = hazard->excuse ? SEVERITY_NOTE : SEVERITY_WARNING;
    finding->cause =
        g_strconcat(source, later, excuse, is_proved ? NULL : unproved(code, hazard), NULL);
    show(finding, code, wait);
    uint32_t *others = (uint32_t *)wait->accesses->data, count = 0;
    for (unsigned i = 0; i < wait->accesses->len; i++)
        if (others[i] != hazard->later)
            others[count++] = others[i];
    facts_list_mended(facts, finding, others, count);
    facts_report(facts, wait->place, finding);
}

/* An earlier wait takes a hazard that it retires already, or that it could in the same straight
 * run. A warning takes no error, which it would hide. */
static bool takes(const Wait *wait, unsigned since, const LdsHazard *hazard, unsigned counter,
                  uint32_t run_start) {
    if (!wait || wait->place == hazard->place)
        return wait;
    bool is_in_run =
        wait->place >= run_start && wait->place < hazard->place && hazard->later == hazard->place;
    return wait->worst->overlap.certainty >= hazard->overlap.certainty &&
           hazard->age >= since + (is_in_run ? 0 : wait->counts[counter]);
}

/* The hazards of one place come together, the worst first. */
static void offer(const Isa *isa, Offered *offered, const LdsHazard *hazard, uint32_t run_start,
                  GPtrArray *waits) {
    unsigned queue = hazard->queue, counter = isa->queues[queue].counter;
    Wait *wait = offered->waits[queue];
    if (!takes(wait, offered->since[queue], hazard, counter, run_start)) {
        wait = waits->len ? waits->pdata[waits->len - 1] : NULL;
        if (!wait || wait->place != hazard->place) {
            wait = g_memdup2(&(Wait){hazard->place, hazard,
                                     .accesses = g_array_new(FALSE, FALSE, sizeof(uint32_t))},
                             sizeof *wait);
            memset(wait->counts, NO_WAIT, sizeof wait->counts);
            g_ptr_array_add(waits, wait);
        }
        offered->waits[queue] = wait;
        offered->since[queue] = 0;
    }
    wait->counts[counter] = MIN(wait->counts[counter], hazard->age - offered->since[queue]);
    g_array_append_val(wait->accesses, hazard->later);
}

static void pass_on(Offered *into, const Offered *offered) {
    if (!into->is_reached)
        *into = *offered;
    for (unsigned queue = 0; queue < MAX_QUEUES; queue++) {
        into->waits[queue] =
            into->waits[queue] == offered->waits[queue] ? into->waits[queue] : NULL;
        into->since[queue] = MAX(into->since[queue], offered->since[queue]);
    }
}

/* One pass in reverse postorder. A loop starts afresh. */
static void offer_waits(Facts *facts, const LdsHazard *hazards, size_t count, GPtrArray *waits) {
    const Cfg *graph = facts_cfg(facts);
    g_autofree Offered *states = g_new0(Offered, graph->block_count);
    for (uint32_t at = 0; at < graph->reachable_count; at++) {
        uint32_t id = graph->order[at], run_start = graph->blocks[id].first;
        Offered *offered = &states[id];
        for (Neighbours from = cfg_predecessors(graph, id); from.first < from.end; from.first++)
            if (cfg_retreats(graph, *from.first, id))
                *offered = (Offered){0};
        offered->is_reached = true;
        size_t next = PARTITION_POINT(i, count, hazards[i].place < run_start);
        for (uint32_t i = run_start; i < graph->blocks[id].end; i++) {
            const InstructionClass *class = class_at(facts->code, i);
            run_start = class->effect == facts_arrival(facts) ? i : run_start;
            for (; next < count && hazards[next].place == i; next++)
                offer(facts->code->isa, offered, &hazards[next], run_start, waits);
            FOR_EACH_BIT(queue, class->queues) {
                offered->since[queue] += offered->since[queue] < NO_WAIT;
            }
        }
        for (Neighbours to = cfg_neighbours(graph, id, FORWARD); to.first < to.end; to.first++)
            if (*to.first != NO_BLOCK)
                pass_on(&states[*to.first], offered);
    }
}

static int compare_hazards(gconstpointer first, gconstpointer second) {
    const LdsHazard *a = first, *b = second;
    int64_t differences[] = {!b->excuse - !a->excuse, (int64_t)a->place - b->place,
                             b->overlap.certainty - a->overlap.certainty,
                             (int64_t)a->later - b->later};
    for (unsigned i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static void wait_free(gpointer wait) {
    g_array_unref(((Wait *)wait)->accesses);
    g_free(wait);
}

/* A routine has a copy for each call, and one wait in it must serve them all. */
static void join_copies(const Code *code, GPtrArray *waits) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    for (unsigned i = waits->len; i-- > 0;) {
        Wait *wait = waits->pdata[i];
        gpointer origin = GUINT_TO_POINTER(code_origin(code, wait->place));
        Wait *first = g_hash_table_lookup(firsts, origin);
        if (!first) {
            g_hash_table_insert(firsts, origin, wait);
            continue;
        }
        for (unsigned counter = 0; counter < MAX_COUNTERS; counter++)
            first->counts[counter] = MIN(first->counts[counter], wait->counts[counter]);
        g_array_append_vals(first->accesses, wait->accesses->data, wait->accesses->len);
        first->is_joined = true;
        if (wait->worst->overlap.certainty >= first->worst->overlap.certainty) {
            first->worst = wait->worst;
            first->place = wait->place;
        }
        g_ptr_array_remove_index_fast(waits, i);
    }
}

static void report_all(Facts *facts, const GPtrArray *waits) {
    const Cfg *cfg = facts_cfg(facts);
    g_autofree bool *is_wanted = g_new0(bool, cfg->block_count);
    Tracer tracer = {facts, .budget = {0, budget_for(facts->code).limit / WORDING_SHARE},
                     is_wanted};
    for (unsigned i = 0; i < waits->len; i++)
        is_wanted[cfg_block_of(cfg, ((const Wait *)waits->pdata[i])->worst->place)] = true;
    for (unsigned i = 0; i < waits->len; i++) {
        const Wait *wait = waits->pdata[i];
        g_autofree char *when = wait->is_joined ? NULL : describe_paths(&tracer, wait->worst);
        report(facts, wait, when);
    }
    g_clear_pointer(&tracer.paths, paths_free);
    g_clear_pointer(&tracer.conditions, conditions_free);
}

/* Notes are gathered apart, so that they make no wait stronger. */
void report_lds_hazards(Facts *facts, GArray *hazards) {
    g_array_sort(hazards, compare_hazards);
    const LdsHazard *list = (const LdsHazard *)hazards->data;
    size_t bounds[] = {0, PARTITION_POINT(i, hazards->len, !list[i].excuse), hazards->len};
    for (unsigned k = 0; k + 1 < G_N_ELEMENTS(bounds); k++) {
        g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func(wait_free);
        if (bounds[k] < bounds[k + 1])
            offer_waits(facts, list + bounds[k], bounds[k + 1] - bounds[k], waits);
        if (facts->code->origins)
            join_copies(facts->code, waits);
        if (waits->len)
            report_all(facts, waits);
    }
}
