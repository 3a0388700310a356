// The pixels of an image in either layout.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_PIXELS_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_PIXELS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::reference {

// Where the elements of a rank-4 tensor lie.
struct Pixels {
  Pixels(const TensorView& tensor, Layout layout)
      : size(Image<int64_t>::Of(tensor.shape, layout)), layout(layout) {}

  int64_t at(int64_t n, int64_t c, int64_t y, int64_t x) const {
    if (layout == Layout::kNhwc)
      return ((n * size.height + y) * size.width + x) * size.channels + c;
    return ((n * size.channels + c) * size.height + y) * size.width + x;
  }
  void ForEach(absl::FunctionRef<void(int64_t, int64_t, int64_t, int64_t)> visit) const {
    const int64_t count = size.batch * size.channels * size.height * size.width;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t plane = i / size.width / size.height;
      visit(plane / size.channels, plane % size.channels, i / size.width % size.height,
            i % size.width);
    }
  }

  Image<int64_t> size;
  Layout layout;
};

// Either layout is [images, height, width, depth]: channels-first has an image for each channel.
struct Stack {
  template <typename Geometry>
  explicit Stack(const Geometry& g)
      : images(g.layout == Layout::kNhwc ? g.batch : g.batch * g.channels),
        depth(g.layout == Layout::kNhwc ? g.channels : 1) {}

  int64_t images;
  int64_t depth;
};

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_PIXELS_H_
