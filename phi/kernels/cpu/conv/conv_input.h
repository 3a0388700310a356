// The input of a convolution, which need never be whole in memory.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Channels-last float32 images that are made a few pixels at a time, from the channels of several
// pieces, each enlarged by a power of 2, and times a gate for each image and channel. A view.
class Mosaic {
 public:
  // No `factors` stands for one piece, as it is. `gate` may be null.
  Mosaic(absl::Span<const TensorView> pieces, absl::Span<const int64_t> factors,
         const TensorView* gate);

  Shape shape() const { return {pieces_[0].dim(0), height_, width_, channels_}; }
  // Whether the first piece is all there is to it, and so can be read in place.
  bool is_whole() const { return factors_.empty(); }
  const float* data() const { return pieces_[0].as<const float>(); }

  // Writes some pixels of one row, which is counted through all images.
  void ReadRow(int64_t row, Interval columns, float* to) const;
  // The same for pixels that are counted through all rows.
  void ReadPixels(Interval pixels, float* to) const;

 private:
  int64_t Factor(size_t piece) const { return is_whole() ? 1 : factors_[piece]; }

  absl::Span<const TensorView> pieces_;
  absl::Span<const int64_t> factors_;
  const float* gate_;
  int64_t height_;
  int64_t width_;
  int64_t channels_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
