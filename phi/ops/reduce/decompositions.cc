#include <cmath>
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

OperandLists DecomposeReduceAs(const ReduceAsAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[ReduceAsAttrs::kX][0];
  const math::Ints shape = math::SizesOf(inputs[ReduceAsAttrs::kTarget][0]);
  if (IsFloat(x.dtype()) || IsComplex(x.dtype())) return {{math::SumTo(x, shape)}};
  const Operand sum = math::SumTo(math::Cast(x, {.dtype = DType::kInt64}), shape);
  const bool widens = x.dtype() == DType::kBool || x.dtype() == DType::kInt32;
  return {{widens ? sum : math::Cast(sum, {.dtype = x.dtype()})}};
}

OperandLists DecomposeRenorm(const RenormAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[RenormAttrs::kX]);
  composite::RequireRank(x, "x", 1, kMaxRank - 1);
  composite::Require(attrs.p > 0 && attrs.max_norm >= 0,
                     "p must be positive and max_norm not negative, but they are ", attrs.p,
                     " and ", attrs.max_norm);
  // A last axis of size 1 leaves a vector, too, something to reduce.
  const Operand sizes = math::Unsqueeze(math::Abs(x), {-1});
  std::vector<int64_t> others = math::AxisRange(0, sizes.rank());
  std::erase(others, math::AxisOf(x, attrs.axis));
  const bool is_maximum = std::isinf(attrs.p);
  const double p = is_maximum ? 1 : attrs.p;
  const Operand powers = is_maximum
                             ? math::Max(sizes, others, {.keepdim = true})
                             : math::Sum(math::Pow(sizes, {.y = p}), others, {.keepdim = true});
  const Operand is_over = powers > std::pow(double{attrs.max_norm}, p);
  // The root of 0 has no gradient, so it is not taken where it is not used.
  const Operand one = math::Like(x, 1);
  const Operand inverse = math::Pow(math::Where(is_over, powers, one), {.y = -1 / p});
  return {{x * math::Squeeze(math::Where(is_over, inverse * attrs.max_norm, one), {-1})}};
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
