/* What differs between the sequences of two editions or two targets, grouped by cause. */
#ifndef FENCELINE_TARGET_CHANGES_H
#define FENCELINE_TARGET_CHANGES_H

#include "target/catalog.h"

typedef struct DiffSide {
    const Processor *processor;
    const Mode *mode;
    const Edition *edition;
} DiffSide;

typedef struct ChangedCell {
    const Cell *cell;
    DiffSide sides[2];
} ChangedCell;

/* One change to the sequences of a family. A cell may have several. */
typedef struct Cause {
    char *description;
    GPtrArray *processors;
    GArray *cells; /* of ChangedCell: each cell once in each mode */
    GHashTable *seen;
} Cause;

typedef struct Changes {
    const char *names[2];
    GPtrArray *only_in[2]; /* of Processor: those that one edition alone documents */
    GPtrArray *causes;
    GHashTable *by_description;
} Changes;

Changes *changes_new(const char *first, const char *second);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* Compares every cell. Each side's edition must document its processor. */
void changes_add(Changes *changes, const DiffSide sides[2]);

static inline const Profile *side_profile(const DiffSide *side) {
    return profile_of(side->processor, side->mode, side->edition);
}

#endif
