#include "proa/phi/ops/compare_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"

namespace proa::phi {
namespace {

using composite::Inputs;

// In double precision, so that the tolerance is not rounded.
Operand Close(Inputs inputs, bool equal_nan) {
  using Attrs = IscloseAttrs;
  const bool complex =
      IsComplex(inputs[Attrs::kX][0].dtype()) || IsComplex(inputs[Attrs::kY][0].dtype());
  const auto wide = [&](int input) {
    return math::Cast(inputs[input][0], {.dtype = complex ? DType::kComplex128 : DType::kFloat64});
  };
  const auto number = [&](int input) {
    return math::Cast(math::Reshape(inputs[input][0], {}), {.dtype = DType::kFloat64});
  };
  const Operand x = wide(Attrs::kX);
  const Operand y = wide(Attrs::kY);
  const Operand gap = math::Abs(x - y);
  const Operand tolerance = number(Attrs::kAtol) + (number(Attrs::kRtol) * math::Abs(y));
  Operand close =
      math::LogicalOr(math::Equal(x, y), math::LogicalAnd(math::Isfinite(gap), gap <= tolerance));
  if (!equal_nan) return close;
  return math::LogicalOr(close, math::LogicalAnd(math::NotEqual(x, x), math::NotEqual(y, y)));
}

}  // namespace

OperandLists DecomposeIsclose(const IscloseAttrs& attrs, Inputs inputs) {
  return {{Close(inputs, attrs.equal_nan)}};
}

OperandLists DecomposeAllclose(const AllcloseAttrs& attrs, Inputs inputs) {
  return {{math::All(Close(inputs, attrs.equal_nan))}};
}

}  // namespace proa::phi
