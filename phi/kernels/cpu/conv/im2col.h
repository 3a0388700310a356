// Copies the windows of a channels-first image into a matrix, which makes convolution a product.

#ifndef PROA_PHI_KERNELS_CPU_CONV_IM2COL_H_
#define PROA_PHI_KERNELS_CPU_CONV_IM2COL_H_

#include <cstdint>

#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// The windows of some rows of the output. Their matrix is dense, with a row for each channel and
// tap, and a column for each pixel of those rows.
struct WindowBand {
  int64_t depth() const { return channels * height.size * width.size; }
  int64_t first_pixel() const { return rows.begin * width.output; }
  int64_t pixels() const { return rows.size() * width.output; }

  int64_t channels;
  WindowAxis height;
  WindowAxis width;
  Interval rows;
};

// Padding gives zeros.
void Im2col(const WindowBand& band, const float* image, float* matrix);
// The transpose of Im2col: adds each element to the pixel that it stands for. Overwrites `matrix`.
void Col2im(const WindowBand& band, float* matrix, float* image);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_IM2COL_H_
