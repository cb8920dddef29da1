#include "check/metadata.h"

#include "input/launch.h"

void report_unreadable_metadata(Inspection *inspection) {
    static const char cause[] = "metadata";
    const MetadataFault *fault = function_metadata_fault(inspection->function);
    if (!fault)
        return;
    for (unsigned i = 0; inspection->findings && i < inspection->findings->len; i++)
        if (!g_strcmp0(((const Finding *)inspection->findings->pdata[i])->cause, cause))
            return;
    Finding *finding = finding_new(RULE_UNREADABLE_CODE,
                                   "the LDS rules need the size of the work-group, but the "
                                   "metadata cannot be read at line %u: %s",
                                   fault->line, fault->cause);
    finding->cause = g_strdup(cause);
    inspection_report(inspection, 0, finding);
}
