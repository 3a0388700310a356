#ifndef PROA_PHI_KERNELS_CPU_CONV_PACKED_CONV_H_
#define PROA_PHI_KERNELS_CPU_CONV_PACKED_CONV_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/conv/conv_method.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/winograd/filter.h"
#include "proa/phi/kernels/op_views/conv_op.h"

namespace proa::phi::cpu {

// A convolution with its own copy of the filter and the bias, laid out for its method.
struct PackedConv {
  // `method` must suit the op.
  static absl::StatusOr<PackedConv> Of(ConvOp op, ConvMethod method, const Tensor& weights,
                                       const PrepareArgs& args);

  const float* weights(int64_t index = 0) const { return packed[index].data<const float>(); }

  ConvOp op;
  ConvMethod method;
  Gemm gemm;  // The sizes of one group's product.
  // kDirect has one for each group, and kTiledDeconv one for each row of the filter.
  std::vector<Tensor> packed;
  std::optional<WinogradFilter> winograd;
  std::vector<float> padding;                // The words of a pixel of uint8 that stands for zeros.
  std::unique_ptr<const PreparedSink> sink;  // If it reads or writes a narrow type.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_PACKED_CONV_H_
