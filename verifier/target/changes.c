#include "target/changes.h"

typedef enum Phase { PHASE_BEFORE, PHASE_ACCESS, PHASE_AFTER, PHASE_FENCE, PHASE_COUNT } Phase;

/* A sequence as texts that can be compared across instruction sets. */
typedef struct Outline {
    unsigned count;
    struct Part {
        const char *text;
        Phase phase;
        Action action;
    } parts[MAX_STEPS];
} Outline;

static void cause_free(gpointer data) {
    Cause *cause = data;
    g_free(cause->description);
    g_ptr_array_unref(cause->processors);
    g_array_unref(cause->cells);
    g_hash_table_unref(cause->seen);
    g_free(cause);
}

Changes *changes_new(const char *first, const char *second) {
    Changes changes = {{first, second},
                       {g_ptr_array_new(), g_ptr_array_new()},
                       g_ptr_array_new_with_free_func(cause_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&changes, sizeof changes);
}

void changes_free(Changes *changes) {
    g_ptr_array_unref(changes->only_in[0]);
    g_ptr_array_unref(changes->only_in[1]);
    g_ptr_array_unref(changes->causes);
    g_hash_table_unref(changes->by_description);
    g_free(changes);
}

/* The form of an access is no obligation, so only its bits count. */
static const char *comparable_text(const Step *step) {
    if (step->action != ACTION_ACCESS)
        return string_at(step->text);
    const char *space = strchr(string_at(step->text), ' ');
    return space ? space + 1 : "no bits";
}

/* Waits that follow each other have no order, so they are sorted. */
static Outline outline_of(const Profile *profile, const Sequence *sequence, const Cell *cell) {
    Outline outline = {.count = sequence->step_count};
    Phase phase = cell->operation == OPERATION_FENCE ? PHASE_FENCE : PHASE_BEFORE;
    for (unsigned i = 0; i < outline.count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        bool is_access = step->action == ACTION_ACCESS;
        struct Part part = {comparable_text(step), is_access ? PHASE_ACCESS : phase, step->action};
        unsigned place = i;
        for (; place && part.action == ACTION_WAIT &&
               outline.parts[place - 1].action == ACTION_WAIT &&
               g_strcmp0(outline.parts[place - 1].text, part.text) > 0;
             place--)
            outline.parts[place] = outline.parts[place - 1];
        outline.parts[place] = part;
        phase = is_access ? PHASE_AFTER : phase;
    }
    return outline;
}

/* Bit n of `shared[side]`: that side's part n has a partner on the other. */
static void pair_parts(const Outline outlines[2], uint32_t shared[2]) {
    for (unsigned i = 0; i < outlines[0].count; i++)
        for (unsigned k = 0; k < outlines[1].count && !(shared[0] >> i & 1); k++) {
            const struct Part *first = &outlines[0].parts[i], *second = &outlines[1].parts[k];
            if (!(shared[1] >> k & 1) && first->phase == second->phase &&
                !g_strcmp0(first->text, second->text)) {
                shared[0] |= 1U << i;
                shared[1] |= 1U << k;
            }
        }
}

/* The parts of one phase that are in the mask, and that are waits or else are not. */
static char *join_parts(const Outline *outline, uint32_t mask, Phase phase, bool waits) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < outline->count; i++) {
        const struct Part *part = &outline->parts[i];
        if (mask >> i & 1 && part->phase == phase && (part->action == ACTION_WAIT) == waits)
            g_string_append(g_string_append(text, text->len ? "; " : ""), part->text);
    }
    return g_string_free(text, FALSE);
}

static const char *const PHASE_NAMES[PHASE_COUNT] = {"before the access", "on the access",
                                                     "after the access", "in a fence"};

static void describe_exchange(GPtrArray *descriptions, const Outline outlines[2],
                              const uint32_t shared[2], Phase phase, bool waits) {
    g_autofree char *gone = join_parts(&outlines[0], ~shared[0], phase, waits);
    g_autofree char *come = join_parts(&outlines[1], ~shared[1], phase, waits);
    const char *where = PHASE_NAMES[phase];
    if (*gone && *come)
        g_ptr_array_add(descriptions, g_strdup_printf("%s, %s becomes %s", where, gone, come));
    else if (*gone || *come)
        g_ptr_array_add(descriptions, g_strdup_printf("%s, %s%s is %s", where, gone, come,
                                                      *gone ? "dropped" : "added"));
}

/* Names the shared parts that are out of place. */
static void describe_order(GPtrArray *descriptions, const Outline outlines[2],
                           const uint32_t shared[2]) {
    g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
    for (uint32_t left = shared[0], right = shared[1]; left; left &= left - 1, right &= right - 1) {
        const char *first = outlines[0].parts[g_bit_nth_lsf(left, -1)].text;
        const char *second = outlines[1].parts[g_bit_nth_lsf(right, -1)].text;
        if (strcmp(first, second) != 0) {
            g_string_append(g_string_append(before, before->len ? "; " : ""), first);
            g_string_append(g_string_append(after, after->len ? "; " : ""), second);
        }
    }
    if (before->len)
        g_ptr_array_add(descriptions,
                        g_strdup_printf("the order %s becomes %s", before->str, after->str));
}

static GPtrArray *describe_cell(const Changes *changes, const Profile *const profiles[2],
                                const Cell *cell) {
    GPtrArray *descriptions = g_ptr_array_new_with_free_func(g_free);
    const Sequence *first = sequence_of(profiles[0], cell),
                   *second = sequence_of(profiles[1], cell);
    if (!first != !second)
        g_ptr_array_add(descriptions,
                        g_strconcat("cells that only ", changes->names[!first], " has", NULL));
    if (!first || !second)
        return descriptions;
    Outline outlines[2] = {outline_of(profiles[0], first, cell),
                           outline_of(profiles[1], second, cell)};
    uint32_t shared[2] = {0};
    pair_parts(outlines, shared);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        describe_exchange(descriptions, outlines, shared, phase, false);
        describe_exchange(descriptions, outlines, shared, phase, true);
    }
    describe_order(descriptions, outlines, shared);
    return descriptions;
}

static Cause *cause_for(Changes *changes, const Family *family, const char *description) {
    g_autofree char *key = g_strconcat(family->name, " ", description, NULL);
    Cause *cause = g_hash_table_lookup(changes->by_description, key);
    if (cause)
        return cause;
    cause = g_new(Cause, 1);
    *cause = (Cause){g_strdup(description), g_ptr_array_new(),
                     g_array_new(FALSE, FALSE, sizeof(ChangedCell)),
                     g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL)};
    g_ptr_array_add(changes->causes, cause);
    g_hash_table_insert(changes->by_description, g_steal_pointer(&key), cause);
    return cause;
}

static void add_cell(Cause *cause, const Cell *cell, const DiffSide sides[2]) {
    const Family *family = sides[1].processor->family;
    int key = (int)((cell - cells) * family->mode_count + (sides[1].mode - family->modes));
    ChangedCell changed = {cell, {sides[0], sides[1]}};
    if (!g_ptr_array_find(cause->processors, sides[1].processor, NULL))
        g_ptr_array_add(cause->processors, (gpointer)sides[1].processor);
    if (g_hash_table_add(cause->seen, g_memdup2(&key, sizeof key)))
        g_array_append_val(cause->cells, changed);
}

void changes_add(Changes *changes, const DiffSide sides[2]) {
    const Profile *const profiles[2] = {side_profile(&sides[0]), side_profile(&sides[1])};
    for (const Cell *cell = cells; cell < cells + cells_count; cell++) {
        g_autoptr(GPtrArray) descriptions = describe_cell(changes, profiles, cell);
        for (unsigned i = 0; i < descriptions->len; i++)
            add_cell(cause_for(changes, sides[1].processor->family, descriptions->pdata[i]), cell,
                     sides);
    }
}
