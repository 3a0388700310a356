#include <cstdint>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/reduce/average.h"
#include "proa/phi/ops/reduce/logsumexp.h"
#include "proa/phi/ops/reduce_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using average::Averaged;
using composite::Floats;
using composite::Inputs;

constexpr int kAxis = 1;

}  // namespace

OperandLists DecomposeMean(const MeanAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand& x = inputs[0][0];
  if (!IsFloat(x.dtype()))
    throw Error(Unsupported("only the mean of floats is decomposed, not of ", x.dtype()));
  const Operand sum = math::Sum(x, inputs[kAxis], {.keepdim = attrs.keepdim});
  return {{Averaged(sum, x.meta().numel(), [&] { return math::SizesOf(x); })}};
}

OperandLists DecomposeMeanAll(const MeanAllAttrs& attrs, Inputs inputs) {
  return {{math::Mean(inputs[0][0], {})}};
}

OperandLists DecomposeVar(const VarAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const Operand deviations = x - math::Mean(x, attrs.axis, {.keepdim = true});
  const Operand sum = math::Sum(math::Square(deviations), attrs.axis, {.keepdim = attrs.keepdim});
  composite::Size count = 1;
  const bool all = attrs.axis.empty() || x.rank() == 0;
  for (const int64_t axis : all ? math::AxisRange(0, x.rank()) : attrs.axis) {
    count = count * composite::Size(x, math::AxisOf(x, axis));
  }
  return {{sum / math::Maximum(count.As(x) - attrs.correction, math::Like(x, 0))}};
}

OperandLists DecomposeStd(const StdAttrs& attrs, Inputs inputs) {
  return {{math::Sqrt(math::Var(inputs[0][0], {attrs.axis, attrs.keepdim, attrs.correction}))}};
}

OperandLists DecomposeAmax(const AmaxAttrs& attrs, Inputs inputs) {
  return {{math::Max(inputs[0][0], attrs.axis, {.keepdim = attrs.keepdim})}};
}

OperandLists DecomposeAmin(const AminAttrs& attrs, Inputs inputs) {
  return {{math::Min(inputs[0][0], attrs.axis, {.keepdim = attrs.keepdim})}};
}

OperandLists DecomposeLogsumexp(const LogsumexpAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const std::vector<int64_t> axes = logsumexp::Axes(attrs);
  const auto sum = [&](const Operand& terms) {
    return math::Sum(terms, axes, {.keepdim = attrs.keepdim});
  };
  const Operand shift = logsumexp::Shift(x, axes);
  return {{math::Log(sum(math::Exp(x - shift))) + sum(shift)}};
}

}  // namespace proa::phi
