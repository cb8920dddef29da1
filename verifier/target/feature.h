/* What the generator makes of tables/hardware/features.csv. */
#ifndef FENCELINE_TARGET_FEATURE_H
#define FENCELINE_TARGET_FEATURE_H

#include <stdint.h>

typedef enum FeatureId {
    FEATURE_NONE,
    FEATURE_XNACK,
    FEATURE_MULTI_GROUP,
    FEATURE_WIDE_REPLAY,
    FEATURE_SRAMECC,
    FEATURE_POINT_SAMPLING,
    FEATURE_SEPARATE_SAMPLES,
    FEATURE_STALE_VCCZ,
    FEATURE_COUNT
} FeatureId;

typedef enum Switch { SWITCH_OFF, SWITCH_ON, SWITCH_EITHER } Switch;

typedef struct Feature {
    Switch unstated;
    const char *target_id; /* NULL unless a target ID and e_flags state it */
    uint8_t elf_position, elf_bit;
    const char *directive; /* NULL unless a kernel's descriptor states it */
    uint16_t descriptor_bit;
    const char *const *register_names; /* up to a NULL; itself NULL unless a register holds it */
    uint8_t register_id, register_bit;
    uint8_t value; /* of either bit, where it is on */
    const char *mend;
} Feature;

/* The first stands for a feature that a processor lacks. */
extern const Feature feature_rows[];

#endif
