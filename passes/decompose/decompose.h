#ifndef PROA_PASSES_DECOMPOSE_DECOMPOSE_H_
#define PROA_PASSES_DECOMPOSE_DECOMPOSE_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"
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

// The two below are for a program that is about to run. The parts keep the op's checks of shapes,
// and their locations name it: "multiply (part of dot (op 3))". Both first widen the ops on
// float16 and bfloat16 that have no kernel; see widen.h.

// Decomposes the ops that the target's device has no kernel for, and simplifies the parts, so that
// fusion sees them.
Pass DecomposeFor(const Target& target);

// Decomposes the ops that none of the target's back ends has a kernel for.
absl::Status DecomposeToLower(ir::Program& program, const Target& target);

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_DECOMPOSE_H_
