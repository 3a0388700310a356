#include "proa/phi/ops/activation/prelu.h"

namespace proa::phi::prelu {

Operand Slopes(const PreluAttrs& attrs, const Operand& x, const Operand& alpha) {
  math::Ints shape;
  if (attrs.mode == "element") {
    for (int axis = 1; axis < x.rank(); ++axis) shape.parts.push_back(math::SizeOf(x, axis));
  } else if (attrs.mode == "channel") {
    shape.parts.emplace_back(-1);
    if (attrs.data_format.starts_with("NC")) shape.parts.resize(x.rank() - 1, 1);
  }
  return math::Reshape(alpha, shape);
}

}  // namespace proa::phi::prelu
