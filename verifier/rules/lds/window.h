/* What can happen after an access before it is known to be complete: in its own wave until it is
 * awaited, and in the others until a barrier that it did not straddle. */
#ifndef FENCELINE_RULES_LDS_WINDOW_H
#define FENCELINE_RULES_LDS_WINDOW_H

#include "rules/lds/pairing.h"

/* Where an access stands when a later instruction starts. */
typedef struct Standing {
    bool is_pending;
    bool is_exposed;   /* other waves have left a barrier at which it was pending */
    bool is_elsewhere; /* they left it by another instruction, and this is their path */
    uint32_t barrier;  /* the instruction at which its wave last arrived at such a barrier */
} Standing;

/* Says whether to go on. */
typedef bool WindowVisitor(Site source, Site later, Standing standing, void *context);

typedef struct Walker {
    const Cfg *graph;
    Effect arrival;         /* a signal, where a barrier instruction only waits */
    const Pairing *pairing; /* NULL to follow only the access's own path */
    uint32_t *next_event;
    struct Visit *visits;
    GArray *waiting;
    uint32_t walk;
    uint64_t work;
} Walker;

/* A new array that marks the instructions that take an operand straight from LDS, or NULL if none
 * does. */
bool *find_direct_reads(const Code *code);

/* `direct_reads` comes from find_direct_reads. */
Walker walker_new(const Cfg *graph, const bool *direct_reads);
void walker_clear(Walker *walker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walker, walker_clear)

/* Follows an access in one queue, and visits the operations, calls and barriers in its window,
 * some more than once. Says whether it came to the end. */
bool walk_window(Walker *walker, Site source, unsigned queue, WindowVisitor *visit, void *context);

/* The queue in which the LDS instructions count. */
unsigned lds_queue(const Isa *isa);

static inline unsigned lds_counter(const Isa *isa) {
    return isa->queues[lds_queue(isa)].counter;
}

/* The queue whose counter tells that the class has finished with LDS. */
unsigned lds_queue_of(const Isa *isa, const InstructionClass *class);

bool writes_lds(const Code *code, uint32_t index);

#endif
