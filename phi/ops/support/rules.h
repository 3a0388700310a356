// Gradient rules and decompositions. Each is written once, in the math of math.h, and serves both
// the eager tape and the passes. They are kept apart from OpDef so that inference links none.

#ifndef PROA_PHI_OPS_SUPPORT_RULES_H_
#define PROA_PHI_OPS_SUPPORT_RULES_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::phi {

// What a gradient rule is given. Inputs and outputs are named by the generated `Attrs::k...`;
// `member` picks one tensor of a list. A rule runs only if some output has a gradient and some
// input needs one.
class GradientContext {
 public:
  virtual ~GradientContext() = default;

  virtual Emitter& emitter() const = 0;

  // Only those that the YAML lists under `reads`, and the mutable attributes; nothing else is
  // saved. Empty if absent.
  virtual OperandList inputs(int input) const = 0;
  virtual OperandList outputs(int output) const = 0;
  Operand input(int input) const { return math::First(inputs(input)); }
  Operand output(int output) const { return math::First(outputs(output)); }

  // Known for every input, saved or not. Dims may be symbols, so a rule that needs the sizes takes
  // them from `shape`, which gives literals where it can.
  virtual int count(int input) const = 0;
  virtual TensorMeta meta(int input, int member = 0) const = 0;
  virtual math::Ints shape(int input, int member = 0) const = 0;

  virtual bool needs(int input, int member = 0) const = 0;
  // Zeros for a tensor that got no gradient.
  virtual OperandList grads(int output) const = 0;
  virtual bool has_grad(int output) const = 0;
  Operand grad(int output) const { return math::First(grads(output)); }

  // It must have the input's dtype and shape. One that is not needed is dropped.
  virtual void Set(int input, Operand gradient, int member = 0) = 0;
};

struct GradientRule {
  uint32_t reads_inputs = 0;  // A bit for each.
  OutputSet reads_outputs = 0;
  // Null if the outputs are to count as constants (`gradient: none`).
  void (*run)(const Op& op, GradientContext& context) = nullptr;
};

// Fill it first; then any thread may read it. An op with a decomposition and no gradient rule is
// differentiated through the decomposition.
class RuleRegistry {
 public:
  void AddGradient(const OpDef& op, GradientRule rule) { gradients_[&op] = rule; }
  void AddDecomposition(const OpDef& op, Decomposition rule) { decompositions_[&op] = rule; }

  // Null if there is none.
  const GradientRule* GradientOf(const OpDef& op) const {
    const auto found = gradients_.find(&op);
    return found == gradients_.end() ? nullptr : &found->second;
  }
  Decomposition DecompositionOf(const OpDef& op) const {
    if (op.decomposition != nullptr) return op.decomposition;
    const auto found = decompositions_.find(&op);
    return found == decompositions_.end() ? nullptr : found->second;
  }

 private:
  absl::flat_hash_map<const OpDef*, GradientRule> gradients_;
  absl::flat_hash_map<const OpDef*, Decomposition> decompositions_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_RULES_H_
