/* The part of `fenceline show` for address spaces. */
#include "cli/options.h"

#include "report/answers.h"
#include "target/dialect.h"

static bool is_among(const char *word, const char *choices) {
    g_auto(GStrv) list = g_strsplit(choices, "/", -1);
    return row_named(NAMES(list, g_strv_length(list)), word);
}

static uint32_t notations_of(const Language *language) {
    uint32_t found = 0;
    for (const Placement *next = placements; next < placements + placements_count; next++)
        if (&languages[next->language] == language && next->spelling &&
            next->standing == STANDING_RULED)
            found |= 1U << (placement_spelling(next)->notation - notations);
    return found;
}

/* Says whether the word is a language, a notation or a target, by its name or its title. */
static bool narrow(SpaceQuery *query, const char *word) {
    const Processor *processor = processor_named(word);
    const Architecture *architecture =
        processor ? space_map_architecture(processor) : architecture_named(word);
    uint32_t named_notations = 0, named_languages = 0;
    for (unsigned i = 0; i < notations_count; i++)
        named_notations |= (is_among(word, notations[i].name) || is_among(word, notations[i].title))
                           << i;
    for (unsigned i = 0; i < languages_count; i++) {
        uint32_t own = notations_of(&languages[i]);
        if (own && is_among(word, languages[i].name))
            named_languages |= 1U << i;
        query->notations |= named_languages >> i & 1 && !named_notations ? own : 0;
    }
    query->notations |= named_notations;
    query->languages |= named_languages;
    query->architectures |= architecture ? architecture_bit(architecture) : 0;
    query->processor = processor && !dialect_of(processor) ? processor : query->processor;
    return architecture || named_notations || named_languages;
}

/* Takes `reader`, which may be NULL. */
static void add_reading(SpaceQuery *query, const AddressSpace *space, char *reader) {
    GPtrArray **readers = &query->readers[space - all_spaces];
    *readers = *readers ? *readers : g_ptr_array_new_with_free_func(g_free);
    if (reader)
        g_ptr_array_add(*readers, reader);
}

static bool spells(const Spelling *spelling, const char *word, uint32_t number) {
    g_autofree char *all = g_strjoin("/", spelling->text, spelling->written, spelling->also, NULL);
    g_autofree char *filled = spelling_with_number(all, number);
    return *word && is_among(word, filled);
}

static void read_spelling(SpaceQuery *query, const Spelling *spelling) {
    if (!spelling->is_numbered && spells(spelling, query->word, 0))
        add_reading(query, spelling->space, g_strdup(spelling->notation->title));
    for (unsigned i = 0; spelling->is_numbered && i < architectures_count; i++) {
        const SpaceNumber *row = space_number_on(spelling->space, &architectures[i]);
        if (query->architectures >> i & 1 && row && row->space == spelling->space &&
            spells(spelling, query->word, row->number))
            add_reading(query, spelling->space, g_strdup(architectures[i].name));
    }
}

/* A language is named alone where all the architectures agree. */
static void read_unqualified(SpaceQuery *query, const Language *language,
                             const AddressSpace *space) {
    g_autoptr(GString) where = g_string_new(NULL);
    bool is_everywhere = true;
    for (unsigned i = 0, count; i < architectures_count; i++) {
        const Placement *first = placements_of(language, &architectures[i], &count);
        bool is_here = count && &all_spaces[first->space] == space;
        is_everywhere &= is_here || !(query->architectures >> i & 1);
        if (is_here && query->architectures >> i & 1)
            g_string_append_printf(where, " %s", architectures[i].name);
    }
    if (where->len)
        add_reading(query, space,
                    g_strconcat(language->title, is_everywhere ? NULL : " on", where->str, NULL));
}

static bool find_readings(SpaceQuery *query, const char *word) {
    bool is_all = is_among(word, "spaces/address-spaces"), found = false;
    query->word = is_all ? NULL : word;
    if (address_space_named(word))
        add_reading(query, address_space_named(word), g_strdup("the neutral name"));
    for (unsigned i = 0; !is_all && i < spellings_count; i++)
        read_spelling(query, &spellings[i]);
    for (unsigned i = 0; i < all_spaces_count; i++) {
        if (is_all)
            add_reading(query, &all_spaces[i], NULL);
        for (unsigned k = 0; is_among(word, "unqualified/default") && k < languages_count; k++)
            if (query->languages >> k & 1)
                read_unqualified(query, &languages[k], &all_spaces[i]);
        found |= query->readers[i] != NULL;
    }
    return found;
}

bool show_spaces(const Options *options, FILE *out) {
    g_autofree GPtrArray **readers = g_new0(GPtrArray *, all_spaces_count);
    SpaceQuery query = {.readers = readers};
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (int i = 0; i < options->operand_count; i++)
        if (!narrow(&query, options->operands[i]) && !is_among(options->operands[i], "in/on"))
            g_ptr_array_add(rest, options->operands[i]);
    query.notations = query.notations ? query.notations : UINT32_MAX;
    query.languages = query.languages ? query.languages : UINT32_MAX;
    query.architectures = query.architectures ? query.architectures : UINT32_MAX;
    const char *word = rest->len ? rest->pdata[0] : "spaces";
    if (!find_readings(&query, word)) {
        if (word == options->operands[0] && g_ascii_isalpha(*word))
            return false;
        refuse("'%s' names no address space; 'fenceline show spaces' lists them", word);
    }
    if (rest->len > 1)
        refuse("'%s' is no language and no target; show takes one address space at a time",
               (char *)rest->pdata[1]);
    (options->format == FORMAT_JSON ? spaces_write_json : spaces_write_text)(&query, out);
    for (unsigned i = 0; i < all_spaces_count; i++)
        g_clear_pointer(&readers[i], g_ptr_array_unref);
    return true;
}
