#include "target/spaces.h"

#include "base/lookup.h"

#include <inttypes.h>

const AddressSpace *address_space_named(const char *name) {
    return row_named(NAMES(all_spaces, all_spaces_count), name);
}

const SpaceNumber *space_number_on(const AddressSpace *space, const Architecture *architecture) {
    for (; space; space = space->within)
        for (const SpaceNumber *row = space_numbers; row < space_numbers + space_numbers_count;
             row++)
            if (row->space == space && row->architectures & architecture_bit(architecture))
                return row;
    return NULL;
}

const SpaceNumber *space_numbered(uint64_t number, const Architecture *architecture) {
    for (const SpaceNumber *row = space_numbers; row < space_numbers + space_numbers_count; row++)
        if (row->number == number && row->architectures & architecture_bit(architecture))
            return row;
    return NULL;
}

const SpaceReach *space_reach(const AddressSpace *space, const Isa *isa) {
    for (unsigned i = 0; i < space_reaches_count; i++)
        if (&all_spaces[space_reaches[i].space] == space &&
            g_str_equal(string_at(space_reaches[i].isa), isa->name))
            return &space_reaches[i];
    return NULL;
}

static bool lies_within(const AddressSpace *inner, const AddressSpace *outer) {
    while (inner && inner != outer)
        inner = inner->within;
    return inner != NULL;
}

SpaceCase conversion_case(const AddressSpace *from, const AddressSpace *to) {
    return from == to              ? CASE_SAME
           : lies_within(from, to) ? CASE_WIDENING
           : lies_within(to, from) ? CASE_NARROWING
                                   : CASE_DISJOINT;
}

const Placement *placements_of(const Language *language, const Architecture *architecture,
                               unsigned *count) {
    const Placement *first = NULL;
    *count = 0;
    for (const Placement *next = placements; next < placements + placements_count; next++)
        if (&languages[next->language] == language &&
            &architectures[next->architecture] == architecture && !(*count)++)
            first = next;
    return first;
}

char *spelling_with_number(const char *text, uint32_t number) {
    g_autofree char *digits = g_strdup_printf("%" PRIu32, number);
    GString *filled = g_string_new(text);
    g_string_replace(filled, "{number}", digits, 0);
    return g_string_free(filled, FALSE);
}

char *placement_source(const Placement *placement) {
    const Spelling *spelling = placement_spelling(placement);
    return spelling_with_number(spelling ? spelling->written : "",
                                space_numbers[placement->number].number);
}
