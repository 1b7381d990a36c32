#include "policy/compile/compile.h"

#include "policy/compile/compiler.h"

int ef_policy_compile(const struct ef_policy *policy, const struct ef_mounts *mounts,
                      struct ef_tables **tables, size_t *culprit)
{
    EF_AUTO(ef_compiler_clear) struct ef_compiler compiler;
    uint32_t owner = 0;

    ef_compiler_open(&compiler, policy, ef_compiler_decide);
    compiler.mounts = mounts;
    ef_compiler_add_entries(&compiler);
    ef_compiler_add_programs(&compiler);
    ef_compiler_add_paths(&compiler);
    compiler.nfa.owner = (uint32_t)policy->rule_count;

    int result = ef_nfa_compile(&compiler.nfa, tables, &owner);

    if (result < 0) {
        *culprit = owner ? owner - 1 : 0;
        return result;
    }
    for (size_t bit = 0; bit < policy->required.count; bit++)
        (*tables)->required |= ef_bit((uint8_t)bit);
    return 0;
}
