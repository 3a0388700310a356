#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "proa/phi/ops/indexing_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::kToTheEnd;
using composite::Require;
using composite::RequireRank;
using composite::Size;
using math::Where;

}  // namespace

OperandLists DecomposeDiag(const DiagAttrs& attrs, Inputs inputs) {
  RequireRank(inputs[0][0], "x", 0, 2);
  if (inputs[0][0].rank() == 2) return DecomposeDiagonal({.offset = attrs.offset}, inputs);
  const Operand x = math::Pad(math::Flatten(inputs[0][0], {.start_axis = 0, .stop_axis = -1}), 0,
                              {.paddings = {0, std::abs(int64_t{attrs.offset})}});
  const Operand column = composite::Iota(x.emitter(), Size(x, 0));
  const Operand wanted = math::Unsqueeze(column, {1}) + math::Like(column, attrs.offset);
  return {{math::Where(math::Equal(column, wanted), attrs.offset > 0 ? math::Unsqueeze(x, {1}) : x,
                       math::Like(x, attrs.padding_value))}};
}

OperandLists DecomposeDiagonal(const DiagonalAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 2, kMaxRank);
  const int rows = math::AxisOf(x, attrs.axis1);
  const int columns = math::AxisOf(x, attrs.axis2);
  Require(rows != columns, "axis1 and axis2 must differ, but both are ", rows);
  Operand matrices =
      composite::MoveAxis(composite::MoveAxis(x, rows, -1), columns - (columns > rows ? 1 : 0), -1);
  if (attrs.offset != 0) {
    matrices = math::Slice(matrices, {std::abs(int64_t{attrs.offset})}, {kToTheEnd},
                           {.axes = {x.rank() - (attrs.offset > 0 ? 1 : 2)}, .infer_flags = {1}});
  }
  const Size width(matrices, -1);
  const Size step = width + 1;
  return {{math::StridedSlice(math::Flatten(matrices, {.start_axis = -2, .stop_axis = -1}), {0},
                              {Least(Size(matrices, -2), width) * step}, {step},
                              {.axes = {x.rank() - 2}})}};
}

OperandLists DecomposeMaskedFill(const MaskedFillAttrs& attrs, Inputs inputs) {
  using A = MaskedFillAttrs;
  return {{Where(inputs[A::kMask][0], inputs[A::kValue][0], inputs[A::kX][0])}};
}

OperandLists DecomposeIndexSample(const IndexSampleAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[IndexSampleAttrs::kX][0];
  const Operand& index = inputs[IndexSampleAttrs::kIndex][0];
  RequireRank(x, "x", 2, 2);
  composite::RequireShape(index, "index", {x.meta().dim(0), Dim::Unknown()});
  return {{math::TakeAlongAxis(x, index, {.axis = 1})}};
}

OperandLists DecomposeIndexAdd(const IndexAddAttrs& attrs, Inputs inputs) {
  using A = IndexAddAttrs;
  return {{math::ScatterAxisAdd(inputs[A::kX][0], inputs[A::kIndex][0], inputs[A::kAddValue][0],
                                attrs.axis)}};
}

}  // namespace proa::phi
