/* Accesses outside the kernel's LDS, and reads of bytes that nothing can have written. Only a
 * thread that is sure to exist and to be active, with an exact address, is ever blamed.
 *
 *     if (id < 128) write 4 * id      The writes cover the bytes 0 to 511,
 *     read 4 * (255 - id)             and thread 0 reads byte 1020.
 */
#include "rules/races/groups.h"

#include "flow/dominators.h"
#include "flow/loops.h"
#include "rules/lds/feasibility.h"
#include "rules/lds/liveness.h"
#include "rules/lds/metadata.h"
#include "value/concrete.h"

/* No processor has so much LDS, and no slip of an index leads so far. */
enum { FAR = 1 << 19 };

static const char MAY_NOT_EXIST[] = "; the group may be too small to have that thread";

typedef struct Checker {
    Facts *facts;
    Addresses *addresses;
    const LdsAccess *end;
    GroupSize size;
    int32_t declared, allocated;
    uint32_t threads; /* that are sure to exist */
    Search liveness;
    uint8_t *is_written; /* by byte, up to `extent` */
    int32_t extent;
    int32_t whole[2]; /* the first and the last of some bytes that were seen to be written */
    GHashTable *done; /* the places of the accesses that one sweep has dealt with */
} Checker;

typedef struct Witness {
    int32_t byte;
    uint32_t thread;
} Witness;

/* Whether its address is known in each thread, and the numbering of the threads too. */
static bool is_exact(const Checker *checker, const LdsAccess *access) {
    const Evaluator *evaluator = &checker->addresses->evaluator;
    return is_concrete(evaluator, access->footprint->shape.values[SHAPE_ADDRESS]);
}

static bool can_be_blamed(const Checker *checker, const LdsAccess *access) {
    return is_exact(checker, access) &&
           !checker->addresses->partition.parts[access->site.block].is_doubtful &&
           is_concrete(&checker->addresses->evaluator,
                       access->footprint->shape.values[SHAPE_ACTIVE]);
}

/* Whether the sweep has yet to meet these bytes, in these waves. From now on it has. */
static bool is_new(const Checker *checker, const LdsAccess *access, unsigned part, bool writes) {
    uint64_t place[] = {(uintptr_t)access->footprint + writes,
                        (uint64_t)access->offsets[part] << 32 |
                            checker->addresses->partition.parts[access->site.block].waves};
    return g_hash_table_add(checker->done, g_bytes_new(place, sizeof place));
}

/* Looks among some bytes, of which each thread has `each`. Gives the first at fault, or `end`. */
typedef int32_t Finder(const Checker *checker, int32_t first, int32_t end, uint32_t each);

/* It gives the lowest thread. */
static bool find_witness(Checker *checker, const LdsAccess *access, unsigned part, Finder *find,
                         Witness *witness) {
    uint32_t waves = checker->addresses->partition.parts[access->site.block].waves;
    footprints_limit_memory(&checker->addresses->footprints);
    footprint_work_out(&checker->addresses->footprints, access->footprint);
    const GArray *pieces = access->footprint->pieces;
    budget_spend(checker->addresses->budget, pieces->len);
    witness->thread = UINT32_MAX;
    for (const Piece *piece = (Piece *)pieces->data; piece < (Piece *)pieces->data + pieces->len;
         piece++) {
        int32_t first = (uint32_t)piece->bytes.least + access->offsets[part], byte;
        int32_t end = MIN((int64_t)first + piece->bytes.most - piece->bytes.least + 1, INT32_MAX);
        if (piece->is_sure && piece->thread < witness->thread && waves >> piece->wave & 1 &&
            (byte = find(checker, first, end, piece->each)) != end)
            *witness =
                (Witness){byte, piece->thread + (piece->each ? (byte - first) / piece->each : 0)};
    }
    return witness->thread != UINT32_MAX;
}

static int32_t find_inside(const Checker *checker, int32_t first, int32_t end,
                           G_GNUC_UNUSED uint32_t each) {
    return first >= 0 && first < checker->declared ? first : end;
}

static int32_t find_undeclared(const Checker *checker, int32_t first, int32_t end,
                               G_GNUC_UNUSED uint32_t each) {
    return first < 0 ? first : CLAMP(checker->declared, first, end);
}

/* An address of all ones, with any offset, is a common way to leave a lane out. */
static int32_t find_near(const Checker *checker, int32_t first, int32_t end, uint32_t each) {
    return first >= FAR || first <= -checker->allocated || (first == -1 && each > 1) ? end
           : first < 0                                                               ? first
                       : CLAMP(checker->allocated, first, end);
}

/* A compiler does not always record an array that the launch adds, such as HIP's `extern
 * __shared__`. That lies wholly past the rest, and is both written and read. */
static bool may_be_added(Checker *checker, const LdsAccess *access, unsigned part) {
    bool has_partner = access->class->effect == EFFECT_ATOMIC;
    for (const LdsAccess *other = checker->addresses->accesses;
         !has_partner && other < checker->end && budget_spend(checker->addresses->budget, 1);
         other++)
        has_partner = (other->writes != access->writes || other->class->effect == EFFECT_ATOMIC ||
                       other->lacks_address) &&
                      (other->base || other->extent.most >= checker->declared);
    return checker->size.is_compiled && has_partner &&
           !find_witness(checker, access, part, find_inside, &(Witness){0});
}

static bool is_unused(Checker *checker, const LdsAccess *access) {
    return !access->writes && result_is_dead(&checker->liveness, access->site, access->site.index);
}

/* Takes the finding. Says whether it is more than a note. */
static bool report(Checker *checker, const LdsAccess *access, Finding *finding,
                   const char *excuse) {
    finding->cause = g_strdup(excuse);
    finding->severity = *excuse ? SEVERITY_NOTE : finding->severity;
    if ((*excuse && !checker->facts->advice) ||
        !can_be_reached(
            feasibility_of(checker->addresses, checker->facts, budget_for(checker->facts->code)),
            access->site.block)) {
        finding_free(finding);
        return false;
    }
    facts_report_quoting(checker->facts, access->site.index, finding);
    return !*excuse;
}

static void check_bounds(Checker *checker, const LdsAccess *access, unsigned part,
                         bool *is_reported) {
    Witness outside, near = {0};
    if (!is_new(checker, access, part, access->writes) ||
        !find_witness(checker, access, part, find_undeclared, &outside))
        return;
    bool is_near = find_witness(checker, access, part, find_near, &near);
    outside = is_near ? near : outside;
    bool is_far = !is_near && (outside.byte < 0 || outside.byte >= FAR);
    const char *excuse =
        is_far && !access->writes            ? "; so far out it gives zeros, which may be meant"
        : is_far                             ? "; so far out it does nothing, which may be meant"
        : outside.thread >= checker->threads ? MAY_NOT_EXIST
        : !is_near                           ? "; the allocation is rounded up to hold it"
        : outside.byte > 0 && may_be_added(checker, access, part) ? "; the launch must add more"
        : is_unused(checker, access)                              ? "; nothing uses what is read"
                                                                  : "";
    if (*excuse && !checker->facts->advice)
        return;
    is_reported[access->site.index] = true;
    report(checker, access,
           finding_new(RULE_LDS_OUT_OF_BOUNDS,
                       "thread %u %s byte %d of LDS, but the kernel declares %d bytes%s",
                       outside.thread, access->writes ? "writes" : "reads", outside.byte,
                       checker->declared, excuse),
           excuse);
}

static void mark(Checker *checker, int64_t least, int64_t most) {
    least = MAX(least, 0);
    most = MIN(most, checker->extent - 1);
    if (least <= most)
        memset(checker->is_written + least, true, most - least + 1);
    budget_spend(checker->addresses->budget, 1 + MAX(most - least, 0) / 256);
}

/* A thread of which it is not known is taken to be active. */
static void mark_write(Checker *checker, const LdsAccess *access) {
    Addresses *addresses = checker->addresses;
    const WorkGroup *group = &addresses->evaluator.group;
    Shape shape = access->footprint->shape;
    if (!is_exact(checker, access) || (group->dimensions > 1 && !group->shape[0])) {
        mark(checker, access->base ? 0 : access->extent.least,
             access->base ? INT32_MAX : access->extent.most);
        return;
    }
    if (!is_concrete(&addresses->evaluator, shape.values[SHAPE_ACTIVE])) {
        shape.values[SHAPE_ACTIVE] = ONE_VALUE;
        evaluate_overall(&addresses->evaluator, ONE_VALUE);
    }
    Footprint *footprint = footprint_of(&addresses->footprints, &shape);
    footprints_limit_memory(&addresses->footprints);
    footprint_work_out(&addresses->footprints, footprint);
    uint32_t waves = addresses->partition.parts[access->site.block].waves;
    for (unsigned part = 0; part < access->offset_count; part++)
        for (unsigned i = is_new(checker, access, part, true) ? footprint->pieces->len : 0;
             i-- > 0;) {
            const Piece *piece = &g_array_index(footprint->pieces, Piece, i);
            if (waves >> piece->wave & 1)
                mark(checker, (int64_t)piece->bytes.least + access->offsets[part],
                     (int64_t)piece->bytes.most + access->offsets[part]);
        }
}

/* A wide read may take in some padding, so all the bytes of one thread must be unwritten. */
static int32_t find_unwritten(const Checker *checker, int32_t first, int32_t end, uint32_t each) {
    for (int32_t byte = first;
         each && first >= 0 && byte + (int64_t)each <= MIN(end, checker->extent); byte += each)
        if (!checker->is_written[byte] && !memchr(checker->is_written + byte, true, each))
            return byte;
    return end;
}

static bool is_all_written(Checker *checker, int32_t least, int32_t most) {
    least = MAX(least, 0);
    most = MIN(most, checker->extent - 1);
    int32_t *whole = checker->whole;
    bool goes_on = least >= whole[0] && least <= whole[1] + 1;
    int32_t first = goes_on ? whole[1] + 1 : least;
    if (first > most)
        return true;
    const uint8_t *gap = memchr(checker->is_written + first, false, most - first + 1);
    whole[0] = goes_on ? whole[0] : least;
    whole[1] = gap ? gap - checker->is_written - 1 : most;
    return !gap;
}

static int32_t find_written(const Checker *checker, int32_t first, int32_t end,
                            G_GNUC_UNUSED uint32_t each) {
    return first >= 0 && end <= checker->extent &&
                   memchr(checker->is_written + first, true, end - first)
               ? first
               : end;
}

/* Hand-written kernels often read a whole tile that they have no use for. A compiler may load a
 * variable that a loop carries ahead of the test for the first trip. */
static const char *excuse_for_read(Checker *checker, const LdsAccess *access, unsigned part,
                                   bool is_early) {
    if (!checker->size.is_compiled &&
        !find_witness(checker, access, part, find_written, &(Witness){0}))
        return "; no thread finds anything there, so the read may be idle";
    if (is_early && !access->writes &&
        access->footprint->shape.values[SHAPE_ADDRESS] == ZERO_VALUE &&
        cfg_loop_of(checker->addresses->graph, access->site.block) != NO_BLOCK)
        return " in the first trip, which may make no use of it";
    return is_unused(checker, access) ? "; nothing uses what is read" : "";
}

/* Says whether it found a fault. */
static bool check_read(Checker *checker, const LdsAccess *access, bool is_early) {
    Witness witness;
    for (unsigned part = 0; part < access->offset_count; part++) {
        if (is_all_written(checker, access->extent.least, access->extent.most) ||
            !is_new(checker, access, part, false) ||
            !find_witness(checker, access, part, find_unwritten, &witness))
            continue;
        const char *excuse = witness.thread >= checker->threads
                                 ? MAY_NOT_EXIST
                                 : excuse_for_read(checker, access, part, is_early);
        return report(checker, access,
                      finding_new(RULE_LDS_UNINITIALISED,
                                  "thread %u %s byte %d of LDS, which nothing can have written%s",
                                  witness.thread, access->writes ? "updates" : "reads",
                                  witness.byte, excuse),
                      excuse);
    }
    return false;
}

static bool reads(const Checker *checker, const LdsAccess *access) {
    return can_be_blamed(checker, access) &&
           (!access->writes ||
            (access->class->effect == EFFECT_ATOMIC &&
             update_at(checker->facts->code, access->site.index) != UPDATE_SWAP));
}

/* A new array by access: whether every write that is later in the order must first pass it. That
 * says nothing of the writes of other waves if those pass other barriers. */
static bool *find_early(const Checker *checker) {
    const Addresses *addresses = checker->addresses;
    const Cfg *graph = addresses->graph;
    const Part *parts = addresses->partition.parts;
    bool *is_early = g_new0(bool, checker->end - addresses->accesses);
    for (uint32_t id = 0; id < graph->block_count; id++)
        if (parts[id].effect == facts_arrival(checker->facts) &&
            (parts[id].waves != parts[0].waves || parts[id].is_doubtful))
            return is_early;
    uint32_t above = NO_BLOCK; /* it dominates the later writes */
    for (const LdsAccess *access = checker->end; access-- > addresses->accesses;) {
        uint32_t id = access->site.block;
        is_early[access - addresses->accesses] =
            above == NO_BLOCK || cfg_dominates(graph, id, above);
        for (above = access->writes && above == NO_BLOCK ? id : above;
             access->writes && !cfg_dominates(graph, above, id);)
            above = cfg_immediate_dominator(graph, above);
    }
    return is_early;
}

/* Early reads are judged on the way, and the rest once all writes are marked. One missing write
 * spoils many reads, so it stops at the first. */
static void check_reads(Checker *checker) {
    const LdsAccess *first = checker->addresses->accesses;
    for (const LdsAccess *access = first; access < checker->end; access++)
        if (reads(checker, access))
            checker->extent = MAX(checker->extent, MIN(access->extent.most, FAR) + 1);
    if (checker->declared && !checker->size.takes_lds && !checker->size.is_compiled)
        checker->extent = MIN(checker->extent, checker->allocated);
    if (!checker->extent)
        return;
    checker->is_written = g_malloc0(checker->extent);
    g_autofree bool *is_early = find_early(checker);
    for (unsigned sweep = 0; sweep < 2; sweep++)
        for (const LdsAccess *access = first;
             access < checker->end && budget_lasts(checker->addresses->budget); access++) {
            if (is_early[access - first] == !sweep && reads(checker, access) &&
                check_read(checker, access, !sweep))
                return;
            if (!sweep && access->writes &&
                !is_all_written(checker, access->base ? 0 : access->extent.least,
                                access->base ? INT32_MAX : access->extent.most))
                mark_write(checker, access);
        }
}

static bool has_lds_access(const Facts *facts) {
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++)
        if (touches_lds(class_at(facts->code, *event), false))
            return true;
    return false;
}

/* Whether the later trips of a loop, which brief addresses only bound, may lead out of LDS. */
static bool may_run_over(const Addresses *addresses, int32_t allocated) {
    for (uint32_t i = 0; allocated && i < addresses->first_access[addresses->graph->block_count];
         i++) {
        const LdsAccess *access = &addresses->accesses[i];
        const ValueId *values = access->footprint->shape.values;
        if (access->extent.most >= allocated && access->extent.most < FAR && !access->base &&
            is_concrete(&addresses->evaluator, values[SHAPE_ACTIVE]) &&
            addresses->evaluator.overall[values[SHAPE_ADDRESS]].depends & LOOP_CARRIED)
            return true;
    }
    return false;
}

void check_lds_bytes(Facts *facts) {
    if (!facts->code->is_kernel || !has_lds_access(facts) ||
        !function_launch(facts->function).is_described ||
        facts_cfg(facts)->unreadable != NO_INSTRUCTION)
        return;
    report_unreadable_metadata(facts);
    Addresses *addresses = facts_brief_addresses(facts);
    Budget liveness_budget = budget_for(facts->code);
    int32_t declared = MIN(addresses->launch.lds_bytes, FAR),
            granule = CLAMP(facts->code->processor->lds_granule, 1, FAR);
    int32_t allocated = (declared + granule - 1) / granule * granule;
    g_autoptr(Addresses) unfolded =
        may_run_over(addresses, allocated)
            ? addresses_new(facts->function, facts_cfg(facts), UNFOLD_ALL, addresses->budget)
            : NULL;
    addresses = unfolded ? unfolded : addresses;
    g_autoptr(GHashTable) done =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Checker checker = {facts,
                       addresses,
                       addresses->accesses + addresses->first_access[addresses->graph->block_count],
                       function_group_size(facts->function),
                       declared,
                       allocated,
                       sure_threads(facts->function),
                       liveness_search_new(addresses->graph, &liveness_budget),
                       .whole = {0, -1},
                       done};
    g_autofree bool *is_reported = g_new0(bool, facts->code->count);
    for (const LdsAccess *access = addresses->accesses;
         declared && !checker.size.takes_lds && access < checker.end; access++)
        if ((access->extent.least < 0 || access->extent.most >= declared) &&
            can_be_blamed(&checker, access))
            for (unsigned part = 0;
                 part < access->offset_count && !is_reported[access->site.index] &&
                 budget_lasts(addresses->budget);
                 part++)
                check_bounds(&checker, access, part, is_reported);
    g_hash_table_remove_all(done);
    check_reads(&checker);
    if (!budget_lasts(addresses->budget))
        report_races_not_analysed(facts, "working out the bytes of each LDS access");
    g_free(checker.is_written);
    search_clear(&checker.liveness);
}
