/* Each reading is built once, as JSON, and the text is printed from that. */
#include "report/answers.h"

#include "report/json.h"

static json_t *list_spellings(const SpaceQuery *query, const AddressSpace *space) {
    json_t *found = json_object();
    for (const Spelling *next = spellings; next < spellings + spellings_count; next++)
        if (next->space == space && !next->is_numbered &&
            query->notations >> (next->notation - notations) & 1)
            json_object_set_new(found, next->notation->name, json_text(next->text));
    return found;
}

/* The languages that put the space elsewhere than the architecture does, once for each reason. */
static json_t *list_exceptions(const SpaceQuery *query, const AddressSpace *space,
                               const Architecture *architecture) {
    json_auto_t *by_reason = json_object();
    json_t *found = json_array();
    for (const Placement *next = placements; next < placements + placements_count; next++) {
        if (!next->spelling || !next->reason || &all_spaces[next->space] != space ||
            &architectures[next->architecture] != architecture ||
            !(query->languages >> next->language & 1))
            continue;
        const PlacementReason *reason = &placement_reasons[next->reason - 1];
        json_t *entry = json_object_get(by_reason, reason->row);
        if (!entry) {
            entry = json_pack("{si so s{}}", "number", space_numbers[next->number].number, "reason",
                              json_text(reason->sentence), "languages");
            json_array_append_new(found, entry);
            json_object_set(by_reason, reason->row, entry);
        }
        json_object_set_new(json_object_get(entry, "languages"), languages[next->language].name,
                            json_text(placement_spelling(next)->text));
    }
    return found;
}

static json_t *list_numbers(const SpaceQuery *query, const AddressSpace *space) {
    json_t *found = json_object();
    for (unsigned i = 0; i < architectures_count; i++) {
        const SpaceNumber *row = space_number_on(space, &architectures[i]);
        if (!(query->architectures >> i & 1))
            continue;
        json_object_set_new(
            found, architectures[i].name,
            row ? json_pack("{si si so so ss}", "number", row->number, "bits", row->bits, "null",
                            row->has_null ? json_integer(row->null) : json_null(), "exceptions",
                            list_exceptions(query, space, &architectures[i]), "table_row", row->row)
                : json_null());
    }
    return found;
}

static json_t *describe_reading(const SpaceQuery *query, const AddressSpace *space) {
    const GPtrArray *readers = query->readers[space - all_spaces];
    const SpaceReach *reach = query->processor ? space_reach(space, query->processor->isa) : NULL;
    return json_pack("{ss so ss? sb so so so ss*}", "space", space->name, "meaning",
                     json_text(space->meaning), "within",
                     space->within ? space->within->name : NULL, "writable", space->is_writable,
                     "read_as", json_texts(readers), "spellings", list_spellings(query, space),
                     "numbers", list_numbers(query, space), "instructions",
                     reach              ? string_at(reach->class_names)
                     : query->processor ? ""
                                        : NULL);
}

static json_t *list_readings(const SpaceQuery *query) {
    return JSON_LIST(i, all_spaces_count,
                     query->readers[i] ? describe_reading(query, &all_spaces[i]) : NULL);
}

void spaces_write_json(const SpaceQuery *query, FILE *out) {
    json_write(json_pack("{si so so}", "schema", JSON_SCHEMA, "word", json_text(query->word),
                         "readings", list_readings(query)),
               JSON_INDENT(1), out);
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static long long number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void append_label(GString *text, const char *label) {
    g_string_append_printf(text, "  %-28s ", label);
}

/* The spelling is named where the exception is about only one. */
static void append_exception(GString *text, const json_t *exception) {
    json_t *spelled = json_object_get(exception, "languages"), *spelling;
    const json_t *only = json_object_iter_value(json_object_iter(spelled));
    g_autoptr(GString) names = g_string_new(NULL);
    const char *language;
    json_object_foreach(spelled, language, spelling) {
        g_string_append_printf(names, " %s", language);
        only = json_equal(only, spelling) ? only : NULL;
    }
    g_string_append_printf(text, "    but addrspace(%lld)%s%s in%s:\n    %s\n",
                           number_at(exception, "number"), only ? " for " : "",
                           only ? json_string_value(only) : "", names->str,
                           text_at(exception, "reason"));
}

static void append_number(GString *text, const char *architecture, const json_t *number) {
    const json_t *exceptions = json_object_get(number, "exceptions");
    append_label(text, architecture);
    if (json_is_null(number))
        g_string_append(text, "none");
    else
        g_string_append_printf(text, "addrspace(%lld), %lld bits", number_at(number, "number"),
                               number_at(number, "bits"));
    if (json_is_integer(json_object_get(number, "null")))
        g_string_append_printf(text, ", null %lld", number_at(number, "null"));
    g_string_append_c(text, '\n');
    for (size_t i = 0; i < json_array_size(exceptions); i++)
        append_exception(text, json_array_get(exceptions, i));
}

static void append_heading(GString *text, const SpaceQuery *query, const json_t *reading) {
    const json_t *who = json_object_get(reading, "read_as");
    if (query->word)
        append_printable(text, query->word);
    for (size_t i = 0; i < json_array_size(who); i++)
        g_string_append_printf(text, "%s%s%s", i ? "; " : " (",
                               json_string_value(json_array_get(who, i)),
                               i + 1 == json_array_size(who) ? ") is " : "");
    g_string_append_printf(text, "%s: %s\n", text_at(reading, "space"),
                           text_at(reading, "meaning"));
}

static void append_reading(GString *text, const SpaceQuery *query, const json_t *reading) {
    json_t *numbers = json_object_get(reading, "numbers"), *number;
    const char *architecture, *instructions = text_at(reading, "instructions");
    append_heading(text, query, reading);
    for (unsigned i = 0; i < notations_count; i++) {
        const char *spelling = text_at(json_object_get(reading, "spellings"), notations[i].name);
        bool is_asked_for = query->notations == 1U << i;
        if (spelling || is_asked_for) {
            append_label(text, notations[i].title);
            g_string_append_printf(text, "%s\n", spelling ? spelling : "none");
        }
    }
    json_object_foreach(numbers, architecture, number) {
        append_number(text, architecture, number);
    }
    if (instructions) {
        append_label(text, query->processor->name);
        g_string_append_printf(text, "%s\n", *instructions ? instructions : "no instruction");
    }
}

void spaces_write_text(const SpaceQuery *query, FILE *out) {
    json_auto_t *readings = list_readings(query);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(readings); i++)
        append_reading(g_string_append(text, i ? "\n" : ""), query, json_array_get(readings, i));
    fputs(text->str, out);
}
