/* Data races, by barrier intervals as in GPUVerify: between two barriers nothing orders the waves
 * of a group, so each write is compared with all that another wave can do there.
 *
 *     write 4 * id
 *     read 4 * (255 - id)     Thread 255 reads what thread 0 writes,
 *     barrier                 and this comes too late.
 */
#include "rules/races/race.h"

#include "rules/races/groups.h"
#include "value/concrete.h"

/* Of a rule's budget, the conditions of branches may take one part in so many. */
enum { PATHS_SHARE = 32 };

/* The operand codes of the numbered scalar registers lie below this. */
enum { MOST_SCALARS = 106 };

typedef struct Finder {
    Racer racer;
    uint8_t *worst; /* by instruction: the Caveat of the worst race that ends with it */

} Finder;

/* A load or a store with a scope is atomic too. */
static bool is_atomic(const Code *code, const LdsAccess *access) {
    return access->class->effect == EFFECT_ATOMIC ||
           (access->pointer && !access->class->scalar && has_scope_bits(code, access->site.index));
}

/* Thread by thread it is a number, or one that is added to the same unknown. */
static bool has_exact_address(const Addresses *addresses, const LdsAccess *access) {
    ValueId address = access->footprint->shape.values[SHAPE_ADDRESS];
    return is_concrete(&addresses->evaluator, address) ||
           (access->base && !access->pointer &&
            !(addresses->evaluator.overall[address].depends & ~DIVERGENT));
}

/* The same access in every lane, unless its mask is known. Masks that depend on data are dear to
 * work out. */
static LdsAccess unmasked(Addresses *addresses, const LdsAccess *access) {
    LdsAccess wider = *access;
    Shape shape = access->footprint->shape;
    if (!is_concrete(&addresses->evaluator, shape.values[SHAPE_ACTIVE])) {
        evaluate_overall(&addresses->evaluator, shape.values[SHAPE_ACTIVE] = ONE_VALUE);
        wider.footprint = footprint_of(&addresses->footprints, &shape);
    }
    return wider;
}

/* The cheaper tests come first. */
static Caveat judge_pair(Finder *finder, const Interval *interval, WavePairs pairs, Race *race) {
    Addresses *addresses = finder->racer.addresses;
    const LdsAccess *a = race->accesses[0], *b = race->accesses[1];
    if (a->is_summary || b->is_summary)
        return addresses_overlap(addresses, a, b, pairs).certainty ? CAVEAT_ADDRESS : NO_RACE;
    if (!has_exact_address(addresses, a) || !has_exact_address(addresses, b))
        return CAVEAT_ADDRESS;
    if (a->base != b->base) /* two parts of a global array count as two pointers */
        return a->pointer ? NO_RACE : CAVEAT_ADDRESS;
    LdsAccess wider[] = {unmasked(addresses, a), unmasked(addresses, b)};
    race->overlap = addresses_overlap(addresses, &wider[0], &wider[1], pairs);
    if (race->overlap.certainty &&
        (wider[0].footprint != a->footprint || wider[1].footprint != b->footprint)) {
        if (!has_plain_mask(addresses, a) || !has_plain_mask(addresses, b))
            return CAVEAT_THREADS;
        race->overlap = addresses_overlap(addresses, a, b, pairs);
    }
    return !race->overlap.certainty ? NO_RACE
           : race->overlap.is_exact ? judge_race(&finder->racer, interval, race)
                                    : CAVEAT_ADDRESS;
}

static void compare(Finder *finder, const Interval *interval, const Listed *a, const Listed *b) {
    Racer *racer = &finder->racer;
    if (is_atomic(racer->facts->code, a->access) && is_atomic(racer->facts->code, b->access))
        return;
    uint32_t places[] = {a->access->site.index, b->access->site.index};
    if (!finder->worst[MAX(places[0], places[1])])
        return;
    WavePairs pairs = {
        {a->waves & interval->meeting.waves[0], b->waves & interval->meeting.waves[1]}, false};
    if (!pairs.waves[0] || !pairs.waves[1] ||
        __builtin_popcount(pairs.waves[0] | pairs.waves[1]) == 1)
        return;
    Race race = {{a->access, b->access}, .caveat = NO_RACE};
    race.caveat = judge_pair(finder, interval, pairs, &race);
    uint8_t *worst = &finder->worst[race.accesses[1]->site.index];
    if (race.caveat >= *worst)
        return;
    *worst = race.caveat;
    g_array_append_val(racer->races, race);
}

/* Each meeting comes both ways round, so only the writes of its first side need a look. */
static void search_interval(Finder *finder, const Interval *interval, bool has_mirror) {
    const AccessList *others = interval->lists[1];
    if (!others)
        return;
    FOR_EACH_LISTED(a, interval->lists[0]) {
        if (has_mirror && !a->access->writes)
            continue;
        if (!budget_spend(finder->racer.addresses->budget, others->count))
            return;
        FOR_EACH_LISTED(b, others) {
            if ((b->access->writes ? !has_mirror || a->access <= b->access : a->access->writes) &&
                extents_meet(a->access, b->access) && a->access->pointer == b->access->pointer)
                compare(finder, interval, a, b);
        }
    }
}

/* What lies between a signal and its wait belongs to the intervals on both sides. */
static void search_intervals(Finder *finder, Lists *lists, const BarrierPairing *pairing) {
    Addresses *addresses = finder->racer.addresses;
    g_autofree const AccessList **gaps = g_new0(const AccessList *, addresses->graph->block_count);
    Leading leading = {.gaps = gaps};
    g_autofree const AccessList **following =
        find_following(lists, facts_arrival(finder->racer.facts), &leading);
    Meeting start = {{NO_BLOCK, NO_BLOCK}, {UINT32_MAX, UINT32_MAX}, true};
    search_interval(finder, &(Interval){start, {leading.first, leading.first}}, true);
    for (unsigned i = 0; i < pairing->meetings->len; i++) {
        Meeting meeting = g_array_index(pairing->meetings, Meeting, i);
        const AccessList *others = following[meeting.blocks[1]];
        search_interval(finder, &(Interval){meeting, {following[meeting.blocks[0]], others}}, true);
        search_interval(finder, &(Interval){meeting, {gaps[meeting.blocks[0]], others}}, false);
    }
}

/* Lockstep is needed only where some waves are known to miss a barrier instruction. */
static BarrierPairing pair_barriers(Addresses *addresses, Effect arrival) {
    BarrierPairing pairing = {g_array_new(FALSE, FALSE, sizeof(Meeting)), .is_whole = true};
    const Part *parts = addresses->partition.parts;
    for (uint32_t id = 0; id < addresses->graph->block_count; id++) {
        if (parts[id].effect != arrival)
            continue;
        if (parts[id].waves != parts[0].waves) {
            pairing_clear(&pairing);
            return pairing_find(addresses, arrival);
        }
        g_array_append_val(pairing.meetings,
                           ((Meeting){{id, id}, {parts[id].waves, parts[id].waves}, true}));
    }
    return pairing;
}

/* A kernel that is written for one thread has the compiler's default bound and no barrier, and does
 * not tell its threads apart. OpenCL has a lower default, so where only the compiler is judged any
 * bound will do. */
static bool is_for_one_thread(const Facts *facts, const Addresses *addresses) {
    const Evaluator *evaluator = &addresses->evaluator;
    if (evaluator->group.shape[0] ||
        (evaluator->group.threads < MOST_GROUP_THREADS && !facts->trusts_source) ||
        facts_has(facts, EFFECT_BARRIER))
        return false;
    for (uint32_t i = 0; i < addresses->first_access[addresses->graph->block_count]; i++) {
        const ValueId *shape = addresses->accesses[i].footprint->shape.values;
        if ((evaluator->overall[shape[SHAPE_ADDRESS]].depends |
             evaluator->overall[shape[SHAPE_ACTIVE]].depends) &
            DIVERGENT)
            return false;
    }
    return true;
}

/* Where no size is stated, only a barrier shows that there are several. */
static bool has_several_waves(const Facts *facts) {
    WorkGroup group = work_group_of(facts->function);
    return group_waves(&group) > 1 &&
           (facts_has(facts, EFFECT_BARRIER) ||
            (facts->code->is_kernel && function_group_size(facts->function).most));
}

static void find_races(Facts *facts, Addresses *addresses, RuleId rule) {
    if (!addresses->first_access[addresses->graph->block_count] ||
        is_for_one_thread(facts, addresses))
        return;
    g_auto(BarrierPairing) pairing = pair_barriers(addresses, facts_arrival(facts));
    Budget budget = budget_for(facts->code);
    g_autoptr(GArray) races = g_array_new(FALSE, FALSE, sizeof(Race));
    g_autoptr(GHashTable) reaches =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) unused = g_hash_table_new(NULL, NULL);
    g_autofree uint8_t *worst = memset(g_malloc(facts->code->count), NO_RACE, facts->code->count);
    Finder finder = {{facts,
                      addresses,
                      rule,
                      races,
                      feasibility_of(addresses, facts, (Budget){0, budget.limit / PATHS_SHARE}),
                      liveness_search_new(addresses->graph, &budget),
                      {addresses->graph, addresses->budget, .stages = STAGES},
                      .reaches = reaches,
                      unused},
                     worst};
    Racer *racer = &finder.racer;
    g_auto(Lists) lists = lists_new(addresses, false); /* a race may name one of their summaries */
    search_intervals(&finder, &lists, &pairing);
    report_races(racer);
    if (!pairing.is_whole || !budget_lasts(addresses->budget))
        report_races_not_analysed(facts, "comparing the accesses between two barriers");
    Function function;
    g_autoptr(Addresses) trial = trial_addresses_new(racer, &function);
    if (trial)
        find_races(facts, trial, rule);
    search_clear(&racer->liveness);
    search_clear(&racer->search);
    g_clear_pointer(&racer->polls, g_ptr_array_unref);
    if (racer->stored)
        evaluator_clear(&racer->data);
    g_clear_pointer(&racer->stored, values_free);
}

/* The first register of an access's scalar base, as one bit of a set; 0 if it has none. The filter
 * then allows that base. */
static uint64_t base_register(const Code *code, uint32_t index, RegisterFilter *unseen) {
    bool is_seen = false;
    if (code->reader->shortcuts)
        code->reader->shortcuts->skip_clear(code, index, index + 1, unseen, &is_seen);
    Operands operands;
    for (unsigned i =
             !is_seen && code->reader->read_operands(code, index, &operands) ? operands.count : 0;
         i-- > 0;) {
        const Operand *own = &operands.list[i];
        if (own->count > 1 && own->value < REGISTER_VCC && own->flags & OPERAND_READ) {
            register_filter_set(unseen, own->value, own->count, OPERAND_READ, false);
            return (uint64_t)1 << own->value / 2;
        }
    }
    return 0;
}

/* Those of the global accesses that have one effect. */
static uint64_t base_registers(const Facts *facts, Effect effect) {
    uint64_t bases = 0;
    RegisterFilter unseen = {0};
    memset(unseen.forbidden, OPERAND_READ, MOST_SCALARS);
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++) {
        const InstructionClass *class = class_at(facts->code, *event);
        if (class->effect == effect && (class->scalar || class->memories & MEMORY_GLOBAL) &&
            !(class->stack && code_is_frame_access(facts->code, *event)))
            bases |= base_register(facts->code, *event, &unseen);
    }
    return bases;
}

/* A loop seldom leaves its global addresses known, so a kernel that has one must load and store
 * through one scalar base. */
static bool reuses_base(const Facts *facts) {
    uint64_t stored = base_registers(facts, EFFECT_STORE);
    return stored && stored & base_registers(facts, EFFECT_LOAD);
}

/* Volatile variables in LDS may be written by flat stores alone. */
static bool declares_lds(const Function *function) {
    return function->code.is_kernel && !function->code.isa->flat_for_global &&
           (function_launch(function).lds_bytes || function_group_size(function).takes_lds);
}

void check_data_races(Facts *facts) {
    const Code *code = facts->code;
    bool writes_local = false, stores_global = false, has_loop = false, stores_flat = false;
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++) {
        const InstructionClass *class = class_at(code, *event);
        stores_flat |= class->as_global && class->effect == EFFECT_STORE;
        if (touches_lds(class, false))
            writes_local |= writes_lds(code, *event);
        else if (class->effect == EFFECT_STORE)
            stores_global |= class->memories & MEMORY_GLOBAL;
        else if (class->effect == EFFECT_BRANCH || class->effect == EFFECT_JUMP)
            has_loop |= code->instructions[*event].target <= *event;
    }
    writes_local = writes_local || (stores_flat && declares_lds(facts->function));
    stores_global = stores_global && code->is_kernel && (!has_loop || reuses_base(facts));
    if ((!writes_local && !stores_global) || !has_several_waves(facts) ||
        facts_cfg(facts)->unreadable != NO_INSTRUCTION)
        return;
    if (writes_local)
        find_races(facts, facts_brief_addresses(facts), RULE_LDS_RACE);
    if (stores_global) {
        Budget budget = budget_for(code);
        g_autoptr(Addresses) addresses = global_addresses_new(facts, &budget);
        find_races(facts, addresses, RULE_GLOBAL_RACE);
    }
}
