#include "conform/batch.h"

#include "conform/source.h"
#include "target/finding.h"

enum { FEATURES_PER_CELL = 2 };

/* Never NULL, and different for every feature. */
static gpointer feature_of(const Cell *cell, unsigned which) {
    unsigned is_atomic = cell->ordering != ORDERING_NONE;
    return GUINT_TO_POINTER(which && is_atomic
                                ? 1U << 24 | cell->scope
                                : 2U << 24 | cell->operation << 16 | cell->space << 8 | is_atomic);
}

static ProbeOutcome *add_witness(Batch *batch, Probe probe) {
    for (unsigned i = 0; i < batch->count; i++)
        if (batch->outcomes[i].probe.cell == probe.cell)
            return &batch->outcomes[i];
    return batch_add(batch, probe);
}

/* Walks the probes that go with the first one way, and takes the first with each feature. */
static GHashTable *choose_witnesses(Batch *batch, const Probe *probes, unsigned count,
                                    bool backwards) {
    GHashTable *by_feature = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < count * FEATURES_PER_CELL && batch->count < BATCH_SIZE; i++) {
        unsigned position = i / FEATURES_PER_CELL;
        Probe probe = probes[backwards ? count - 1 - position : position];
        if (!probe.cell || !probes_go_together(&probe, probes))
            continue;
        gpointer feature = feature_of(probe.cell, i % FEATURES_PER_CELL);
        if (!g_hash_table_contains(by_feature, feature))
            g_hash_table_insert(by_feature, feature, add_witness(batch, probe));
    }
    return by_feature;
}

static const char *crash_message(const ProbeOutcome *outcome) {
    const Finding *finding = outcome->findings ? outcome->findings->pdata[0] : NULL;
    return finding && finding->rule == RULE_COMPILER_CRASH ? finding->message : NULL;
}

Witnesses witnesses_try(Driver *driver, const Target *target, const Probe *probes, unsigned count) {
    /* A front end names all that it declines in one run, and what it lacks is a spelling. */
    count = count > BATCH_SIZE && is_llvm_ir(target->language) ? count : 0;
    Witnesses witnesses = {.batch = batch_new(target)};
    witnesses.first = choose_witnesses(witnesses.batch, probes, count, false);
    witnesses.last = choose_witnesses(witnesses.batch, probes, count, true);
    batch_run(witnesses.batch, driver);
    return witnesses;
}

void witnesses_clear(Witnesses *witnesses) {
    batch_free(witnesses->batch);
    g_hash_table_unref(witnesses->first);
    g_hash_table_unref(witnesses->last);
}

char *witnesses_find_lack(const Witnesses *witnesses, const Cell *cell, bool *is_refusal) {
    for (unsigned which = FEATURES_PER_CELL; cell && which-- > 0;) {
        const ProbeOutcome *first = g_hash_table_lookup(witnesses->first, feature_of(cell, which));
        const ProbeOutcome *last = g_hash_table_lookup(witnesses->last, feature_of(cell, which));
        if ((*is_refusal = first && last && first->unsupported && last->unsupported))
            return g_strdup(first->unsupported);
        if (first && last && first != last && crash_message(first) && crash_message(last))
            return g_strconcat("not tried, since on others of its kind ", crash_message(first),
                               NULL);
    }
    return NULL;
}
