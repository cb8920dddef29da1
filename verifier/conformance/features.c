#include "conformance/features.h"

#include "conformance/probe_ir.h"

enum { FEATURES_PER_CELL = 2 };

typedef struct Witnesses {
    Outcome *first, *last;
} Witnesses;

/* Never NULL, and different for every feature. */
static gpointer feature_of(const Cell *cell, unsigned which) {
    unsigned is_atomic = cell->ordering != ORDERING_NONE;
    return GUINT_TO_POINTER(which && is_atomic
                                ? 1U << 24 | cell->scope
                                : 2U << 24 | cell->operation << 16 | cell->space << 8 | is_atomic);
}

static Outcome *add_witness(Batch *batch, Probe probe) {
    for (unsigned i = 0; i < batch->count; i++)
        if (batch->outcomes[i].probe.cell == probe.cell)
            return &batch->outcomes[i];
    return batch_add(batch, probe);
}

/* Walks the probes that go with the first one way, and takes the first with each feature. */
static void choose_witnesses(GHashTable *by_feature, Batch *batch, const GArray *probes,
                             bool backwards) {
    const Probe *list = (const Probe *)(void *)probes->data;
    for (unsigned i = 0; i < probes->len * FEATURES_PER_CELL && batch->count < BATCH_SIZE; i++) {
        unsigned position = i / FEATURES_PER_CELL;
        Probe probe = list[backwards ? probes->len - 1 - position : position];
        if (!probe.cell || !probes_go_together(&probe, list))
            continue;
        gpointer feature = feature_of(probe.cell, i % FEATURES_PER_CELL);
        Witnesses *witnesses = g_hash_table_lookup(by_feature, feature);
        if (!witnesses)
            g_hash_table_insert(by_feature, feature, witnesses = g_new0(Witnesses, 1));
        Outcome **witness = backwards ? &witnesses->last : &witnesses->first;
        if (!*witness)
            *witness = add_witness(batch, probe);
    }
}

GHashTable *features_find_lacking(Driver *driver, const Target *target, const GArray *probes) {
    GHashTable *lacking = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    /* A front end names all that it declines in one run, and what it lacks is a spelling. */
    if (probes->len <= BATCH_SIZE || !is_llvm_ir(target->language))
        return lacking;
    g_autoptr(GHashTable) by_feature = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Batch *batch = batch_new(target);
    choose_witnesses(by_feature, batch, probes, false);
    choose_witnesses(by_feature, batch, probes, true);
    batch_run(batch, driver);

    GHashTableIter next;
    gpointer feature, value;
    for (g_hash_table_iter_init(&next, by_feature);
         g_hash_table_iter_next(&next, &feature, &value);) {
        const Witnesses *witnesses = value;
        if (witnesses->first && witnesses->first->unsupported && witnesses->last &&
            witnesses->last->unsupported)
            g_hash_table_insert(lacking, feature, g_strdup(witnesses->first->unsupported));
    }
    batch_free(batch);
    return lacking;
}

const char *features_why_lacking(GHashTable *lacking, const Cell *cell) {
    if (!cell)
        return NULL;
    const char *reason = g_hash_table_lookup(lacking, feature_of(cell, 1));
    return reason ? reason : g_hash_table_lookup(lacking, feature_of(cell, 0));
}
