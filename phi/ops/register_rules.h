#ifndef PROA_PHI_OPS_REGISTER_RULES_H_
#define PROA_PHI_OPS_REGISTER_RULES_H_

#include "proa/phi/ops/support/rules.h"

namespace proa::phi {

// Each adds those of every family in this folder. Inference needs the first alone.
void RegisterDecompositions(RuleRegistry& rules);
void RegisterGradients(RuleRegistry& rules);

inline void RegisterRules(RuleRegistry& rules) {
  RegisterDecompositions(rules);
  RegisterGradients(rules);
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_REGISTER_RULES_H_
