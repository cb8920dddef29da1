/* What is wrong in a virtual instruction set under every reading. It has no counters and no
 * registers in flight, so each instruction answers for itself. */
#include "rules/rules.h"

#include "sequence/breach.h"
#include "target/dialect.h"

void check_qualifiers(Facts *facts) {
    const Code *code = facts->code;
    for (uint32_t i = 0; i < code->count; i++) {
        const char *fault = code->instructions[i].bits ? dialect_fault(code, i) : NULL;
        if (fault)
            facts_report(
                facts, i,
                finding_new(RULE_INVALID_QUALIFIERS, "%s %s", instruction_noun(code, i), fault));
        if (!code->instructions[i].class_id)
            facts_report(facts, i,
                         finding_unreadable(
                             &(Cfg){.code = code,
                                    .unreadable = i,
                                    .why_unreadable = "an instruction or its operand is unknown"}));
    }
    if (code->isa->dialect->names_storage)
        check_storage_classes(facts);
}
