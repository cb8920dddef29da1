#include "report/answers.h"

#include "report/json.h"

/* The operation, the ordering, the scope, the space and the mode. */
enum { AXIS_MODE = 4, AXIS_COUNT };

static const ChangedCell *changed_at(const Cause *cause, unsigned index) {
    return &g_array_index(cause->cells, ChangedCell, index);
}

/* NULL when the axis does not apply to the cell. */
static const char *value_on(const ChangedCell *changed, unsigned axis) {
    const Cell *cell = changed->cell;
    const DiffSide *side = &changed->sides[1];
    const char *const values[AXIS_COUNT] = {
        operation_names[cell->operation],
        cell->ordering == ORDERING_NONE ? "non-atomic" : ordering_names[cell->ordering],
        cell->ordering == ORDERING_NONE ? NULL : scopes[cell->scope].name, spaces[cell->space].name,
        side->processor->family->mode_count > 1 ? side->mode->name : NULL};
    return values[axis];
}

/* The values that the cells take on each axis, such as "load/fence acquire agent/system". */
static void write_axes(const Cause *cause, FILE *out) {
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        for (unsigned i = 0; i < cause->cells->len; i++) {
            const char *value = value_on(changed_at(cause, i), axis);
            if (value && g_hash_table_add(seen, (gpointer)value))
                fprintf(out, "%c%s", g_hash_table_size(seen) > 1 ? '/' : ' ', value);
        }
    }
}

static void write_processors(const GPtrArray *list, FILE *out) {
    FOR_EACH(const Processor, processor, list)
        fprintf(out, " %s", processor->name);
    fputc('\n', out);
}

static void write_sequence(const char *name, const DiffSide *side, const Cell *cell, FILE *out) {
    const Profile *profile = side_profile(side);
    const Sequence *sequence = sequence_of(profile, cell);
    if (!sequence)
        return;
    fprintf(out, "    %s:%s", name, sequence->step_count ? "" : " no instruction");
    for (unsigned i = 0; i < sequence->step_count; i++)
        fprintf(out, "%s %s", i ? ";" : "", string_at(sequence_step(profile, sequence, i)->text));
    fprintf(out, " (%s)\n", string_at(sequence->row));
}

static void write_cause(const Changes *changes, const Cause *cause, FILE *out) {
    const ChangedCell *example = changed_at(cause, 0);
    const char *mode = value_on(example, AXIS_MODE);
    bool of_editions = example->sides[0].edition != example->sides[1].edition;
    if (of_editions)
        fprintf(out, "%s: ", example->sides[1].processor->family->title);
    fprintf(out, "%s\n  %u cell%s among:", cause->description, cause->cells->len,
            cause->cells->len == 1 ? "" : "s");
    write_axes(cause, out);
    fputs(of_editions ? "\n  on:" : "\n", out);
    if (of_editions)
        write_processors(cause->processors, out);
    fprintf(out, "  for example, %s%s%s\n", string_at(example->cell->name), mode ? " in mode " : "",
            mode ? mode : "");
    for (unsigned side = 0; side < 2; side++)
        write_sequence(changes->names[side], &example->sides[side], example->cell, out);
    fputc('\n', out);
}

void changes_write_text(const Changes *changes, FILE *out) {
    for (unsigned i = 0; i < changes->causes->len; i++)
        write_cause(changes, changes->causes->pdata[i], out);
    for (unsigned side = 0; side < 2; side++)
        if (changes->only_in[side]->len) {
            fprintf(out, "only %s documents:", changes->names[side]);
            write_processors(changes->only_in[side], out);
        }
    fprintf(out, "%s to %s: %u change%s in the sequences.\n", changes->names[0], changes->names[1],
            changes->causes->len, changes->causes->len == 1 ? "" : "s");
}

static json_t *json_processors(const GPtrArray *list) {
    return JSON_LIST(i, list->len, json_text(((const Processor *)list->pdata[i])->name));
}

static json_t *json_side(const DiffSide *side, const Cell *cell) {
    const Profile *profile = side_profile(side);
    const Sequence *sequence = sequence_of(profile, cell);
    if (!sequence)
        return json_null();
    json_t *steps = JSON_LIST(i, sequence->step_count,
                              json_text(string_at(sequence_step(profile, sequence, i)->text)));
    return json_pack("{ss ss so ss?}", "target", side->processor->name, "mode", side->mode->name,
                     "steps", steps, "table_row", string_at(sequence->row));
}

static json_t *json_cause(const Cause *cause) {
    json_t *list = json_array();
    for (unsigned i = 0; i < cause->cells->len; i++) {
        const ChangedCell *changed = changed_at(cause, i);
        json_array_append_new(list, json_pack("{so so so}", "cell",
                                              json_cell(changed->cell, changed->sides[1].mode),
                                              "from", json_side(&changed->sides[0], changed->cell),
                                              "to", json_side(&changed->sides[1], changed->cell)));
    }
    return json_pack("{ss ss so so}", "cause", cause->description, "family",
                     changed_at(cause, 0)->sides[1].processor->family->name, "targets",
                     json_processors(cause->processors), "cells", list);
}

void changes_write_json(const Changes *changes, FILE *out) {
    json_t *causes = JSON_LIST(i, changes->causes->len, json_cause(changes->causes->pdata[i]));
    json_write(json_pack("{si ss ss so so so}", "schema", JSON_SCHEMA, "from", changes->names[0],
                         "to", changes->names[1], "removed_targets",
                         json_processors(changes->only_in[0]), "added_targets",
                         json_processors(changes->only_in[1]), "changes", causes),
               0, out);
}
