// Lets one kernel serve an op and its fused form: the plain op is one with no bias and no steps.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_
#define PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_

#include <optional>

#include "absl/types/span.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi {

// What a fused convolution or matmul does beyond its op.
struct Fusion {
  static Fusion Of(const PrepareArgs& args);

  // Whether the bias is absent or a constant, so that it can be packed with the weights.
  bool BiasIsKnown(const PrepareArgs& args) const;
  // Null if there is none.
  const float* ConstantBias(const PrepareArgs& args) const;
  const float* Bias(const KernelArgs& args) const;
  // The chain's inputs after the first.
  absl::Span<const TensorView> Operands(const BindArgs& args) const;

  Chain chain;
  std::optional<int> bias;      // The indices of these inputs,
  std::optional<int> operands;  // if the op is given them.
  // The stages of a block share those inputs. This one's part of each starts here.
  int first_bias = 0;
  int first_operand = 0;
};

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_
