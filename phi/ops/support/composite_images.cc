#include "proa/phi/ops/support/composite_images.h"

namespace proa::phi::composite {

Operand Volume(const OperandList& input, std::string_view data_format) {
  RequireRank(input[0], "x", 5, 5);
  return FromFormat(Floats(input), data_format);
}

Size Divided(const Operand& x, int axis, int64_t divisor) {
  Require(divisor > 0, "the factor must be positive, but is ", divisor);
  RequireMultiple(x, axis, divisor);
  return Size(x, axis) / divisor;
}

Operand Image(const Operand& x, std::string_view data_format) {
  RequireRank(x, "x", 4, 4);
  return FromFormat(x, data_format);
}

}  // namespace proa::phi::composite
