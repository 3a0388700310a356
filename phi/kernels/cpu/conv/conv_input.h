// The input of a convolution: a tensor, or the source of a block, which is assembled a band at a
// time.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Channels-last float32 images that are made a few pixels at a time, from the channels of several
// pieces, each enlarged by a power of 2, and times a gate for each image and channel. A view.
class ConvInput {
 public:
  // No `scales` stands for one piece, as it is. `gate` may be null.
  ConvInput(absl::Span<const TensorView> pieces, absl::Span<const int64_t> scales,
            const TensorView* gate);

  Shape shape() const { return {pieces_[0].dim(0), height_, width_, channels_}; }
  // Whether the first piece is all there is to it, and so can be read in place.
  bool is_whole() const { return scales_.empty(); }
  const float* data() const { return pieces_[0].as<const float>(); }

  // Writes some pixels of one row, which is counted through all images.
  void ReadRow(int64_t row, Interval columns, float* to) const;
  // The same for pixels that are counted through all rows.
  void ReadPixels(Interval pixels, float* to) const;

 private:
  int64_t Scale(size_t piece) const { return is_whole() ? 1 : scales_[piece]; }

  absl::Span<const TensorView> pieces_;
  absl::Span<const int64_t> scales_;
  const float* gate_;
  int64_t height_;
  int64_t width_;
  int64_t channels_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
