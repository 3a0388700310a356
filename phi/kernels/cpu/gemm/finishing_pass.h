// Runs a FoldedChain on rows of sums, from registers to the output.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_FINISHING_PASS_H_
#define PROA_PHI_KERNELS_CPU_GEMM_FINISHING_PASS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "proa/phi/core/dtype.h"
#include "proa/phi/kernels/cpu/gemm/folded_chain.h"

namespace proa::phi::cpu {

// Immutable, and for any shape.
class FinishingPass {
 public:
  // How many floats after the last sum it may read.
  static constexpr int64_t kSlack = 64;

  // Strides are in bytes.
  struct Rows {
    const float* sums;  // Dense.
    int64_t rows;
    int64_t count;
    int64_t channel;  // Of each row's first.
    const std::byte* residual;
    DType residual_dtype;
    int64_t residual_stride;
    std::byte* out;
    int64_t stride;
  };

  // The sums are int32 if `integers`, and the results have `dtype`.
  FinishingPass(const FoldedChain& folded, int64_t channels, bool integers, DType dtype);
  // Its plan points into its own tables.
  FinishingPass(const FinishingPass&) = delete;
  FinishingPass& operator=(const FinishingPass&) = delete;

  void Run(const Rows& rows) const;

  int64_t channels() const { return plan_.channels; }
  DType dtype() const { return plan_.dtype; }
  std::optional<int> residual() const { return residual_; }

  // The rest is for the loops, which are compiled for each instruction set.

  // Those of a FoldedChain::Stage, with numbers that change nothing for an empty one; but an empty
  // residual_scale is null. Each is aligned, and repeats its start, so that a group of vectors can
  // begin at any channel.
  struct Tables {
    const float *scale, *shift, *residual_scale, *low, *high;
  };

  struct Plan {
    Tables first;
    Tables second;
    int64_t channels;
    bool integers;
    DType dtype;
    bool converts;  // As in StoreBfloat16.
  };

 private:
  std::vector<float> tables_;
  Plan plan_{};
  std::optional<int> residual_;
  void (*finish_)(const Plan&, const Rows&);
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_FINISHING_PASS_H_
