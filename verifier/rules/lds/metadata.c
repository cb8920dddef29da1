#include "rules/lds/metadata.h"

#include "target/function.h"

void report_unreadable_metadata(Facts *facts) {
    static const char cause[] = "metadata";
    const MetadataFault *fault = function_metadata_fault(facts->function);
    if (!fault)
        return;
    for (unsigned i = 0; facts->findings && i < facts->findings->len; i++)
        if (!g_strcmp0(((const Finding *)facts->findings->pdata[i])->cause, cause))
            return;
    Finding *finding = finding_new(RULE_UNREADABLE_CODE,
                                   "the LDS rules need the size of the work-group, but the "
                                   "metadata cannot be read at line %u: %s",
                                   fault->line, fault->cause);
    finding->cause = g_strdup(cause);
    facts_report(facts, 0, finding);
}
