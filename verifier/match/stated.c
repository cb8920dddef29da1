/* Judges what the IR states in the terms of the machine, and so needs no sequence: cache bits, the
 * instructions of inline assembly, and that each lane performs a volatile update.
 *
 * Cache bits are judged by counting, as in Hall's theorem on matchings. If the IR loads 4 bytes
 * with sc1 and 4 with sc0 sc1, which is stronger, then 8 bytes of the code's loads must have sc1.
 */
#include "ir/cells.h"
#include "match/match.h"
#include "sequence/breach.h"

enum { MOST_VISITS = 256 };

/* The accesses of one kind within a node, or within the whole function. */
typedef struct Pool {
    GPtrArray *intents;
    GArray *events; /* of numbers */
} Pool;

static void pool_free(gpointer data) {
    g_autofree Pool *pool = data;
    g_ptr_array_unref(pool->intents);
    g_array_unref(pool->events);
}

static gpointer pool_key(uint32_t node, Effect effect, bool is_local) {
    return GSIZE_TO_POINTER(((size_t)node * ACCESS_KINDS + effect) * 2 + is_local);
}

static bool bits_serve(const Isa *isa, Effect effect, uint8_t given, uint8_t due) {
    uint8_t mask = isa->policy_masks[effect];
    return !((given ^ due) & mask) || isa_policy(isa, effect, given)->satisfies >> (due & mask) & 1;
}

/* A new string. */
static char *spell_bits(const Code *code, uint32_t site, uint8_t bits) {
    Instruction access = {.class_id = code->instructions[site].class_id,
                          .bits = bits & code->isa->policy_masks[class_at(code, site)->effect]};
    GString *text = g_string_new(NULL);
    isa_spell_bits(code->isa, &access, text);
    return g_strchug(g_string_free(text, FALSE));
}

static void report_bits(Match *match, const Intent *intent, uint32_t site) {
    const Code *code = &match->code;
    g_autofree char *due = spell_bits(code, site, intent->stated.bits);
    char *given = spell_bits(code, site, code->instructions[site].bits);
    Finding *finding = finding_new(RULE_WEAK_CACHE_BITS, "%s has %s where the IR states %s",
                                   instruction_noun(code, site), *given ? given : "no cache bits",
                                   *due ? due : "the default policy");
    finding->given = given;
    finding->table_row = intent->stating_row;
    finding_set_excerpt(finding, code, site, site, site, NULL);
    report_intent(&match->reporter, intent, site, finding);
}

/* Only what is in the first block is sure to have code. */
static bool always_runs(const Match *match, const Intent *intent) {
    return !routine_node(match->routine, intent->node)->block;
}

/* The operations of a pool that state one policy, beside its instructions. */
typedef struct Balance {
    uint64_t needed, sound;
    const MachineEvent *culprit;
    const Intent *intent;
    bool may_be_merged;
} Balance;

static Balance balance_of(const Match *match, const Pool *pool, const Intent *example) {
    const Code *code = &match->code;
    Effect effect = cell_effect(&example->cell);
    uint8_t due = example->stated.bits;
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    Balance balance = {.intent = example};
    FOR_EACH(const Intent, intent, pool->intents) {
        if (bits_serve(code->isa, effect, intent->stated.bits, due) && !intent->is_dispensable)
            balance.needed += intent->least_bytes;
        if (intent->stated.bits == due && intent->line)
            g_hash_table_insert(by_line, GUINT_TO_POINTER(intent->line), (gpointer)intent);
        balance.may_be_merged |= intent->has_neighbour;
    }
    unsigned best = 0;
    FOR_EACH(const uint32_t, number, pool->events) {
        const MachineEvent *event = &match->events.list[*number];
        bool serves = bits_serve(code->isa, effect, code->instructions[event->index].bits, due);
        balance.sound += !serves ? 0 : event->is_plain ? event->bytes : WORD;
        const Intent *own = g_hash_table_lookup(by_line, GUINT_TO_POINTER(event->line));
        unsigned likeness = 1 + 2 * (own != NULL) + (event->bytes == example->bytes);
        if (!serves && likeness > best) {
            best = likeness;
            balance.culprit = event;
            balance.intent = own ? own : example;
        }
    }
    return balance;
}

/* Within a node a load may have sunk away. In the whole function the like accesses of two arms may
 * have become one, so there the culprit must bear the operation's line. */
static void judge_policy(Match *match, const Pool *pool, const Intent *example, bool is_whole) {
    Balance balance = balance_of(match, pool, example);
    const MachineEvent *culprit = balance.culprit;
    bool forks = match->routine->fork_count, is_written = example->callee;
    if (balance.sound >= balance.needed || (balance.sound && !culprit && !is_written) ||
        (!is_whole && forks && example->cell.operation == OPERATION_LOAD))
        return;
    bool is_sure = !balance.may_be_merged && !match->routine->has_dead_arms;
    if (is_sure && culprit && !is_short_of(match->routine, &match->events, culprit->measure) &&
        (!is_whole || !forks || !balance.sound || culprit->line == balance.intent->line))
        report_bits(match, balance.intent, culprit->index);
    else if (is_sure && !culprit && is_written && (!forks || always_runs(match, example)))
        report_vanished(&match->reporter, example, 0);
    else
        report_unmatched(&match->reporter, balance.intent, culprit ? culprit->index : 0,
                         "too few accesses have its cache bits, but some may have been merged");
}

static bool is_reported(const Match *match, const Intent *intent) {
    return match->reporter.is_reported[intent - routine_intent(match->routine, 0)];
}

static void judge_pool(Match *match, const Pool *pool, bool is_whole) {
    bool is_judged[UINT8_MAX + 1] = {0};
    FOR_EACH(const Intent, intent, pool->intents)
        is_judged[intent->stated.bits] |= is_reported(match, intent);
    FOR_EACH(const Intent, intent, pool->intents) {
        if (!is_judged[intent->stated.bits])
            judge_policy(match, pool, intent, is_whole);
        is_judged[intent->stated.bits] = true;
    }
}

/* A new array by event: those that can only be an atomic or volatile access that states no bits.
 * Their own sequences give them bits, which they must not lend. */
static bool *find_spoken_for(const Match *match) {
    bool *is_spoken_for = g_new0(bool, match->events.count);
    g_autofree bool *is_free = g_new0(bool, match->events.count);
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        if (!pairing->is_alive || !pairing_takes_event(match, pairing))
            continue;
        const Intent *intent = pairing_intent(match, pairing);
        is_free[pairing->event] |= !intent || intent->states == STATES_BITS;
        is_spoken_for[pairing->event] = !is_free[pairing->event];
    }
    return is_spoken_for;
}

/* By each node, and then for the whole function, since two nodes may claim one instruction. */
static void judge_bits(Match *match, bool is_whole) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pools = g_ptr_array_new_with_free_func(pool_free);
    FOR_EACH(Intent, intent, match->routine->intents) {
        if (intent->states != STATES_BITS)
            continue;
        gpointer key = pool_key(is_whole ? 0 : intent->node, cell_effect(&intent->cell),
                                intent->cell.space == SPACE_LOCAL);
        Pool *pool = g_hash_table_lookup(by_key, key);
        if (!pool) {
            pool = g_new(Pool, 1);
            *pool = (Pool){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
            g_hash_table_insert(by_key, key, pool);
            g_ptr_array_add(pools, pool);
        }
        g_ptr_array_add(pool->intents, intent);
    }
    const GArray *pairings = match->product.pairings;
    g_autofree bool *is_spoken_for = pools->len ? find_spoken_for(match) : NULL;
    for (uint32_t i = 0; pools->len && i < (is_whole ? match->events.count : pairings->len); i++) {
        const NodePairing *pairing = is_whole ? NULL : product_pairing(&match->product, i);
        uint32_t number = pairing ? pairing->event : i;
        const MachineEvent *event = &match->events.list[number];
        if (event->effect > EFFECT_ATOMIC || is_spoken_for[number] ||
            (pairing && !(pairing->is_alive && pairing_takes_event(match, pairing))))
            continue;
        Pool *pool =
            g_hash_table_lookup(by_key, pool_key(pairing ? pairing->node : 0, event->effect,
                                                 event->memories == MEMORY_LOCAL));
        if (pool)
            g_array_append_val(pool->events, number);
    }
    FOR_EACH(const Pool, pool, pools)
        judge_pool(match, pool, is_whole);
}

static bool serves_as_step(const Code *code, uint32_t index, const Instruction *due) {
    const Instruction *given = &code->instructions[index];
    Effect effect = class_of(code->isa, due)->effect;
    if (class_at(code, index)->effect != effect)
        return false;
    if (effect == EFFECT_WAIT) {
        for (unsigned i = 0; i < code->isa->counter_count; i++)
            if (given->counts[i] > due->counts[i])
                return false;
        return true;
    }
    const CacheOperation *has = isa_cache_operation(code->isa, given),
                         *needs = isa_cache_operation(code->isa, due);
    return has && needs ? has->satisfies >> (needs - code->isa->cache_operations) & 1
                        : given->class_id == due->class_id && given->bits == due->bits;
}

/* Follows the steps of a node from its last, back from an instruction to the event before it. Gives
 * the last that is not there, or NULL. */
static const Intent *missing_step(const Match *match, const Intent *first, const Intent *last,
                                  uint32_t site) {
    const Code *code = &match->code;
    uint32_t start = match->graph.blocks[cfg_block_of(&match->graph, site)].first;
    for (uint32_t i = site + 1; i-- > start;) {
        const InstructionClass *class = class_at(code, i);
        if (i < site && (class->effect == EFFECT_SIGNAL || class->effect == EFFECT_BARRIER ||
                         (is_access(class) && shared_memories(code, match->prover.roles, i))))
            break;
        if (serves_as_step(code, i, &last->stated) && last-- == first)
            return NULL;
    }
    return last;
}

static void report_step(Match *match, const Intent *intent, uint32_t site) {
    const Code *code = &match->code;
    const Node *node = routine_node(match->routine, intent->node);
    bool is_anywhere = false;
    for (uint32_t i = 0; !is_anywhere && i < code->count; i++)
        is_anywhere = serves_as_step(code, i, &intent->stated);
    if ((is_anywhere &&
         (match->constraints.relaxation != RELAX_NONE || match->routine->floating_bytes)) ||
        (node->block && !routine_block(match->routine, node->block)->tests &&
         match->events.fork_count < match->routine->fork_count)) {
        report_unmatched(&match->reporter, intent, site,
                         "it is not in its place, but the code around it has changed");
        return;
    }
    const CacheOperation *operation = isa_cache_operation(code->isa, &intent->stated);
    RuleId rule = class_of(code->isa, &intent->stated)->effect == EFFECT_WAIT ? RULE_MISSING_WAIT
                  : operation && operation->writes_back ? RULE_MISSING_WRITEBACK
                                                        : RULE_MISSING_INVALIDATE;
    Finding *finding =
        finding_new(rule, "the %s of inline assembly is not in its place", intent->callee);
    finding_set_excerpt(finding, code, site, site, site, g_strdup(intent->callee));
    report_intent(&match->reporter, intent, site, finding);
}

/* As for a fence, one sound place is enough. */
static void judge_steps(Match *match) {
    typedef struct {
        const Intent *missing; /* at the place that lacks the fewest */
        uint32_t site;
        bool is_served;
    } Best;
    const Routine *routine = match->routine;
    const Intent *end = routine_intent(routine, routine->intents->len);
    g_autofree Best *bests = g_new0(Best, routine->nodes->len);
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        const Intent *first = pairing_intent(match, pairing), *last = first;
        Best *best = &bests[pairing->node];
        if (!pairing->is_alive || !first || first->states != STATES_STEP || best->is_served)
            continue;
        while (last + 1 < end && last[1].states == STATES_STEP && last[1].node == first->node)
            last++;
        const Intent *missing = missing_step(match, first, last, pairing_site(match, pairing));
        if (!missing || !best->missing || missing < best->missing)
            *best = (Best){missing, pairing_site(match, pairing), !missing};
    }
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        if (bests[i].missing)
            report_step(match, bests[i].missing, bests[i].site);
}

/* If a lane mask is narrowed to the lane that has none of some set below it, gives a half of that
 * set. Else NULL. */
static const SsaValue *find_election(const Ssa *ssa, ValueId id, bool is_compared,
                                     unsigned *visits) {
    const SsaValue *node = ssa_at(ssa, id), *found = NULL;
    if (is_compared && node->operation == SSA_LANES_BELOW)
        return ssa_at(ssa, node->inputs[0]);
    bool compares = node->operation == SSA_EQUAL &&
                    (node->inputs[0] == ZERO_VALUE || node->inputs[1] == ZERO_VALUE);
    bool narrows = is_compared ? node->operation == SSA_ADD
                               : compares || node->operation == SSA_AND ||
                                     node->operation == SSA_MASK || node->operation == SSA_LANE_BIT;
    for (unsigned i = 0; narrows && i < 2 && ++*visits < MOST_VISITS; i++) {
        const SsaValue *set = find_election(ssa, node->inputs[i], is_compared || compares, visits);
        found = set && (!found || found->operation == SSA_CONSTANT) ? set : found;
    }
    return found;
}

/* A compiler folds the updates of a wave by electing its first active lane. A program that elects
 * lane 0 by itself counts all the lanes instead. */
static void judge_lanes(Match *match, const Values *values) {
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        const Intent *intent = pairing_intent(match, pairing);
        if (!pairing->is_alive || !pairing_has_place(pairing) || !intent ||
            !intent->is_for_each_lane || is_reported(match, intent))
            continue;
        uint32_t site = pairing_site(match, pairing);
        ValueId active =
            values_register(values, (Site){cfg_block_of(values->cfg, site), site}, REGISTER_ACTIVE);
        const SsaValue *set = find_election(&values->ssa, active, false, &(unsigned){0});
        bool may_be_own = match->routine->counts_lanes && !always_runs(match, intent);
        if (set && may_be_own && set->operation != SSA_CONSTANT)
            pairing_doubt(match, pairing,
                          "one lane performs it, which the IR may or may not ask for");
        if (!set || may_be_own)
            continue;
        Finding *finding = finding_new(
            RULE_MISSING_ACCESS, "volatile %s is folded: one lane performs it for the whole wave",
            intent_name(match->routine, intent));
        finding->cause = g_strdup("folded");
        finding_set_excerpt(finding, &match->code, site, site, site, NULL);
        report_intent(&match->reporter, intent, site, finding);
    }
}

/* A new table: how many instructions have each spelling. */
static GHashTable *count_spellings(const Code *code) {
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect != EFFECT_OTHER && effect != EFFECT_BARRIER)
            continue;
        g_autofree char *spelling = virtual_spelling(code, i);
        unsigned *count = g_hash_table_lookup(counts, spelling);
        if (!count)
            g_hash_table_insert(counts, g_steal_pointer(&spelling), count = g_new0(unsigned, 1));
        ++*count;
    }
    return counts;
}

/* The like instructions of two arms may become one. */
static void judge_spellings(Match *match) {
    g_autoptr(GHashTable) unclaimed = NULL;
    FOR_EACH(const Intent, intent, match->routine->intents) {
        if (intent->states != STATES_SPELLING)
            continue;
        if (!unclaimed)
            unclaimed = count_spellings(&match->code);
        unsigned *left = g_hash_table_lookup(unclaimed, intent->callee);
        if (left && *left)
            --*left;
        else if (match->routine->fork_count &&
                 (left ||
                  !routine_block(match->routine, routine_node(match->routine, intent->node)->block)
                       ->tests) &&
                 !always_runs(match, intent))
            report_unmatched(
                &match->reporter, intent, 0,
                "it has no instruction of its own, but its arm may have been merged or dropped");
        else if (intent->cell.operation == OPERATION_FENCE)
            report_intent(&match->reporter, intent, 0,
                          finding_new(RULE_MISSING_FENCE, "%s has vanished", intent->callee));
        else
            report_vanished(&match->reporter, intent, 0);
    }
}

void judge_stated(Match *match) {
    if (match->code.isa->dialect)
        return judge_spellings(match);
    judge_bits(match, false);
    judge_bits(match, true);
    judge_steps(match);
    judge_lanes(match, match->values);
}
