#include "flow/lookahead.h"

#include "flow/solver.h"

typedef struct Lookahead {
    Sighter *sight;
    const void *context;
    uint32_t *next;
} Lookahead;

static void transfer(void *context, void *state, const Block *block, bool settled) {
    const Lookahead *lookahead = context;
    uint32_t *found = state;
    (void)settled;
    for (uint32_t i = block->end; i-- > block->first;) {
        lookahead->next[i] = *found;
        Sighting sighting = lookahead->sight(lookahead->context, i);
        if (sighting != SIGHTING_NONE)
            *found = sighting == SIGHTING_FOUND ? i : NO_INSTRUCTION;
    }
}

/* One that is found is as good as another. */
static bool join(void *context, void *state, const void *incoming) {
    uint32_t *found = state;
    (void)context;
    return *found == NO_INSTRUCTION && (*found = *(const uint32_t *)incoming) != NO_INSTRUCTION;
}

uint32_t *look_ahead(const Cfg *graph, Sighter *sight, const void *context) {
    static const Analysis analysis = {sizeof(uint32_t), transfer, join, .direction = BACKWARD};
    static const uint32_t nothing = NO_INSTRUCTION;
    Lookahead lookahead = {sight, context, g_new(uint32_t, graph->code->count)};
    solve(graph, &analysis, &nothing, &nothing, &lookahead);
    return lookahead.next;
}
