#ifndef PROA_PHI_OPS_REGISTER_RULES_H_
#define PROA_PHI_OPS_REGISTER_RULES_H_

#include "proa/phi/ops/rules.h"

namespace proa::phi {

// Adds the gradient rules and decompositions of every family in this folder.
void RegisterRules(RuleRegistry& rules);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_REGISTER_RULES_H_
