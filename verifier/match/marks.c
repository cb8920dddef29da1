/* Judges the waits for asynchronous marks. A mark has no instruction, so both sides count copies:
 * the IR says how many are younger than the mark, and no more may be outstanding in the code.
 *
 *     copy, mark, copy, copy, mark, wait that spares 1      Two copies may stay outstanding.
 *
 * The place of a wait is one that an alignment gives it and that has as many copies before it. */
#include "flow/copies.h"
#include "match/match.h"

enum { NOTHING_DUE = UINT8_MAX, LAGS = MOST_SPARED_MARKS + 2 };

/* Over the paths to a place. */
typedef struct Span {
    uint32_t least, most;
} Span;

static const Span NO_PATH = {UINT32_MAX, 0};

/* The copies of one class that have come since the newest that only a mark tracks, and then since
 * the last such before each mark, the newest mark first. */
typedef struct Lags {
    uint8_t least[LAGS], most[LAGS];
    bool is_reached;
} Lags;

/* The worst first. */
typedef enum Standing { ELSEWHERE, BROKEN, DOUBTFUL, SOUND } Standing;

/* One class of copies. */
typedef struct Stream {
    Outstanding *outstanding; /* by instruction */
    Span *spared;             /* by node, at a wait */
} Stream;

typedef struct Marks {
    Match *match;
    GArray *streams;
    Span *in_ir, *in_code; /* the copies before each node and instruction, with no loop repeated */
} Marks;

static const AsyncStep *steps_end(const Routine *routine) {
    return &g_array_index(routine->async_steps, AsyncStep, routine->async_steps->len);
}

static bool is_copy_of(const AsyncStep *step, const char *class_name) {
    return !g_strcmp0(step->row->class_name, class_name);
}

static void lags_step(Lags *lags, const AsyncStep *step, const char *class_name) {
    if (step->row->does == ASYNC_MARK) {
        memmove(lags->least + 1, lags->least, LAGS - 1);
        memmove(lags->most + 1, lags->most, LAGS - 1);
    }
    if (!is_copy_of(step, class_name))
        return;
    for (unsigned i = 0; i < LAGS; i++) {
        lags->least[i] += lags->least[i] < MOST_COPIES;
        lags->most[i] += lags->most[i] < MOST_COPIES;
    }
    if (step->row->does == ASYNC_COPY)
        lags->least[0] = lags->most[0] = 0;
}

static bool lags_join(Lags *lags, const Lags *incoming) {
    Lags old = *lags;
    if (!lags->is_reached)
        *lags = *incoming;
    for (unsigned i = 0; i < LAGS; i++) {
        lags->least[i] = MIN(lags->least[i], incoming->least[i]);
        lags->most[i] = MAX(lags->most[i], incoming->most[i]);
    }
    return memcmp(lags, &old, sizeof old) != 0;
}

/* A new array, by node: how many copies of a class each wait lets stay outstanding. */
static Span *find_spared(const Routine *routine, const char *class_name) {
    Span *spared = g_new0(Span, routine->nodes->len);
    g_autofree Lags *entering = g_new0(Lags, routine->blocks->len);
    memset(entering->least, NOTHING_DUE, LAGS);
    entering->is_reached = true;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        const AsyncStep *step = &g_array_index(routine->async_steps, AsyncStep, 0);
        for (uint32_t number = 0; number < routine->blocks->len; number++) {
            const RoutineBlock *block = routine_block(routine, number);
            Lags lags = entering[number];
            for (; step < steps_end(routine) && routine_node(routine, step->node)->block == number;
                 step++) {
                lags_step(&lags, step, class_name);
                if (step->row->does == ASYNC_WAIT)
                    spared[step->node] =
                        (Span){lags.least[step->spared + 1], lags.most[step->spared + 1]};
            }
            for (uint32_t i = 0; lags.is_reached && i < block->successor_count; i++)
                has_changed |= lags_join(&entering[routine_successor(routine, block, i)], &lags);
        }
    }
    return spared;
}

static Span *spans_new(uint32_t count) {
    Span *spans = g_new0(Span, count);
    for (uint32_t i = 0; i < count; i++)
        spans[i] = i ? NO_PATH : (Span){0, 0};
    return spans;
}

static void span_join(Span *span, Span incoming, uint32_t more) {
    if (incoming.least <= incoming.most)
        *span =
            (Span){MIN(span->least, incoming.least + more), MAX(span->most, incoming.most + more)};
}

static Span *count_in_ir(const Routine *routine) {
    Span *spans = spans_new(routine->nodes->len);
    const AsyncStep *step = &g_array_index(routine->async_steps, AsyncStep, 0);
    for (uint32_t node = 0; node < routine->nodes->len; node++) {
        uint32_t copies = 0;
        for (; step < steps_end(routine) && step->node == node; step++)
            copies += step->row->class_name != NULL;
        for (uint32_t k = 0, next; (next = node_successor(routine, node, k)) != NO_NODE; k++)
            if (next > node)
                span_join(&spans[next], spans[node], copies);
    }
    return spans;
}

static Span *count_in_code(const Cfg *graph) {
    Span *spans = spans_new(graph->code->count);
    for (uint32_t position = 0; position < graph->reachable_count; position++) {
        uint32_t number = graph->order[position];
        const Block *block = &graph->blocks[number];
        uint32_t last = block->end - 1;
        for (uint32_t i = block->first; i < last; i++)
            span_join(&spans[i + 1], spans[i], class_at(graph->code, i)->copies);
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            uint32_t next = block->successors[edge];
            if (next != NO_BLOCK && !cfg_retreats(graph, number, next))
                span_join(&spans[graph->blocks[next].first], spans[last],
                          class_at(graph->code, last)->copies);
        }
    }
    return spans;
}

/* The latest place of a pairing that has the wait's copies before it. */
typedef struct WaitPlace {
    uint32_t index; /* or NO_INSTRUCTION */
    bool is_after;
} WaitPlace;

static bool is_observer(const InstructionClass *class) {
    return class->memories || class->effect == EFFECT_SIGNAL || class->effect == EFFECT_BARRIER;
}

static WaitPlace place_of(const Marks *marks, const NodePairing *pairing) {
    const Match *match = marks->match;
    uint32_t site = pairing_site(match, pairing);
    uint32_t first = match->graph.blocks[cfg_block_of(&match->graph, site)].first;
    Span wanted = marks->in_ir[pairing->node];
    for (uint32_t i = site + 1; i-- > first;) {
        const InstructionClass *class = class_at(&match->code, i);
        if (i < site && is_observer(class))
            break;
        Span before = marks->in_code[i];
        uint32_t own = class->copies && !is_observer(class);
        if (before.least + own == wanted.least && before.most + own == wanted.most)
            return (WaitPlace){i, !is_observer(class)};
        if (before.least == wanted.least && before.most == wanted.most)
            return (WaitPlace){i, false};
    }
    return (WaitPlace){NO_INSTRUCTION, false};
}

/* How a pairing stands, by the class of copies that fares worst. */
typedef struct Grade {
    Standing standing;
    uint32_t site, outstanding, spared;
} Grade;

static Grade grade_of(const Marks *marks, const NodePairing *pairing) {
    WaitPlace place = place_of(marks, pairing);
    if (place.index == NO_INSTRUCTION)
        return (Grade){.standing = ELSEWHERE};
    Grade worst = {.standing = SOUND};
    FOR_EACH(const Stream, stream, marks->streams) {
        Outstanding counts = stream->outstanding[place.index];
        uint32_t count = place.is_after ? counts.after : counts.before;
        Span spared = stream->spared[pairing->node];
        Standing standing = count <= spared.least ? SOUND : count > spared.most ? BROKEN : DOUBTFUL;
        if (standing < worst.standing)
            worst = (Grade){standing, place.index, count, spared.most};
    }
    return worst;
}

static bool is_due(const Marks *marks, uint32_t node) {
    FOR_EACH(const Stream, stream, marks->streams)
        if (stream->spared[node].least != NOTHING_DUE)
            return true;
    return false;
}

/* The best standing at which an alignment is left. Later waits are judged among those alignments.
 */
static Grade settle_wait(const Marks *marks, uint32_t node) {
    Product *product = &marks->match->product;
    for (Standing standing = SOUND; standing > ELSEWHERE; standing--) {
        Grade example = {.standing = standing};
        bool has_cut = false;
        FOR_EACH(NodePairing, pairing, product->pairings) {
            pairing->is_cut = !pairing->is_alive;
            if (pairing->is_cut || pairing->node != node)
                continue;
            Grade grade = grade_of(marks, pairing);
            has_cut |= pairing->is_cut = grade.standing < standing;
            if (grade.standing == standing && grade.site >= example.site)
                example = grade;
        }
        if (!has_cut || product_simulate(product))
            return example;
    }
    return (Grade){.standing = ELSEWHERE};
}

static void judge_wait(const Marks *marks, const Intent *intent) {
    Match *match = marks->match;
    Grade grade = settle_wait(marks, intent->node);
    if (grade.standing == BROKEN) {
        Finding *finding = finding_new(
            RULE_MISSING_WAIT,
            "a marked copy is not awaited: %u can be outstanding where %s leaves at most %u",
            grade.outstanding, intent->callee, grade.spared);
        finding->cause = g_strdup("marked");
        finding->table_row = intent->stating_row;
        finding_set_excerpt(finding, &match->code, grade.site, grade.site, grade.site, NULL);
        report_intent(&match->reporter, intent, grade.site, finding);
    } else if (grade.standing != SOUND || match->constraints.relaxation > RELAX_SUNK) {
        report_unmatched(&match->reporter, intent, grade.site,
                         grade.standing == DOUBTFUL
                             ? "the copies after its mark differ from path to path"
                             : "its place among the copies and accesses cannot be told");
    }
}

/* Adds the stream of a class. Else gives why its copies cannot be counted. */
static const char *add_stream(Marks *marks, const char *class_name) {
    const Match *match = marks->match;
    const InstructionClass *class = copies_class(match->code.isa, class_name);
    int64_t lacking = 0;
    FOR_EACH(const AsyncStep, step, match->routine->async_steps)
        lacking += is_copy_of(step, class_name);
    for (uint32_t i = 0; i < match->code.count; i++)
        lacking -= class_at(&match->code, i) == class;
    if (lacking > 0)
        return "the code has fewer copies than the IR";
    Stream stream = {copies_outstanding(&match->graph, class),
                     find_spared(match->routine, class_name)};
    g_array_append_val(marks->streams, stream);
    return NULL;
}

static void stream_clear(gpointer data) {
    Stream *stream = data;
    g_free(stream->outstanding);
    g_free(stream->spared);
}

void judge_marks(Match *match) {
    const Routine *routine = match->routine;
    bool waits = false;
    FOR_EACH(const AsyncStep, step, routine->async_steps)
        waits |= step->row->does == ASYNC_WAIT;
    if (!waits)
        return;
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(Stream));
    g_array_set_clear_func(streams, stream_clear);
    g_autofree Span *in_ir = count_in_ir(routine), *in_code = count_in_code(&match->graph);
    Marks marks = {match, streams, in_ir, in_code};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *problem = routine->totals.has_call
                              ? "its marks may cover the copies of a function that is called"
                              : NULL;
    FOR_EACH(const AsyncStep, step, routine->async_steps)
        if (!problem && step->row->class_name &&
            g_hash_table_add(seen, (gpointer)step->row->class_name))
            problem = add_stream(&marks, step->row->class_name);
    FOR_EACH(const Intent, intent, routine->intents) {
        if (intent->states == STATES_MARKS && problem)
            report_unmatched(&match->reporter, intent, 0, problem);
        else if (intent->states == STATES_MARKS && is_due(&marks, intent->node))
            judge_wait(&marks, intent);
    }
}
