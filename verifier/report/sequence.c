#include "report/answers.h"

#include "report/json.h"

/* What the bits of a step ask of the caches, or NULL. */
static const char *step_meaning(const Isa *isa, const Sequence *sequence, const Step *step) {
    if (step->action == ACTION_CACHE)
        return isa->cache_operations[step->cache_operation].description;
    if (step->action == ACTION_ACCESS && step->effect < ACCESS_KINDS &&
        sequence->memories != MEMORY_LOCAL)
        return string_at(isa_policy(isa, step->effect, step->bits)->description);
    return NULL;
}

static const Profile *profile_in_mode(const SequenceQuery *query, unsigned index) {
    const Mode *mode = &query->processor->family->modes[index];
    return query->mode && query->mode != mode ? NULL
                                              : profile_of(query->processor, mode, query->edition);
}

static const Sequence *sequence_in_mode(const SequenceQuery *query, const Cell *cell,
                                        unsigned index) {
    const Profile *profile = profile_in_mode(query, index);
    return profile ? sequence_of(profile, cell) : NULL;
}

static void append_steps(const Profile *profile, const Sequence *sequence, GString *text) {
    if (sequence->equivalence)
        g_string_append_printf(text, "  %s\n", string_at(sequence->equivalence));
    if (!sequence->step_count)
        g_string_append_printf(text, "  No instruction is needed. (%s)\n",
                               string_at(sequence->row));
    for (unsigned i = 0; i < sequence->step_count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        const Step *next =
            i + 1 < sequence->step_count ? sequence_step(profile, sequence, i + 1) : NULL;
        const char *meaning = step_meaning(profile->isa, sequence, step);
        g_string_append_printf(text, "  %u. %-44s %s\n", step->number, string_at(step->text),
                               string_at(step->row));
        if (!next || next->number != step->number)
            g_string_append_printf(text, "       %s\n", string_at(step->reason));
        if (meaning)
            g_string_append_printf(text, "       %s\n", meaning);
        if (step->is_provisional)
            g_string_append(text, "       Provisional: a breach is a warning.\n");
    }
    if (sequence->alternative)
        append_steps(profile, sequence_alternative(profile, sequence),
                     g_string_append(text, "  or\n"));
}

/* A new array of Erratum. */
static GPtrArray *errata_of(const Sequence *sequence) {
    GPtrArray *found = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit(sequence->errata ? string_at(sequence->errata) : "", " ", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(found, (gpointer)row_named(NAMES(errata, errata_count), *name));
    return found;
}

static void append_errata(const Profile *profile, const Sequence *sequence, GString *text) {
    g_autoptr(GPtrArray) found = errata_of(sequence);
    FOR_EACH(const Erratum, erratum, found)
        g_string_append_printf(text, "  The erratum %s (%s) %s this: %s\n", erratum->name,
                               erratum->status, sequence->printed ? "has changed" : "would change",
                               erratum->correction);
    if (sequence->printed)
        g_string_append_printf(text, "  The manual printed: %s\n", string_at(sequence->printed));
    if (sequence->printed && profile->is_published)
        g_string_append(text, "  No code can be held to that, so the correction stands.\n");
}

/* Such as "gfx942 store release system global (notgsplit, tgsplit)". */
static void append_heading(const SequenceQuery *query, const Cell *cell, const Sequence *sequence,
                           GString *text) {
    const Family *family = query->processor->family;
    const char *separator = " (";
    g_string_append_printf(text, "%s %s", query->processor->name, string_at(cell->name));
    for (unsigned mode = 0; family->mode_count > 1 && mode < family->mode_count; mode++)
        if (sequence_in_mode(query, cell, mode) == sequence) {
            g_string_append(g_string_append(text, separator), family->modes[mode].name);
            separator = ", ";
        }
    g_string_append(text, family->mode_count > 1 ? ")\n" : "\n");
}

typedef struct Group {
    const Profile *profile;
    const Sequence *sequence;
    const Cell *last_cell;
    GString *text;
} Group;

/* Cells that share a sequence share its one printing. */
bool sequences_write_text(const SequenceQuery *query, FILE *out) {
    g_autoptr(GHashTable) by_sequence = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH(const Cell, cell, query->cells)
        for (unsigned mode = 0; mode < query->processor->family->mode_count; mode++) {
            const Sequence *sequence = sequence_in_mode(query, cell, mode);
            Group *group = g_hash_table_lookup(by_sequence, sequence);
            if (sequence && !group) {
                group = g_new(Group, 1);
                *group = (Group){profile_in_mode(query, mode), sequence, NULL,
                                 g_string_new(groups->len ? "\n" : "")};
                g_hash_table_insert(by_sequence, (gpointer)sequence, group);
                g_ptr_array_add(groups, group);
            }
            if (group && group->last_cell != cell) {
                append_heading(query, cell, sequence, group->text);
                group->last_cell = cell;
            }
        }
    FOR_EACH(const Group, group, groups) {
        g_autoptr(GString) text = group->text;
        append_steps(group->profile, group->sequence, text);
        append_errata(group->profile, group->sequence, text);
        fputs(text->str, out);
    }
    return groups->len;
}

static json_t *json_steps(const Profile *profile, const Sequence *sequence) {
    json_t *steps = json_array();
    for (unsigned i = 0; i < sequence->step_count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        json_array_append_new(
            steps, json_pack("{si ss ss ss? ss ss?}", "step", step->number, "instruction",
                             string_at(step->text), "reason", string_at(step->reason), "meaning",
                             step_meaning(profile->isa, sequence, step), "table_row",
                             string_at(step->row), "erratum", string_at(step->erratum)));
    }
    return steps;
}

static json_t *json_alternatives(const Profile *profile, const Sequence *sequence) {
    json_t *list = sequence->alternative ? json_array() : NULL;
    while ((sequence = sequence_alternative(profile, sequence)))
        json_array_append_new(list, json_steps(profile, sequence));
    return list;
}

static json_t *json_errata(const Sequence *sequence) {
    json_t *list = json_array();
    g_autoptr(GPtrArray) found = errata_of(sequence);
    FOR_EACH(const Erratum, erratum, found)
        json_array_append_new(list, json_pack("{ss ss ss}", "erratum", erratum->name, "status",
                                              erratum->status, "correction", erratum->correction));
    return list;
}

bool sequences_write_json(const SequenceQuery *query, FILE *out) {
    const Family *family = query->processor->family;
    json_t *list = json_array();
    FOR_EACH(const Cell, cell, query->cells)
        for (unsigned mode = 0; mode < family->mode_count; mode++) {
            const Sequence *sequence = sequence_in_mode(query, cell, mode);
            if (sequence)
                json_array_append_new(
                    list,
                    json_pack("{so ss? so so* so ss?}", "cell",
                              json_cell(cell, &family->modes[mode]), "equivalence",
                              string_at(sequence->equivalence), "steps",
                              json_steps(profile_in_mode(query, mode), sequence), "alternatives",
                              json_alternatives(profile_in_mode(query, mode), sequence), "errata",
                              json_errata(sequence), "printed", string_at(sequence->printed)));
        }
    json_auto_t *whole = json_pack("{si ss ss sb so}", "schema", JSON_SCHEMA, "target",
                                   query->processor->name, "edition", query->edition->name,
                                   "as_published", query->edition->is_published, "sequences", list);
    if (json_array_size(list))
        json_write(json_incref(whole), 0, out);
    return json_array_size(list);
}
