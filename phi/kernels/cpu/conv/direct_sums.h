// A convolution as one matrix product for each group, in which each window is a row.

#ifndef PROA_PHI_KERNELS_CPU_CONV_DIRECT_SUMS_H_
#define PROA_PHI_KERNELS_CPU_CONV_DIRECT_SUMS_H_

#include <cstddef>
#include <cstdint>

#include "proa/phi/kernels/cpu/conv/conv_input.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// Windows are read in place where they can be. If the input is padded, grouped or in pieces, it is
// first copied a band at a time, which leaves the band in the cache. Along a dilated axis, each
// window has its own copy of its taps, and rows of them that are all zeros are skipped.
// Immutable; its arguments must outlive it.
class DirectSums {
 public:
  // Only a whole input may have groups, or a dilation along its width.
  DirectSums(const PackedConv& conv, const ConvGeometry& geometry, bool input_is_whole);

  size_t band_bytes() const { return band_bytes_; }

  // Computes some lines, which are counted through all images, on the calling thread. `panels` are
  // of each group's matrix.
  void Run(const ConvInput& input, Interval lines, Interval panels, float* band,
           const GemmOutput& out) const;

 private:
  // How a band holds one axis, in pixels or in rows.
  struct BandAxis {
    explicit BandAxis(const WindowAxis& window)
        : dilated(window.dilation > 1 && window.size > 1),
          step(dilated ? window.size : window.stride),
          taps(window.size) {}

    // What this many neighbouring windows take.
    int64_t Span(int64_t windows) const { return (windows - 1) * step + taps; }

    bool dilated;
    int64_t step;  // From one window to the next.
    int64_t taps;
  };

  // The rows of the filter that the windows of line y of an image multiply.
  Interval TapsOf(int64_t y) const;
  void CopyBand(const ConvInput& input, int64_t image, Interval lines, Interval taps, int64_t group,
                float* band) const;
  // Writes pixels of padding, each `step` pixels after the one before.
  void Pad(int64_t group, int64_t count, int64_t step, float* to) const;
  void CopyRow(const ConvInput& input, int64_t row, int64_t group, float* to) const;

  const PackedConv& conv_;
  const ConvGeometry& geometry_;
  BandAxis down_;
  BandAxis across_;
  int64_t words_;  // Of one group's part of a pixel.
  bool copies_;
  int64_t row_floats_;  // Of the band, or else of the input.
  int64_t band_lines_;
  size_t band_bytes_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_DIRECT_SUMS_H_
