#include "conform/suite.h"

const Suite *const suites[] = {&sequences_suite, &address_spaces_suite, &barriers_suite, NULL};

const Suite *suite_named(const char *name) {
    const Suite *const *suite = suites;
    while (*suite && g_ascii_strcasecmp((*suite)->name, name))
        suite++;
    return *suite;
}
