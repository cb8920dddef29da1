#include "api/known_faults.h"

#include "target/dialect.h"

#include <fnmatch.h>

static bool has_pattern_for(const char *patterns, const char *name) {
    g_auto(GStrv) list = g_strsplit(patterns, "/", -1);
    for (char **pattern = list; *pattern; pattern++)
        if (!fnmatch(*pattern, name, FNM_CASEFOLD | FNM_NOESCAPE))
            return true;
    return false;
}

/* The table describes a fault by the probes that show it, so the finding is named as a probe is:
 * store_release_agent_global_cu_program_loop_top_. */
static char *symbol_of(const Finding *finding) {
    bool has_mode = finding->mode && finding->processor->family->mode_count > 1;
    char *words = g_strconcat(finding->cell ? string_at(finding->cell->name) : "",
                              has_mode ? " " : "", has_mode ? finding->mode->name : "",
                              finding->is_loop_carried ? " program loop top " : " program ", NULL);
    return g_strcanon(words, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

/* One target of a virtual set was tried, and stands for all. */
static bool is_on_target(const KnownFault *fault, const Processor *processor) {
    for (unsigned i = 0; dialect_of(processor) && i < virtual_processors_count; i++)
        if (dialect_of(&virtual_processors[i]) == dialect_of(processor) &&
            has_pattern_for(fault->targets, virtual_processors[i].name))
            return true;
    return has_pattern_for(fault->targets, processor->name);
}

static bool is_in_release(const KnownFault *fault, unsigned release) {
    return release ? release >= fault->first && (!fault->last || release <= fault->last)
                   : !fault->is_of_target;
}

const KnownFault *known_fault_of(const Finding *finding, unsigned release) {
    g_autofree char *symbol = symbol_of(finding);
    for (const KnownFault *fault = known_faults; fault < known_faults + known_faults_count; fault++)
        if (is_in_release(fault, release) &&
            has_pattern_for(fault->rules, rules[finding->rule].id) &&
            is_on_target(fault, finding->processor) && has_pattern_for(fault->probes, symbol) &&
            has_pattern_for(fault->says, finding->message))
            return fault;
    return NULL;
}
