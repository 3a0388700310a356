// The sink of a block that gives the mean of each channel, from sums that are taken while the
// output is in registers or in the cache.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CHANNEL_SUMS_H_
#define PROA_PHI_KERNELS_CPU_CONV_CHANNEL_SUMS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Where the partial sums of channels-last images lie. Each is over a run of pixels in one line, so
// the means do not depend on how the lines are divided among threads. Lines are counted through all
// images, and `sums` is bytes() of space aligned to kAlignment.
struct ChannelSums {
  // Few enough pixels for a sum in float32.
  static constexpr int64_t kRunPixels = 512;
  // A run has room for a whole number of the widest vectors, so adding to it needs no mask.
  static constexpr int64_t kVectorFloats = 16;

  int64_t runs_in_line() const { return CeilDiv(width, kRunPixels); }
  int64_t run_floats() const { return CeilDiv(channels, kVectorFloats) * kVectorFloats; }
  size_t bytes() const { return batch * height * runs_in_line() * run_floats() * sizeof(float); }

  // Zeroes the sums of the run that starts at pixel x, and returns them.
  float* StartRun(float* sums, int64_t line, int64_t x) const {
    float* run = sums + (line * runs_in_line() + x / kRunPixels) * run_floats();
    std::fill_n(run, run_floats(), 0.0F);
    return run;
  }
  // Takes the sums of some lines, which `band` holds.
  void SumLines(const float* band, Interval lines, float* sums) const;
  // Writes [batch, channels], once every line has been summed.
  void WriteMeans(const float* sums, float* means) const;

  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CHANNEL_SUMS_H_
