// The input of a convolution: a tensor, or the source of a block, which is assembled a band at a
// time.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Channels-last images that are made a few pixels at a time, from the channels of several pieces,
// each enlarged by a power of 2, and times a gate for each image and channel. Pixels of a narrow
// type have no gate, and are padded with zeros to whole words. A view.
class ConvInput {
 public:
  // No `scales` stands for one piece, as it is. `gate` may be null.
  ConvInput(absl::Span<const TensorView> pieces, absl::Span<const int64_t> scales,
            const TensorView* gate);

  Shape shape() const { return {pieces_[0].dim(0), height_, width_, channels_}; }
  int64_t words() const { return words_; }  // Of a pixel.
  // Whether the first piece is all there is to it, and so can be read in place.
  bool is_whole() const { return scales_.empty() && !is_padded_; }
  const float* data() const { return static_cast<const float*>(pieces_[0].data); }

  // Writes some pixels of one row, which is counted through all images.
  void ReadRow(int64_t row, Interval columns, float* to) const;
  // The same for pixels that are counted through all rows.
  void ReadPixels(Interval pixels, float* to) const;

 private:
  int64_t Scale(size_t piece) const { return scales_.empty() ? 1 : scales_[piece]; }
  void ReadNarrowRow(int64_t row, Interval columns, float* to) const;

  absl::Span<const TensorView> pieces_;
  absl::Span<const int64_t> scales_;
  const float* gate_;
  int64_t height_;
  int64_t width_;
  int64_t channels_ = 0;
  int64_t words_;
  bool is_padded_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_INPUT_H_
