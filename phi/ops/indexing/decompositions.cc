#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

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

// Square matrices of `padding` over two last axes, with x's last axis as a diagonal.
Operand OnDiagonal(const Operand& x, int offset, Scalar padding) {
  std::vector<int64_t> paddings(2 * static_cast<size_t>(x.rank()));
  paddings.back() = std::abs(int64_t{offset});
  const Operand lines = offset == 0 ? x : math::Pad(x, 0, {.paddings = std::move(paddings)});
  const Operand column = composite::Iota(x.emitter(), Size(lines, -1));
  const Operand wanted = math::Unsqueeze(column, {1}) + math::Like(column, offset);
  return Where(math::Equal(column, wanted), math::Unsqueeze(lines, {offset > 0 ? -1 : -2}),
               math::Like(x, padding));
}

// The order of axes that puts these two last.
std::vector<int64_t> WithLastTwo(const Operand& x, int64_t first, int64_t second) {
  first = math::AxisOf(x, first);
  second = math::AxisOf(x, second);
  Require(first != second, "needs two axes, but both are ", first);
  std::vector<int64_t> perm = math::AxisRange(0, x.rank());
  std::erase_if(perm, [&](int64_t axis) { return axis == first || axis == second; });
  perm.insert(perm.end(), {first, second});
  return perm;
}

}  // namespace

OperandLists DecomposeDiag(const DiagAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 0, 2);
  if (x.rank() == 2) return {{math::Diagonal(x, {.offset = attrs.offset})}};
  return {{OnDiagonal(composite::Flat(x), attrs.offset, attrs.padding_value)}};
}

OperandLists DecomposeDiagEmbed(const DiagEmbedAttrs& attrs, Inputs inputs) {
  RequireRank(inputs[0][0], "input", 1, kMaxRank - 1);
  const Operand matrices = OnDiagonal(inputs[0][0], attrs.offset, 0);
  const std::vector<int64_t> places = WithLastTwo(matrices, attrs.dim1, attrs.dim2);
  std::vector<int64_t> perm(places.size());
  for (int64_t axis = 0; axis < std::ssize(places); ++axis) perm[places[axis]] = axis;
  return {{math::Transpose(matrices, {.perm = std::move(perm)})}};
}

OperandLists DecomposeDiagonal(const DiagonalAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 2, kMaxRank);
  Operand matrices = math::Transpose(x, {.perm = WithLastTwo(x, attrs.axis1, attrs.axis2)});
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
  return {{math::ScatterAxisAdd(inputs[A::kX][0], composite::Flat(inputs[A::kIndex][0]),
                                inputs[A::kAddValue][0], attrs.axis)}};
}

}  // namespace proa::phi
