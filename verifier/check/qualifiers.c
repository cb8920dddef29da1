/* What is wrong in a virtual instruction set under every reading. It has no counters and no
 * registers in flight, so each instruction answers for itself. */
#include "check/inspection.h"

#include "check/storage_classes.h"
#include "model/dialect.h"
#include "report/breach.h"

void check_qualifiers(Inspection *inspection) {
    const Code *code = inspection->code;
    for (uint32_t i = 0; i < code->count; i++) {
        const char *fault = code->instructions[i].bits ? dialect_fault(code, i) : NULL;
        if (fault)
            inspection_report(
                inspection, i,
                finding_new(RULE_INVALID_QUALIFIERS, "%s %s", instruction_noun(code, i), fault));
        if (!code->instructions[i].class_id)
            inspection_report(inspection, i,
                              finding_unreadable(&(Graph){
                                  .code = code,
                                  .unreadable = i,
                                  .why_unreadable = "an instruction or its operand is unknown"}));
    }
    if (code->isa->dialect->names_storage)
        check_storage_classes(inspection);
}
