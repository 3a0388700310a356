// A depthwise convolution whose sums go to a SumSink.
//
// A dot product sums within a lane, where each channel stands alone. So for a narrow input, the
// rows under a line are first interleaved, two or four to a word. A 3 x 3 filter of int8 then takes
// three dot products instead of nine multiply-adds.

#ifndef PROA_PHI_KERNELS_CPU_CONV_NARROW_DEPTHWISE_H_
#define PROA_PHI_KERNELS_CPU_CONV_NARROW_DEPTHWISE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"
#include "proa/phi/kernels/cpu/gemm/sum_sink.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// The biases, as the bits of int32, with which a filter of int8 gives sums of 0 for padding. Empty
// if there are no zero points.
std::vector<float> DepthwiseOffsets(const Tensor& filter, absl::Span<const int64_t> zero_points);

// Immutable; `conv` must outlive it.
class NarrowDepthwise {
 public:
  NarrowDepthwise(const PackedConv& conv, const ConvGeometry& geometry);

  // For each thread. It is a multiple of kAlignment.
  size_t scratch_bytes() const;
  size_t retained_bytes() const { return padding_.capacity(); }

  // Computes some lines, which are counted through all images, on the calling thread. `input` holds
  // its rows from `first_row` on, and `target` is at the first of the lines.
  void Run(const void* input, int64_t first_row, Interval lines, const SumTarget& target,
           std::byte* scratch) const;

  // The rest is for the inner loops, which are compiled for each instruction set.

  // Some pixels of one line, in some of the channels.
  struct Patch {
    const WindowAxis& width;
    int64_t pixels;
    int64_t channels;
    int64_t word_rows;     // The filter's rows, in words.
    const float* words;    // The interleaved input, from the first pixel's first tap on.
    int64_t row_stride;    // Between its rows.
    const float* weights;  // From the first of the channels on.
    float* sums;
  };

 private:
  Interval Block(int64_t begin) const;
  int64_t RowWords() const;
  void Interleave(const std::byte* input, int64_t first_row, int64_t line, Interval pixels,
                  Interval channels, float* words) const;

  const PackedConv& conv_;
  ConvGeometry geometry_;
  DType dtype_;
  int64_t word_rows_;
  int64_t widest_;                // The most channels in a patch,
  int64_t patch_pixels_;          // and the most pixels.
  std::vector<uint8_t> padding_;  // A row of it, as long as a patch reads.
  void (*convolve_)(const Patch&) = nullptr;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_NARROW_DEPTHWISE_H_
