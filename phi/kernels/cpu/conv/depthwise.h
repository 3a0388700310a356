// Channels-last convolution in which each channel has one filter of its own.

#ifndef PROA_PHI_KERNELS_CPU_CONV_DEPTHWISE_H_
#define PROA_PHI_KERNELS_CPU_CONV_DEPTHWISE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// From a filter of [channels, 1, h, w] and a bias that may be null.
absl::StatusOr<Tensor> PackDepthwise(const Tensor& filter, const float* bias);

struct DepthwiseArgs {
  const ConvGeometry& geometry;
  const float* input;
  const float* packed;
  const float* residual;  // Laid out as the output is, or null.
  const TileEpilogue& epilogue;
  float* out;
  // Where `input` and `out` start, if they hold only a band. Both count through all images.
  int64_t first_row = 0;
  int64_t first_line = 0;
  bool input_is_band = false;
  // If not null, it gets the output's ChannelSums.
  float* partial_sums = nullptr;
};

// Writes these lines of the output, counted through all images, on the calling thread.
void ConvolveDepthwise(const DepthwiseArgs& args, Interval lines);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_DEPTHWISE_H_
