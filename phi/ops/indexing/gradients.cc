#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "proa/phi/ops/indexing_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using Axes = std::vector<int64_t>;
using adjoint::PutBack;

// `grad`, less the part that the op overwrote.
template <typename Attrs>
Operand Untouched(const Attrs& attrs, const GradientContext& context) {
  return math::SetValue(
      context.grad(0), context.inputs(Attrs::kStarts), context.inputs(Attrs::kEnds),
      context.inputs(Attrs::kSteps),
      {.axes = attrs.axes, .decrease_axes = attrs.decrease_axes, .shape = {1}, .values = {0}});
}

Axes SortedAxes(const Operand& x, Axes axes) {
  for (int64_t& axis : axes) axis = math::AxisOf(x, axis);
  std::ranges::sort(axes);
  return axes;
}

// On an axis that is dropped, -1:0 is the last position; to strided_slice it is none.
math::Ints Ends(const SetValueWithTensorAttrs& attrs, const Axes& dropped,
                const GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  if (dropped.empty()) return context.inputs(A::kEnds);
  const Operand grad = context.grad(0);
  Axes is_dropped;
  for (const int64_t axis : attrs.axes) {
    is_dropped.push_back(std::ranges::count(dropped, math::AxisOf(grad, axis)));
  }
  const auto row = [&](int input) {
    return math::Joined(context.emitter(), context.inputs(input));
  };
  const Operand ends = row(A::kEnds);
  const Operand forward_index =
      math::LogicalAnd(math::Joined(context.emitter(), is_dropped) > 0, row(A::kSteps) > 0);
  const Operand last =
      math::LogicalAnd(forward_index, math::Equal(row(A::kStarts), math::Like(ends, -1)));
  return math::Where(last, math::Like(ends, std::numeric_limits<int64_t>::max()), ends);
}

// The part of `grad` that the op overwrote, in the shape that the values were broadcast to.
Operand Overwritten(const SetValueWithTensorAttrs& attrs, const GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  const Operand grad = context.grad(0);
  const Axes dropped = SortedAxes(grad, attrs.decrease_axes);
  Operand part = math::StridedSlice(grad, context.inputs(A::kStarts), Ends(attrs, dropped, context),
                                    context.inputs(A::kSteps), {.axes = attrs.axes});
  // Unlike squeeze, this has a known rank when the sizes are unknown.
  if (!dropped.empty()) part = math::Sum(part, dropped);
  Axes added = attrs.none_axes;
  std::ranges::sort(added);
  for (int i = 0; i < std::ssize(added); ++i) {
    const int64_t before = std::min<int64_t>(added[i], grad.rank());
    added[i] = before + i - (std::ranges::lower_bound(dropped, before) - dropped.begin());
  }
  // The values may have more leading 1s.
  for (auto rank = part.rank() + std::ssize(added); rank < context.meta(A::kValues).rank();
       ++rank) {
    added.push_back(0);
  }
  return added.empty() ? part : math::Unsqueeze(part, added);
}

// The ops that take an index have their tensor first, then the index, then what they write.
constexpr int kSource = 0;

constexpr int kIndex = 1;

constexpr int kUpdates = 2;

void ScatterBack(GradientContext& context, const math::Number& axis) {
  context.Set(kSource, math::ScatterAxisAdd(adjoint::Zeros(context, kSource), context.input(kIndex),
                                            context.grad(0), axis));
}

// The elements that one put_along_axis writes.
struct Targets {
  Operand Take(const Operand& from) const {
    return math::TakeAlongAxis(from, indices, {.axis = attrs.axis});
  }
  Operand Put(const Operand& to, const Operand& values, const char* reduce) const {
    return math::PutAlongAxis(to, indices, values, {.axis = attrs.axis, .reduce = reduce});
  }
  // `x`, with `value` in the place of each element of arr that does not reach the output.
  Operand Masked(const Operand& x, double value) const {
    if (attrs.include_self && attrs.reduce != "assign") return x;
    return Put(x, math::Like(x, value), "assign");
  }

  const PutAlongAxisAttrs& attrs;
  Operand indices;
};

// The gradient of arr, and that of the values once they are broadcast.
struct PutGradients {
  Operand arr;
  Operand values;
};

// Of the values for one element, only the last counts.
PutGradients OfAssignment(const Targets& targets, const GradientContext& context) {
  const Operand grad = context.grad(0);
  if (!context.needs(kUpdates)) return {grad};
  const Operand order = adjoint::Positions(context.emitter(), context.shape(kIndex));
  const Operand last =
      targets.Take(targets.Put(math::FullLike(grad, 0, {.dtype = DType::kInt64}), order, "assign"));
  return {grad, math::Where(math::Equal(last, order), targets.Take(grad), math::Like(grad, 0))};
}

// Each output's gradient is shared evenly by those that went into it, which are marked with 1.
PutGradients Shared(const Targets& targets, const Operand& grad, const Operand& from_arr,
                    const Operand& from_values) {
  const Operand share = grad / targets.Put(targets.Masked(from_arr, 0), from_values, "add");
  return {share * from_arr, targets.Take(share) * from_values};
}

PutGradients OfExtreme(const Targets& targets, const GradientContext& context) {
  const Operand out = context.output(0);
  const auto same = [](const Operand& x, const Operand& y) {
    return math::Cast(math::LogicalOr(math::Equal(x, y), math::Isnan(x)), {.dtype = x.dtype()});
  };
  return Shared(targets, context.grad(0), same(context.input(kSource), out),
                same(context.input(kUpdates), targets.Take(out)));
}

PutGradients OfProduct(const Targets& targets, const GradientContext& context) {
  const Operand grad = context.grad(0);
  const auto arr = adjoint::Factors::Of(targets.Masked(context.input(kSource), 1));
  const auto values = adjoint::Factors::Of(context.input(kUpdates));
  const adjoint::Factors product{targets.Put(arr.nonzero, values.nonzero, "mul"),
                                 targets.Put(arr.zeros, values.zeros, "add")};
  const adjoint::Factors taken{targets.Take(product.nonzero), targets.Take(product.zeros)};
  return {grad * product.Without(arr), targets.Take(grad) * taken.Without(values)};
}

PutGradients OfReduction(const Targets& targets, const GradientContext& context) {
  const std::string& reduce = targets.attrs.reduce;
  if (reduce == "assign") return OfAssignment(targets, context);
  if (reduce == "amax" || reduce == "amin") return OfExtreme(targets, context);
  if (reduce == "mul" || reduce == "multiply") return OfProduct(targets, context);
  const Operand grad = context.grad(0);
  if (reduce == "add") return {grad, targets.Take(grad)};
  return Shared(targets, grad, math::FullLike(grad, 1), math::Like(grad, 1));
}

// The indices of index_put as the index of gather_nd.
Operand Coordinates(const OperandList& indices) {
  OperandList columns;
  for (const Operand& index : indices) {
    if (index.dtype() == DType::kBool) {
      const OperandList own = math::Unbind(math::Nonzero(index), {.axis = 1});
      columns.insert(columns.end(), own.begin(), own.end());
    } else {
      columns.push_back(math::Cast(index, {.dtype = DType::kInt64}));
    }
  }
  Operand common = columns.front();  // Only its shape matters.
  for (size_t i = 1; i < columns.size(); ++i) common = common + columns[i];
  for (Operand& column : columns) column = math::ExpandAs(column, common);
  return math::Stack(columns, {.axis = -1});
}

}  // namespace

void SliceGradient(const SliceAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand zeros = math::Fill(context.emitter(), context.shape(0), 0, grad.dtype());
  context.Set(
      0, math::SetValueWithTensor(zeros, grad, context.inputs(SliceAttrs::kStarts),
                                  context.inputs(SliceAttrs::kEnds), Axes(attrs.axes.size(), 1),
                                  {.axes = attrs.axes, .decrease_axes = attrs.decrease_axis}));
}

void StridedSliceGradient(const StridedSliceAttrs& attrs, GradientContext& context) {
  using Attrs = StridedSliceAttrs;
  context.Set(Attrs::kX, math::SetValueWithTensor(
                             adjoint::Zeros(context, Attrs::kX), context.grad(Attrs::kOut),
                             context.inputs(Attrs::kStarts), context.inputs(Attrs::kEnds),
                             context.inputs(Attrs::kStrides), {.axes = attrs.axes}));
}

void SetValueGradient(const SetValueAttrs& attrs, GradientContext& context) {
  context.Set(0, Untouched(attrs, context));
}

void SetValueWithTensorGradient(const SetValueWithTensorAttrs& attrs, GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  if (context.needs(A::kValues)) {
    context.Set(A::kValues, math::SumTo(Overwritten(attrs, context), context.shape(A::kValues)));
  }
  if (context.needs(A::kX)) context.Set(A::kX, Untouched(attrs, context));
}

void EmbeddingGradient(const EmbeddingAttrs& attrs, GradientContext& context) {
  context.Set(
      EmbeddingAttrs::kWeight,
      math::EmbeddingGrad(context.input(EmbeddingAttrs::kX), context.input(EmbeddingAttrs::kWeight),
                          context.grad(0), {.padding_idx = attrs.padding_idx}));
}

void EmbeddingWithScaledGradientGradient(const EmbeddingWithScaledGradientAttrs& attrs,
                                         GradientContext& context) {
  using A = EmbeddingWithScaledGradientAttrs;
  const Operand x = context.input(A::kX);
  const Operand weight = context.input(A::kWeight);
  const auto sums = [&](const Operand& table, const Operand& rows) {
    return math::EmbeddingGrad(x, table, rows, {.padding_idx = attrs.padding_idx});
  };
  const Operand counts =
      sums(math::Fill(context.emitter(), {math::SizeOf(weight, 0), 1}, 0, weight.dtype()),
           math::Unsqueeze(math::FullLike(x, 1, {.dtype = weight.dtype()}), {-1}));
  context.Set(A::kWeight,
              sums(weight, context.grad(A::kOut)) / math::Maximum(counts, math::Like(counts, 1)));
}

void TriuGradient(const TriuAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Triu(context.grad(0), attrs));
}

void TrilGradient(const TrilAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Tril(context.grad(0), attrs));
}

void WhereGradient(const WhereAttrs& attrs, GradientContext& context) {
  const Operand condition = context.input(WhereAttrs::kCondition);
  const Operand grad = context.grad(WhereAttrs::kOut);
  const Operand zero = math::Like(grad, 0);
  if (context.needs(WhereAttrs::kX)) {
    adjoint::SetSummed(context, WhereAttrs::kX, math::Where(condition, grad, zero));
  }
  if (context.needs(WhereAttrs::kY)) {
    adjoint::SetSummed(context, WhereAttrs::kY, math::Where(condition, zero, grad));
  }
}

void MaskedSelectGradient(const MaskedSelectAttrs& attrs, GradientContext& context) {
  const Operand mask = context.input(MaskedSelectAttrs::kMask);
  const Operand grad = context.grad(MaskedSelectAttrs::kOut);
  // Of the shape that x and the mask broadcast to.
  const Operand zeros =
      math::Where(mask, adjoint::Zeros(context, MaskedSelectAttrs::kX), math::Like(grad, 0));
  adjoint::SetSummed(context, MaskedSelectAttrs::kX,
                     math::ScatterNdAdd(zeros, math::Nonzero(math::ExpandAs(mask, zeros)), grad));
}

void GatherGradient(const GatherAttrs& attrs, GradientContext& context) {
  ScatterBack(context, context.input(GatherAttrs::kAxis));
}

void GatherNdGradient(const GatherNdAttrs& attrs, GradientContext& context) {
  context.Set(kSource, math::ScatterNdAdd(adjoint::Zeros(context, kSource), context.input(kIndex),
                                          context.grad(0)));
}

void IndexSelectGradient(const IndexSelectAttrs& attrs, GradientContext& context) {
  ScatterBack(context, attrs.axis);
}

void TakeAlongAxisGradient(const TakeAlongAxisAttrs& attrs, GradientContext& context) {
  PutBack(context, context.input(kIndex), attrs.axis);
}

// As in Paddle, an update that a later one overwrites still gets the gradient of its row.
void ScatterGradient(const ScatterAttrs& attrs, GradientContext& context) {
  const Operand index = context.input(kIndex);
  const Operand grad = context.grad(0);
  if (context.needs(kSource)) {
    context.Set(kSource, math::Scatter(grad, index, adjoint::Zeros(context, kUpdates)));
  }
  if (context.needs(kUpdates)) context.Set(kUpdates, math::Gather(grad, index, 0));
}

void ScatterAxisAddGradient(const ScatterAxisAddAttrs& attrs, GradientContext& context) {
  context.Set(kSource, context.grad(0));
  if (!context.needs(kUpdates)) return;
  context.Set(kUpdates, math::Gather(context.grad(0), context.input(kIndex),
                                     context.input(ScatterAxisAddAttrs::kAxis)));
}

void ScatterNdAddGradient(const ScatterNdAddAttrs& attrs, GradientContext& context) {
  context.Set(kSource, context.grad(0));
  if (!context.needs(kUpdates)) return;
  context.Set(kUpdates, math::GatherNd(context.grad(0), context.input(kIndex)));
}

void PutAlongAxisGradient(const PutAlongAxisAttrs& attrs, GradientContext& context) {
  const Targets targets{attrs, context.input(kIndex)};
  const PutGradients gradients = OfReduction(targets, context);
  if (context.needs(kSource)) context.Set(kSource, targets.Masked(gradients.arr, 0));
  if (context.needs(kUpdates)) adjoint::SetSummed(context, kUpdates, gradients.values);
}

// A value that is overwritten is treated as scatter's is.
void IndexPutGradient(const IndexPutAttrs& attrs, GradientContext& context) {
  const OperandList indices = context.inputs(kIndex);
  const Operand grad = context.grad(0);
  if (context.needs(kSource)) {
    context.Set(kSource,
                attrs.accumulate ? grad : math::IndexPut(grad, indices, math::Like(grad, 0)));
  }
  if (context.needs(kUpdates)) {
    adjoint::SetSummed(context, kUpdates, math::GatherNd(grad, Coordinates(indices)));
  }
}

void EmbeddingGradGradient(const EmbeddingGradAttrs& attrs, GradientContext& context) {
  using A = EmbeddingGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::Embedding(context.input(A::kX), context.grad(A::kWeightGrad),
                                           {.padding_idx = attrs.padding_idx}));
}

}  // namespace proa::phi
