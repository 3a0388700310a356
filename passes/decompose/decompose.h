#ifndef PROA_PASSES_DECOMPOSE_DECOMPOSE_H_
#define PROA_PASSES_DECOMPOSE_DECOMPOSE_H_

#include <functional>
#include <string>
#include <vector>

#include "proa/passes/manager/pass.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

// Ops are named with or without their dialect: "softmax" or "pd_op.softmax".
struct DecomposeOptions {
  std::vector<std::string> allow;  // If not empty, only these are decomposed.
  std::vector<std::string> deny;   // These never are.
  // If set, only the operations that it accepts are.
  std::function<bool(const ir::Operation&)> only;
};

// Replaces each op that has a decomposition, and then those in the decomposition, until none is
// left. An op stays if its decomposition needs a rank or a size that is not known, or lacks an
// output that is used; that is an error if `allow` names it. `rules` must outlive the pass.
Pass Decompose(const phi::RuleRegistry& rules, DecomposeOptions options = {});

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_DECOMPOSE_H_
