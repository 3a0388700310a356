#include "proa/phi/kernels/cpu/conv/packed_conv.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

namespace proa::phi::cpu {
namespace {

// The filter with its second axis moved last: [a, b, h, w] to [a, h, w, b].
absl::StatusOr<Tensor> ChannelsLast(const Tensor& filter) {
  const int64_t channels = filter.dim(1);
  const int64_t taps = filter.dim(2) * filter.dim(3);
  if (taps == 1) return filter;
  PROA_ASSIGN_OR_RETURN(Tensor moved, Tensor::Allocate(DType::kFloat32, filter.shape()));
  const auto* from = filter.data<const float>();
  auto* to = moved.data<float>();
  for (int64_t a = 0; a < filter.dim(0); ++a, from += channels * taps) {
    TransposeMatrix(from, taps, to + a * channels * taps, channels, taps, channels);
  }
  return moved;
}

// A matrix for each row of the filter, or one for all of them.
absl::StatusOr<PackedConv> PackDeconv(ConvOp op, ConvMethod method, const Tensor& filter,
                                      const float* bias) {
  const int64_t depth = filter.dim(0);
  const int64_t matrices = method == ConvMethod::kTiledDeconv ? filter.dim(2) : 1;
  const int64_t used = filter.numel() / depth / matrices;
  // A band has room for whole vectors, which AVX2 stores much faster.
  const int64_t columns = method == ConvMethod::kTiledDeconv ? used : CeilDiv(used, 8) * 8;
  PackedConv conv{std::move(op), method, Gemm(depth, columns)};
  PROA_ASSIGN_OR_RETURN(const Tensor moved, ChannelsLast(filter));
  PROA_ASSIGN_OR_RETURN(const Tensor buffer,
                        Tensor::Allocate(DType::kFloat32, {depth + 1, columns}));
  std::ranges::fill(buffer.values<float>(), 0.0F);
  auto* matrix = buffer.data<float>();
  float* biases = matrix + depth * columns;
  for (int64_t j = 0; j < used && bias != nullptr; ++j) biases[j] = bias[j % filter.dim(1)];
  for (int64_t i = 0; i < matrices; ++i) {
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(moved.data<const float>() + (k * matrices + i) * used, used,
                  matrix + k * columns);
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(), conv.gemm.Packed(matrix, false, biases));
  }
  return conv;
}

}  // namespace

absl::StatusOr<PackedConv> PackedConv::Of(ConvOp op, ConvMethod method, const Tensor& filter,
                                          const PrepareArgs& args) {
  const float* bias = op.fusion.ConstantBias(args);
  if (op.spec.transposed) return PackDeconv(std::move(op), method, filter, bias);
  PackedConv conv{std::move(op), method, Gemm(filter.numel() / filter.dim(0), filter.dim(0))};
  if (method == ConvMethod::kDepthwise) {
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(), PackDepthwise(filter, bias));
  } else {
    PROA_ASSIGN_OR_RETURN(const Tensor moved, ChannelsLast(filter));
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(),
                          conv.gemm.Packed(moved.data<const float>(), true, bias));
    if (conv.op.spec.axes[0].stride == 1 && conv.op.spec.axes[1].stride == 1 &&
        conv.op.spec.axes[0].dilation == 1 && WinogradFilter::Suits(filter)) {
      PROA_ASSIGN_OR_RETURN(conv.winograd, WinogradFilter::Of(filter, bias, args.team));
    }
  }
  return conv;
}

}  // namespace proa::phi::cpu
