#include "conform/features.h"

#include "target/finding.h"

#include "conform/probe_ir.h"

enum { FEATURES_PER_CELL = 2 };

typedef struct Witnesses {
    ProbeOutcome *first, *last;
} Witnesses;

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
        ProbeOutcome **witness = backwards ? &witnesses->last : &witnesses->first;
        if (!*witness)
            *witness = add_witness(batch, probe);
    }
}

static const char *crash_message(const ProbeOutcome *outcome) {
    const Finding *finding = outcome->findings ? outcome->findings->pdata[0] : NULL;
    return finding && finding->rule == RULE_COMPILER_CRASH ? finding->message : NULL;
}

static void add_lack(GHashTable *lacking, gpointer feature, bool is_refusal, const char *preface,
                     const char *reason) {
    size_t size = strlen(preface) + strlen(reason) + 1;
    Lack *lack = g_malloc(sizeof *lack + size);
    lack->is_refusal = is_refusal;
    g_snprintf(lack->reason, size, "%s%s", preface, reason);
    g_hash_table_insert(lacking, feature, lack);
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
        if (!witnesses->first || !witnesses->last)
            continue;
        const char *first = crash_message(witnesses->first), *last = crash_message(witnesses->last);
        if (witnesses->first->unsupported && witnesses->last->unsupported)
            add_lack(lacking, feature, true, "", witnesses->first->unsupported);
        else if (first && last && witnesses->first != witnesses->last)
            add_lack(lacking, feature, false, "not tried, since on others of its kind ", first);
    }
    batch_free(batch);
    return lacking;
}

const Lack *features_lack_of(GHashTable *lacking, const Cell *cell) {
    if (!cell)
        return NULL;
    const Lack *lack = g_hash_table_lookup(lacking, feature_of(cell, 1));
    return lack ? lack : g_hash_table_lookup(lacking, feature_of(cell, 0));
}
