// Channels-last 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), which takes a quarter of the
// multiplications: each tile of the image is transformed, multiplied by 36 transformed filters, and
// transformed back.
//
// The transforms mix a tile's pixels, so each output gets the rounding error of the largest, even
// if that lies outside its window. Tiles where this would show are reported to the caller.

#ifndef PROA_PHI_KERNELS_CPU_CONV_WINOGRAD_H_
#define PROA_PHI_KERNELS_CPU_CONV_WINOGRAD_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/conv/conv_input.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

struct WinogradFilter {
  // Whether it can be faster for a filter of [out, in, 3, 3], at a stride and a dilation of 1.
  static bool Suits(const Tensor& filter);
  // `bias` may be null.
  static absl::StatusOr<WinogradFilter> Of(const Tensor& filter, const float* bias, Team& team);

  Gemm gemm;
  // The 36 matrices, the biases, a pixel of zeros, and each input channel's share in the sum of the
  // filter's squares.
  Tensor packed;
};

// For one geometry and one size of team. Immutable.
class Winograd {
 public:
  // Whether the image fills enough tiles to outweigh reading a filter four times the size.
  static bool Suits(const ConvGeometry& geometry);
  Winograd(const WinogradFilter& filter, const ConvGeometry& geometry, bool input_is_whole,
           int threads);

  size_t scratch_bytes() const;
  // `spoiled` gets a flag for each line of the output, counted through all images. The caller must
  // compute the flagged lines another way: a tile of theirs has a window that is dwarfed by the
  // pixels beside it, or a sum that is not finite.
  void Run(const ConvInput& input, const GemmOutput& out, absl::Span<bool> spoiled, float* scratch,
           Team& team) const;

 private:
  const WinogradFilter& filter_;
  const ConvGeometry& geometry_;
  int64_t tiles_;
  int64_t block_;  // Tiles that are transformed together.
  int tasks_;
  int patches_;           // One for each task that may transform tiles.
  int64_t patch_floats_;  // Of the pixels under some tiles, if the input is not whole.
  bool shared_;  // Whether the tasks share each block, dividing its 36 products among them.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_WINOGRAD_H_
