

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/sort_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::Require;

}  // namespace

OperandLists DecomposeKthvalue(const KthvalueAttrs& attrs, Inputs inputs) {
  Require(attrs.k >= 1, "k must be positive, but is ", attrs.k);
  const Operand& x = inputs[0][0];
  const auto [values, indices] = math::TopkAll(x, attrs.k, {.axis = attrs.axis, .largest = false});
  const auto last = [&](const Operand& sorted) {
    if (x.rank() == 0) return sorted;
    const Operand kth = composite::At(sorted, attrs.axis, attrs.k - 1);
    return attrs.keepdim ? math::Unsqueeze(kth, {attrs.axis}) : kth;
  };
  return {{last(values)}, {last(indices)}};
}

}  // namespace proa::phi
