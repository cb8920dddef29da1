#include "model/catalog.h"

#include "model/dialect.h"

const Edition *edition_named(const char *name) {
    for (unsigned i = 0; i < editions_count; i++)
        if (!g_ascii_strcasecmp(editions[i].name, name))
            return &editions[i];
    return NULL;
}

const Processor *processor_named(const char *name) {
    for (unsigned i = 0; i < processors_count; i++)
        if (!g_ascii_strcasecmp(processors[i].name, name))
            return &processors[i];
    for (unsigned i = 0; i < virtual_processors_count; i++)
        if (!g_ascii_strcasecmp(virtual_processors[i].name, name))
            return &virtual_processors[i];
    return NULL;
}

const Mode *mode_named(const Family *family, const char *name) {
    for (unsigned i = 0; i < family->mode_count; i++)
        if (!g_ascii_strcasecmp(family->modes[i].name, name))
            return &family->modes[i];
    return NULL;
}

bool edition_documents(const Edition *edition, const Processor *processor) {
    return edition >= &editions[processor->first_edition] &&
           edition <= &editions[processor->last_edition];
}

const Profile *profile_of(const Processor *processor, const Mode *mode, const Edition *edition) {
    const Family *family = processor->family;
    for (unsigned i = 0; edition_documents(edition, processor) && i < family->profile_count; i++) {
        const Profile *profile = &family->profiles[i];
        if (profile->isa == processor->isa && &editions[profile->edition] == edition &&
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

bool barrier_is_split(const Profile *profile, const Cell *barrier) {
    const Sequence *sequence = sequence_of(profile, barrier);
    for (unsigned i = 0; i < sequence->step_count; i++) {
        const Step *step = sequence_step(profile, sequence, i);
        if (step->action == ACTION_ACCESS)
            return step->effect == EFFECT_SIGNAL;
    }
    return false;
}
