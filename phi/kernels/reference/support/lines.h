// A row-major tensor seen as the lines that run along one of its axes.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_LINES_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_LINES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/dim.h"

namespace proa::phi::reference {

// Lines are numbered in row-major order of the other axes. A 0-D tensor is one line.
struct Lines {
  // `axis` is in range, and may count from the end.
  Lines(absl::Span<const int64_t> shape, int64_t axis) {
    if (shape.empty()) return;
    if (axis < 0) axis += std::ssize(shape);
    blocks = Product(shape.first(axis));
    size = shape[axis];
    stride = Product(shape.subspan(axis + 1));
  }

  int64_t count() const { return blocks * stride; }
  // The offset of a line's first element.
  int64_t start(int64_t line) const { return (line / stride * size * stride) + (line % stride); }

  int64_t blocks = 1;  // The product of the dims before the axis.
  int64_t size = 1;
  int64_t stride = 1;
};

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_LINES_H_
