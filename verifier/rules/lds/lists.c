#include "rules/lds/lists.h"

#include "base/bits.h"

/* About how many members all the blocks may have together, and the fewest that each may have. */
enum { MOST_MEMBERS = 1 << 20, FEWEST_MEMBERS = 16 };

/* With so many accesses, and room for less than an honest list, those that are alike merge. */
enum { MOST_DISTINCT_ACCESSES = 1 << 13, USUAL_MEMBERS = 256 };

typedef struct Summary {
    LdsAccess access;
    Footprint footprint;
    Span hulls[];
} Summary;

Lists lists_new(Addresses *addresses, bool merges_alike) {
    uint32_t blocks = addresses->graph->block_count, accesses = addresses->first_access[blocks];
    uint32_t most = MAX(MOST_MEMBERS / blocks, FEWEST_MEMBERS);
    Lists lists = {addresses,
                   merges_alike || (accesses > MOST_DISTINCT_ACCESSES && most < USUAL_MEMBERS),
                   most, .draft = g_array_new(FALSE, FALSE, sizeof(Listed)),
                   g_ptr_array_new_with_free_func(g_free)};
    if (lists.merges_alike)
        addresses_find_alike(addresses);
    return lists;
}

void lists_clear(Lists *lists) {
    g_array_unref(lists->draft);
    g_ptr_array_unref(lists->owned);
}

Listed *lists_extend(Lists *lists, size_t count) {
    size_t old = lists->draft->len;
    return (Listed *)g_array_set_size(lists->draft, old + count)->data + old;
}

static void *own(Lists *lists, const void *data, size_t size) {
    budget_spend(lists->addresses->budget, size);
    g_ptr_array_add(lists->owned, g_memdup2(data, size));
    return lists->owned->pdata[lists->owned->len - 1];
}

static void add_hulls(Lists *lists, Summary *summary, const LdsAccess *access) {
    Footprint *footprint = access->footprint, *sum = &summary->footprint;
    footprints_limit_memory(&lists->addresses->footprints);
    footprint_work_out(&lists->addresses->footprints, footprint);
    for (unsigned i = 0; i < access->offset_count; i++)
        FOR_EACH_BIT(wave, footprint->waves) {
            Span bytes = access->base == sum->base
                             ? span_move(footprint->hulls[wave], access->offsets[i])
                             : (Span){INT32_MIN, INT32_MAX, 0, 0};
            summary->hulls[wave] =
                sum->waves >> wave & 1 ? span_join(summary->hulls[wave], bytes) : bytes;
            sum->waves |= 1U << wave;
            sum->hull = span_join(sum->hull, bytes);
            summary->access.extent = span_join(summary->access.extent, bytes);
        }
    sum->depends_on_shape |= footprint->depends_on_shape;
    budget_spend(lists->addresses->budget, MOST_WAVES);
}

/* A summary that covers both. That is `first`, if it is one and already does. */
static LdsAccess *sum_up(Lists *lists, LdsAccess *first, const LdsAccess *second) {
    size_t hulls_size = group_waves(&lists->addresses->evaluator.group) * sizeof(Span);
    Summary *summary =
        memset(g_alloca(sizeof *summary + hulls_size), 0, sizeof *summary + hulls_size);
    summary->access =
        (LdsAccess){first->extent, first->base,       first->writes,         first->lacks_address,
                    true,          .offset_count = 1, .class = first->class, first->site};
    summary->footprint.base = first->base;
    summary->footprint.hull = NO_BYTES;
    add_hulls(lists, summary, first);
    add_hulls(lists, summary, second);
    if (first->is_summary && summary->footprint.waves == first->footprint->waves &&
        summary->footprint.depends_on_shape == first->footprint->depends_on_shape &&
        !memcmp(summary->hulls, first->footprint->hulls, hulls_size))
        return first;
    summary = own(lists, summary, sizeof *summary + hulls_size);
    summary->footprint.hulls = summary->hulls;
    summary->access.footprint = &summary->footprint;
    return summary->access.alike = &summary->access;
}

/* Puts a member into the summary for its kind, if those from `first` to `end` have one. */
static bool add_to_summary(Lists *lists, Listed *first, Listed *end, const Listed *member) {
    for (Listed *sum = first; sum < end; sum++)
        if (sum->access->is_summary && sum->access->class == member->access->class &&
            sum->access->writes == member->access->writes) {
            sum->access = sum_up(lists, sum->access, member->access);
            sum->waves |= member->waves;
            return true;
        }
    return false;
}

/* Of two like members only the younger matters. */
const AccessList *lists_finish(Lists *lists, const AccessList *likely) {
    Listed *start = (Listed *)lists->draft->data, *end = start, *summaries = NULL;
    uint32_t room = 0;
    lists->mark++;
    for (const Listed *next = start; next < start + lists->draft->len; next++) {
        Listed member = *next;
        LdsAccess *alike = member.access->alike;
        uint32_t covered = alike->mark == lists->mark ? alike->marked : 0;
        if (!(member.waves & ~covered))
            continue;
        alike->mark = lists->mark;
        alike->marked = covered | member.waves;
        if (end == start || end[-1].queue != member.queue) {
            room = lists->most;
            summaries = NULL;
        }
        if (room && !member.access->is_summary) {
            room--;
        } else {
            summaries = summaries ? summaries : end;
            if (add_to_summary(lists, summaries, end, &member))
                continue;
            member.access = sum_up(lists, member.access, member.access);
        }
        *end++ = member;
    }
    size_t count = end - start, size = count * sizeof *start;
    budget_spend(lists->addresses->budget, lists->draft->len);
    lists->draft->len = 0;
    if (!count || (likely && likely->count == count && !memcmp(likely->members, start, size)))
        return count ? likely : NULL;
    AccessList *list = g_malloc(sizeof *list + size);
    g_ptr_array_add(lists->owned, list);
    list->count = count;
    memcpy(list->members, start, size);
    budget_spend(lists->addresses->budget, size);
    return list;
}

const AccessList *lists_prepend(Lists *lists, uint32_t block, const AccessList *list) {
    const Addresses *addresses = lists->addresses;
    uint32_t first = block == NO_BLOCK ? 0 : addresses->first_access[block];
    uint32_t count = block == NO_BLOCK ? 0 : addresses->first_access[block + 1] - first;
    if (!list ? !count
              : !count && !list->members[list->count - 1].queue &&
                    !list->members[list->count - 1].age)
        return list;
    Listed *next = lists_extend(lists, count + (list ? list->count : 0));
    for (uint32_t i = 0; i < count; i++)
        *next++ = (Listed){&addresses->accesses[first + i], addresses->partition.parts[block].waves,
                           0, 0};
    FOR_EACH_LISTED(member, list) {
        *next++ = (Listed){member->access, member->waves, 0, 0};
    }
    return lists_finish(lists, list);
}

bool lists_join(Lists *lists, const AccessList **list, const AccessList *incoming) {
    const AccessList *old = *list;
    if (!old || !incoming || old == incoming) {
        *list = old ? old : incoming;
        return *list != old;
    }
    Listed *next = lists_extend(lists, old->count + incoming->count);
    const Listed *a = old->members, *a_end = a + old->count;
    const Listed *b = incoming->members, *b_end = b + incoming->count;
    while (a < a_end || b < b_end)
        *next++ = b == b_end || (a < a_end && (a->queue << 8 | a->age) <= (b->queue << 8 | b->age))
                      ? *a++
                      : *b++;
    *list = lists_finish(lists, old);
    return *list != old;
}

const AccessList *lists_along(Lists *lists, const AccessList *list, uint32_t from, Edge edge) {
    uint32_t waves = lists->addresses->partition.parts[from].ways[edge];
    if (!list || waves == UINT32_MAX)
        return list;
    Listed *next = lists_extend(lists, list->count);
    FOR_EACH_LISTED(member, list) {
        *next++ = (Listed){member->access, member->waves & waves, member->queue, member->age};
    }
    return lists_finish(lists, list);
}
