// Lets one kernel serve an op and its fused form: the plain op is one with no bias and no steps.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_
#define PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_

#include <cstdint>
#include <optional>
#include <vector>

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
  absl::Span<const StaticOperand> Operands(const PrepareArgs& args) const;

  Chain chain;
  std::optional<int> bias;      // The indices of these inputs,
  std::optional<int> operands;  // if the op is given them.
  // The stages of a block share those inputs. This one's part of each starts here.
  int first_bias = 0;
  int first_operand = 0;
  DType product = DType::kFloat32;  // The dtype of the left factor.
  // These two are empty unless that is uint8.
  std::vector<int64_t> zero_points;
  std::vector<double> filter_scales;
};

// Whether a fused op has no narrow operand, and no step that narrows.
bool IsAllFloat32(const PrepareArgs& args);

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_FUSION_H_
