#include "target/catalog.h"

#include "target/dialect.h"

const Edition *edition_named(const char *name) {
    return row_named(NAMES(editions, editions_count), name);
}

const Processor *processor_named(const char *name) {
    const Processor *real = row_named(NAMES(processors, processors_count), name);
    return real ? real : row_named(NAMES(virtual_processors, virtual_processors_count), name);
}

const Mode *mode_named(const Family *family, const char *name) {
    return row_named(NAMES(family->modes, family->mode_count), name);
}

bool edition_documents(const Edition *edition, const Processor *processor) {
    return edition->index >= processor->first_edition && edition->index <= processor->last_edition;
}

const Profile *profile_of(const Processor *processor, const Mode *mode, const Edition *edition) {
    const Family *family = processor->family;
    for (unsigned i = 0; edition_documents(edition, processor) && i < family->profile_count; i++) {
        const Profile *profile = &family->profiles[i];
        if (profile->isa == processor->isa && profile->edition == edition->index &&
            profile->is_published <= edition->is_published &&
            &family->modes[profile->mode] == mode &&
            !g_strcmp0(profile->variant, processor->variant))
            return profile;
    }
    return NULL;
}

const Sequence *sequence_of(const Profile *profile, const Cell *cell) {
    uint16_t index = cell->operation == OPERATION_BARRIER
                         ? profile->sequence_of_barrier[(const Barrier *)cell - barriers]
                         : profile->sequence_of_cell[cell - cells];
    return index ? &profile->sequences[index] : NULL;
}

const Step *sequence_access(const Profile *profile, const Sequence *sequence) {
    for (unsigned i = 0; i < sequence->step_count; i++)
        if (sequence_step(profile, sequence, i)->action == ACTION_ACCESS)
            return sequence_step(profile, sequence, i);
    return NULL;
}

bool barrier_is_split(const Profile *profile, const Cell *barrier) {
    return sequence_access(profile, sequence_of(profile, barrier))->effect == EFFECT_SIGNAL;
}
