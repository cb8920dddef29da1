/* An outer-cache invalidate that the inner one does not follow before the next access. Which
 * invalidates pair up comes from the sequences: see Profile.followers. */
#include "rules/rules.h"

#include "flow/lookahead.h"
#include "sequence/editions.h"
#include "sequence/resemblance.h"

typedef struct Pair {
    const Code *code;
    const Profile *profile;
    unsigned outer, inner;
} Pair;

static bool serves_as(const Code *code, uint32_t index, unsigned wanted) {
    const CacheOperation *operation = code_cache_operation(code, index);
    return operation && operation->satisfies >> wanted & 1;
}

static Sighting sight_access(const void *context, uint32_t index) {
    const Pair *pair = context;
    if (serves_as(pair->code, index, pair->inner))
        return SIGHTING_STOP;
    return is_deadline(pair->code, NULL, index) ? SIGHTING_FOUND : SIGHTING_NONE;
}

/* The inner invalidate of a pair that is merely in the wrong order, or NO_INSTRUCTION. */
static uint32_t inner_just_before(const Pair *pair, uint32_t outer) {
    for (uint32_t i = outer; i-- > 0;) {
        if (serves_as(pair->code, i, pair->inner))
            return i;
        if (sight_access(pair, i) != SIGHTING_NONE ||
            class_at(pair->code, i)->effect == EFFECT_CACHE)
            break;
    }
    return NO_INSTRUCTION;
}

static bool lets_outer_come_last(const Profile *profile, const void *context) {
    return !profile->followers[((const Pair *)context)->outer];
}

static void report(Facts *facts, const Pair *pair, uint32_t outer, uint32_t access) {
    const Code *code = facts->code;
    const char *outer_text = code->isa->cache_operations[pair->outer].text;
    const char *inner_text = code->isa->cache_operations[pair->inner].text;
    uint32_t early = inner_just_before(pair, outer);
    Finding *finding = finding_new(
        RULE_INVALIDATE_ORDER, "no %s follows this %s, so the inner cache can %s stale lines",
        inner_text, outer_text, early == NO_INSTRUCTION ? "keep" : "refill from");
    if (early != NO_INSTRUCTION)
        finding_allow_until(finding, older_edition_where(code->processor, pair->profile,
                                                         lets_outer_come_last, pair));
    finding_cite(finding, function_profile(facts->function), code, outer, NO_INSTRUCTION,
                 ACTION_CACHE, pair->inner);
    finding_set_excerpt(finding, code, MIN(early, outer), MAX(access, outer),
                        access > outer ? access : outer,
                        access > outer ? g_strdup(inner_text) : NULL);
    facts_report(facts, outer, finding);
}

static void check_pair(Facts *facts, const Pair *pair) {
    const Code *code = facts->code;
    g_autofree uint32_t *next_access = look_ahead(facts_cfg(facts), sight_access, pair);
    for (uint32_t i = 0; i < code->count; i++)
        if (code_cache_operation(code, i) == &code->isa->cache_operations[pair->outer] &&
            next_access[i] != NO_INSTRUCTION)
            report(facts, pair, i, next_access[i]);
}

void check_invalidates(Facts *facts) {
    const Code *code = facts->code;
    const Profile *any_mode =
        profile_of(code->processor, code->processor->family->modes, facts->function->edition);
    for (unsigned outer = 0; outer < code->isa->cache_operation_count; outer++)
        if (facts->cache_operations >> outer & 1 && any_mode->followers[outer])
            check_pair(facts, &(Pair){code, any_mode, outer, any_mode->followers[outer] - 1});
}
