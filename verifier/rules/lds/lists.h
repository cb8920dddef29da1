/* Sets of LDS accesses as the states of a dataflow analysis. A list is never changed, so blocks
 * share it. In a huge function the oldest members of a long list are summed up by their bounds,
 * which keeps time and memory linear.
 *
 *     {A at age 0, B at age 1} joined with {B at age 0}      {A at age 0, B at age 0}
 */
#ifndef FENCELINE_RULES_LDS_LISTS_H
#define FENCELINE_RULES_LDS_LISTS_H

#include "value/addresses.h"

typedef struct Listed {
    LdsAccess *access;
    uint32_t waves;      /* those that may make it */
    uint16_t queue, age; /* see flow/counters.h; both 0 for one that is yet to come */
} Listed;

/* By queue, and then from the youngest. NULL is the empty list. */
typedef struct AccessList {
    size_t count;
    Listed members[];
} AccessList;

static inline const Listed *list_begin(const AccessList *list) {
    return list ? list->members : NULL;
}

static inline const Listed *list_end(const AccessList *list) {
    return list ? list->members + list->count : NULL;
}

#define FOR_EACH_LISTED(member, list)                                                              \
    for (const Listed *(member) = list_begin(list), *member##_end = list_end(list);                \
         (member) != member##_end; (member)++)

/* Makes and owns the lists of one function. */
typedef struct Lists {
    Addresses *addresses;
    bool merges_alike; /* a member may stand for other instructions too */
    uint32_t most;     /* members for each queue */
    uint32_t mark;
    GArray *draft; /* of Listed */
    GPtrArray *owned;
} Lists;

/* In a huge function it merges alike accesses even if it is not asked to. */
Lists lists_new(Addresses *addresses, bool merges_alike);
void lists_clear(Lists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lists, lists_clear)

/* Adds so many members to the draft, for the caller to fill in. */
Listed *lists_extend(Lists *lists, size_t count);

/* Turns the draft into a list. That is `likely` if the two are equal. */
const AccessList *lists_finish(Lists *lists, const AccessList *likely);

/* The accesses of a block, which may be NO_BLOCK, and then those of a list, all with no ages. */
const AccessList *lists_prepend(Lists *lists, uint32_t block, const AccessList *list);

/* Says whether `list` changed. */
bool lists_join(Lists *lists, const AccessList **list, const AccessList *incoming);

/* Leaves out the waves that cannot take an edge. */
const AccessList *lists_along(Lists *lists, const AccessList *list, uint32_t from, Edge edge);

#endif
