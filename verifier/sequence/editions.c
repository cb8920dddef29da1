#include "sequence/editions.h"

const Edition *older_edition_where(const Processor *processor, const Profile *profile,
                                   ProfileTest *passes, const void *context) {
    const Mode *mode = &processor->family->modes[profile->mode];
    for (unsigned older = profile->edition;
         older-- &&
         (profile = profile_of(processor, mode, edition_at(older, profile->is_published)));)
        if (passes(profile, context))
            return &editions[older];
    return NULL;
}

typedef struct Fault {
    const Prover *prover;
    const Obligation *obligation;
    const Breach *breach;
} Fault;

/* A fault is known by its rule, or in a half of a barrier by its step. */
static bool allows_fault(const Profile *profile, const void *context) {
    const Fault *fault = context;
    const Sequence *sequence = sequence_of(profile, fault->obligation->cell);
    if (!sequence || sequence == sequence_of(fault->prover->profile, fault->obligation->cell))
        return false;
    Prover older = *fault->prover;
    older.profile = profile;
    Breaches breaches = obligation_breaches(&older, *fault->obligation);
    for (const Breach *breach = breaches.list; breach < breaches.list + breaches.count; breach++)
        if (fault->obligation->part == PART_WHOLE ? breach->rule == fault->breach->rule
                                                  : breach->step->text == fault->breach->step->text)
            return false;
    return true;
}

const Edition *breach_allowed_until(const Prover *prover, const Obligation *obligation,
                                    const Breach *breach) {
    return older_edition_where(prover->code->processor, prover->profile, allows_fault,
                               &(Fault){prover, obligation, breach});
}
