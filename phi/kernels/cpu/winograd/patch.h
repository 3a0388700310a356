#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_PATCH_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_PATCH_H_

#include <cstdint>

namespace proa::phi::cpu {

// A rectangle of one channels-last image, addressed by the image's own coordinates. A view.
struct Patch {
  int64_t RowOffset(int64_t y) const { return (y - first_row) * width * channels; }
  int64_t ColumnOffset(int64_t x) const { return (x - first_column) * channels; }
  const float* At(int64_t y, int64_t x) const { return data + RowOffset(y) + ColumnOffset(x); }

  const float* data;
  int64_t first_row;
  int64_t first_column;
  int64_t width;
  int64_t channels;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_PATCH_H_
