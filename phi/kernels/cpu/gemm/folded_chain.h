// The epilogue of a narrow product, in the form that a SumSink computes in registers.
//
// Dequantizing, the bias, a residual and quantizing again take a dozen steps, nearly all of them a
// product or a sum with a constant for each channel. They fold into two stages at most.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_FOLDED_CHAIN_H_
#define PROA_PHI_KERNELS_CPU_GEMM_FOLDED_CHAIN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/op_views/fusion.h"

namespace proa::phi::cpu {

struct FoldedChain {
  // clamp(x * scale + shift + residual * residual_scale, low, high). Each has a number for each
  // channel, or is empty if it would change nothing; but scale and shift go together.
  struct Stage {
    std::vector<float> scale, shift, residual_scale, low, high;
  };

  // From the sums to the op's result, with none of its chain. The bias must be a constant.
  static FoldedChain OfSums(const Fusion& fusion, const PrepareArgs& args, int64_t channels);
  // The same and then the whole chain, but for a last step that narrows; or nothing if it does not
  // fold. The result has its channels last.
  static std::optional<FoldedChain> Of(const Fusion& fusion, const PrepareArgs& args,
                                       int64_t channels);

  Stage first;
  // kHardswish, kSwish, kGelu or kGeluTanh.
  std::optional<Chain::Opcode> activation;
  Stage second;
  std::optional<int> residual;  // Among the operands. It must have the result's shape.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_FOLDED_CHAIN_H_
