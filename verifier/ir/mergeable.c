/* Finds the nontemporal accesses that a compiler may merge with a plain one, which drops the hint.
 */
#include "ir/ir.h"

enum { WIDEST_MERGE = 16, MOST_BYTES = 128 };

static gpointer word_key(const IrAccess *access, const Location *location, int64_t offset) {
    size_t key = (size_t)location->base * 0x9e3779b97f4a7c15U + access->effect;
    return GSIZE_TO_POINTER((key ^ key >> 29) * 0x9e3779b97f4a7c15U + (offset & -WORD));
}

/* Whether a plain access touches a word within `reach` bytes of this one. */
static bool lies_near(GHashTable *words, const IrAccess *access, const Location *location,
                      int reach) {
    for (int at = -reach; at < (int)MIN(access->bytes, MOST_BYTES) + reach; at++)
        if (g_hash_table_contains(words, word_key(access, location, location->offset + at)))
            return true;
    return false;
}

static Intent *hint_of(const IrReader *reader, const IrAccess *access) {
    Intent *intent =
        access->intent == NO_INTENT ? NULL : routine_intent(reader->routine, access->intent);
    return intent && intent->is_reorderable && (intent->cell.nontemporal || intent->states) ? intent
                                                                                            : NULL;
}

void ir_find_mergeable(IrReader *reader) {
    bool has_hint = false;
    FOR_EACH(const IrAccess, access, reader->accesses) {
        has_hint |= hint_of(reader, access) != NULL;
    }
    if (!has_hint)
        return;
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    FOR_EACH(const IrAccess, access, reader->accesses) {
        Location location = ir_location(reader, access->pointer);
        for (int at = 0; access->intent == NO_INTENT && at < (int)MIN(access->bytes, MOST_BYTES);
             at++)
            g_hash_table_add(words, word_key(access, &location, location.offset + at));
    }
    FOR_EACH(const IrAccess, access, reader->accesses) {
        Intent *intent = hint_of(reader, access);
        if (!intent)
            continue;
        Location location = ir_location(reader, access->pointer);
        intent->may_vanish |= lies_near(words, access, &location, 0);
        intent->has_neighbour = lies_near(words, access, &location, WIDEST_MERGE - WORD);
    }
}
