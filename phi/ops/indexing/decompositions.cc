#include <algorithm>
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

// x with its last two axes moved to these places.
Operand FromLastTwo(const Operand& x, int64_t first, int64_t second) {
  const std::vector<int64_t> places = WithLastTwo(x, first, second);
  std::vector<int64_t> perm(places.size());
  for (int64_t axis = 0; axis < std::ssize(places); ++axis) perm[places[axis]] = axis;
  return math::Transpose(x, {.perm = std::move(perm)});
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
  return {{FromLastTwo(matrices, attrs.dim1, attrs.dim2)}};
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

OperandLists DecomposeFillDiagonalTensor(const FillDiagonalTensorAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[FillDiagonalTensorAttrs::kX][0];
  RequireRank(x, "x", 2, kMaxRank);
  Require(attrs.offset > -kMaxTensorBytes && attrs.offset < kMaxTensorBytes, "offset ",
          attrs.offset, " is out of range");
  const Operand matrices = math::Transpose(x, {.perm = WithLastTwo(x, attrs.dim1, attrs.dim2)});
  const Size width(matrices, -1);
  const Size across = Least(std::max<int64_t>(attrs.offset, 0), width);
  const Size down = Least(std::max<int64_t>(-attrs.offset, 0), Size(matrices, -2));
  const Size start = (down * width) + across;
  const Size step = width + 1;
  const Size end = start + (Least(Size(matrices, -2) - down, width - across) * step);
  const Operand filled = math::SetValueWithTensor(
      math::Flatten(matrices, {.start_axis = -2, .stop_axis = -1}),
      inputs[FillDiagonalTensorAttrs::kY][0], {start}, {end}, {step}, {.axes = {x.rank() - 2}});
  if (matrices.meta().numel() == 0) return {{math::Assign(x)}};
  return {{FromLastTwo(math::Reshape(filled, math::SizesOf(matrices)), attrs.dim1, attrs.dim2)}};
}

OperandLists DecomposeCrop(const CropAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[CropAttrs::kX][0];
  const Operand shape = math::Joined(x.emitter(), inputs[CropAttrs::kShape]);
  const Operand starts = math::Joined(x.emitter(), inputs[CropAttrs::kOffsets]);
  composite::RequireShape(shape, "shape", {x.rank()});
  composite::RequireShape(starts, "offsets", {x.rank()});
  // In arithmetic that shape rules follow: the factor is -1 for a size of -1, and otherwise 0.
  const Operand rest = (math::Shape64(x) - starts) + math::Like(shape, 1);
  const Operand sizes = shape - (math::Minimum(shape, math::Like(shape, 0)) * rest);
  const Operand block = math::Slice(
      x, starts, starts + sizes,
      {.axes = math::AxisRange(0, x.rank()), .infer_flags = std::vector<int64_t>(x.rank(), 1)});
  // A slice that leaves x is cut short. This refuses it, and states the sizes.
  return {{math::Reshape(block, sizes)}};
}

OperandLists DecomposeMultiplex(const MultiplexAttrs& attrs, Inputs inputs) {
  const Operand& index = inputs[MultiplexAttrs::kIndex][0];
  const OperandList& choices = inputs[MultiplexAttrs::kInputs];
  Require(choices.size() > 1, "needs two or more inputs, but has ", choices.size());
  RequireRank(choices[0], "inputs", 2, kMaxRank - 1);
  composite::RequireShape(index, "index", {Dim::Unknown(), 1});
  const Operand rows = composite::Iota(index.emitter(), Size(index, 0), index.dtype());
  return {
      {math::GatherNd(math::Stack(choices), math::Concat({index, math::Unsqueeze(rows, {1})}, 1))}};
}

OperandLists DecomposeShardIndex(const ShardIndexAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[ShardIndexAttrs::kInput][0];
  Require(IsInteger(x.dtype()), "the input must hold integers, but is ", x.dtype());
  RequireRank(x, "input", 2, kMaxRank);
  Require(!Differ(x.meta().dim(x.rank() - 1), 1), "the last dim must be 1, but the shape is ",
          x.meta().ShapeString());
  Require(attrs.index_num > 0 && attrs.shard_id >= 0 && attrs.shard_id < attrs.nshards,
          "there is no shard ", attrs.shard_id, " among ", attrs.nshards, " of ", attrs.index_num,
          " indices");
  const Operand length = math::Like(x, ((attrs.index_num - 1) / attrs.nshards) + 1);
  return {{Where(math::Equal(math::FloorDivide(x, length), math::Like(x, attrs.shard_id)),
                 math::Remainder(x, length), math::Like(x, attrs.ignore_value))}};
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
