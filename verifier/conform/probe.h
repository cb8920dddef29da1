/* A probe: one small piece of a program that asks a compiler one question. */
#ifndef FENCELINE_CONFORM_PROBE_H
#define FENCELINE_CONFORM_PROBE_H

#include "target/atomics.h"
#include "target/catalog.h"
#include "target/dialect.h"
#include "target/toolchain.h"

/* The operands of marker instructions. The last two bracket the operation. What comes before the
 * first, if a probe has it, is the compiler's prologue. */
enum { MARKER_START = 100, MARKER_BEGIN = 101, MARKER_END = 102 };

/* Products of compiler-steps.csv. Assembly is read as instructions. Messages are read even when the
 * compiler fails, as long as each of its errors names a probe. */
#define PRODUCT_ASSEMBLY "assembly"
#define PRODUCT_MESSAGES "messages"

typedef struct Suite Suite;

/* All that a list of probes depends on. */
typedef struct Target {
    const Processor *processor; /* with its mode and profile; NULL if the architecture has none */
    const Mode *mode;
    const Edition *edition;
    const Profile *profile;
    const Architecture *architecture;
    const Language *language;
    const Suite *suite;
    bool repeats_language; /* an earlier target has it, and the probes that need no processor */
    bool stands_alone;     /* its source should state its mode and level, where the language can */
} Target;

/* No one shape is enough. A bare probe loses legitimate waits, and a loaded one, with other
 * accesses outstanding, hides a lost wait for a write-back. A function inherits outstanding
 * operations and a kernel none. Level 0 keeps every wait and hides the optimiser's faults. */
typedef struct Probe {
    const Cell *cell;    /* or NULL */
    const void *subject; /* whatever else its suite needs, which outlives the run */
    const void *other;
    const char *product; /* what the compiler is to make of it */
    bool is_loaded, is_kernel;
    uint8_t question; /* one of its suite's own */
    uint8_t level;    /* of optimisation */
} Probe;

/* `pattern` is a shell pattern for its symbol, or NULL for all. */
bool probe_matches(const Target *target, const Probe *probe, const char *pattern);

static inline void probes_add(GArray *probes, Probe probe) {
    g_array_append_val(probes, probe);
}

/* An array of Probe: those that match. */
GArray *probes_of(const Target *target, const char *pattern);

/* A new string, such as store_release_system_global_notgsplit_bare_kernel_O2. */
char *probe_symbol(const Target *target, const Probe *probe);

/* Whether one command compiles both. */
bool probes_go_together(const Probe *first, const Probe *second);

static inline bool probe_wants_assembly(const Probe *probe) {
    return g_str_equal(probe->product, PRODUCT_ASSEMBLY);
}

static inline bool probe_wants_messages(const Probe *probe) {
    return g_str_equal(probe->product, PRODUCT_MESSAGES);
}

/* Appends a language's name for use in a symbol, where c++ must stay apart from c. */
void append_language(const Language *language, GString *text);

static inline const char *cell_syncscope(const Cell *cell) {
    return cell->one_as ? scopes[cell->scope].one_as_syncscope : scopes[cell->scope].syncscope;
}

static inline bool api_serves(const AtomicApi *api, const Target *target) {
    return api->languages & language_bit(target->language) &&
           api->architectures & architecture_bit(target->architecture);
}

/* The levels of optimisation at which IR is probed. Source is probed at the first. */
static const uint8_t PROBE_LEVELS[] = {2, 0};

static inline const char *target_triple(const Target *target) {
    return target->processor && target->processor->triple ? target->processor->triple
                                                          : target->architecture->triple;
}

static inline const char *target_name(const Target *target) {
    return target->processor ? target->processor->name : target->architecture->name;
}

#endif
