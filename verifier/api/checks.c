#include "api/checks.h"

#include "match/intent.h"
#include "rules/rules.h"

GPtrArray *inspect_function(const Function *function, const Checks *checks) {
    Facts facts = {.function = function, .code = &function->code, .advice = checks->advice};
    run_rules(&facts, checks->skips);
    if (checks->program)
        check_intent(&facts, checks->program);
    return facts_conclude(&facts);
}

GPtrArray *inspect_readability(const Function *function) {
    Facts facts = {.function = function, .code = &function->code};
    check_readability(&facts);
    return facts_conclude(&facts);
}
