/* Cache bits that the target lacks, or that it does not keep coherent. */
#include "rules/rules.h"

#include "sequence/breach.h"

void check_cache_bits(Facts *facts, uint32_t index) {
    const Code *code = facts->code;
    const Instruction *instruction = &code->instructions[index];
    const InstructionClass *class = class_of(code->isa, instruction);
    bool has_policy = is_access(class) && class->memories & ~MEMORY_LOCAL;
    const Policy *policy =
        has_policy ? isa_policy(code->isa, class->effect, instruction->bits) : NULL;
    bool is_invalid = instruction->bits & code->isa->invalid_bit || (policy && !policy->valid);
    if (!is_invalid && (!policy || policy->coherent))
        return;
    const char *noun = instruction_noun(code, index);
    Finding *finding;
    if (is_invalid) {
        finding = finding_new(RULE_INVALID_CACHE_BITS, "%s has cache bits that %s does not define",
                              noun, code->processor->name);
    } else {
        finding = finding_new(RULE_INCOHERENT_CACHE_BITS, "%s is not coherent at any scope: %s",
                              noun, string_at(policy->description));
        finding->table_row = string_at(policy->row);
    }
    facts_report_quoting(facts, index, finding);
}
