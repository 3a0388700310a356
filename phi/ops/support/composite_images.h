// What the composite ops on images and volumes share.

#ifndef PROA_PHI_OPS_SUPPORT_COMPOSITE_IMAGES_H_
#define PROA_PHI_OPS_SUPPORT_COMPOSITE_IMAGES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi::composite {

using Numbers = std::vector<int64_t>;

inline Operand MergeAxes(const Operand& x, int first, int last) {
  return math::Flatten(x, {.start_axis = first, .stop_axis = last});
}

// Attributes that have one number for each axis of a volume, or two, or none.
struct VolumeNumbers {
  VolumeNumbers(const Numbers& all, std::string_view name, int64_t least, int64_t per_axis = 1) {
    if (per_axis > 0) RequireNumbers(all, name, 3 * per_axis, least);
    depth.assign(all.begin(), all.begin() + per_axis);
    plane.assign(all.begin() + per_axis, all.end());
  }

  static VolumeNumbers Paddings(const Numbers& all) {
    return {all, "paddings", 0, all.size() == 6 ? 2 : 1};
  }

  // For a two-dimensional op over the depth and an axis that it leaves alone.
  Numbers WithDepth(int64_t other) const {
    Numbers numbers = depth;
    numbers.insert(numbers.end(), depth.size(), other);
    return numbers;
  }

  Numbers depth;
  Numbers plane;
};

Operand Volume(const OperandList& input, std::string_view data_format);

// x's size along `axis`, which must be a multiple of `divisor`, divided by it.
Size Divided(const Operand& x, int axis, int64_t divisor);

Operand Image(const Operand& x, std::string_view data_format);

}  // namespace proa::phi::composite

#endif  // PROA_PHI_OPS_SUPPORT_COMPOSITE_IMAGES_H_
