#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_EMPTY_SUM_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_EMPTY_SUM_H_

#include <cstdint>

#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"

namespace proa::phi::cpu::onednn {

// A convolution or matmul of an empty input, for which oneDNN would write nothing: every element of
// the result is its bias. `fusion` must outlive this.
class EmptySum final : public BoundKernel {
 public:
  // Each of the `channels` biases serves `run` elements in a row.
  EmptySum(const Fusion& fusion, const Shape& result_shape, int64_t channels, int64_t run,
           const BindArgs& args)
      : fusion_(fusion),
        epilogue_(fusion, result_shape, args, /*tiled=*/false),
        count_(Product(result_shape)),
        channels_(channels),
        run_(run) {}

  absl::Status Run(const KernelArgs& args) const override {
    const float* bias = fusion_.Bias(args);
    float* result = epilogue_.Result(args);
    for (int64_t i = 0; i < count_; ++i)
      result[i] = bias == nullptr ? 0 : bias[i / run_ % channels_];
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return epilogue_.scratch_bytes(); }

 private:
  const Fusion& fusion_;
  Epilogue epilogue_;
  int64_t count_;
  int64_t channels_;
  int64_t run_;
};

}  // namespace proa::phi::cpu::onednn

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_EMPTY_SUM_H_
