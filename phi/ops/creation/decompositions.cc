#include <cstdlib>
#include <vector>

#include "proa/phi/ops/creation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::RequireRank;
using composite::Size;
using math::Like;
using math::Where;

// A tensor of one element, as a float64 of rank 0.
Operand AsDouble(const OperandList& input) {
  return math::Cast(math::Reshape(input[0], {}), {.dtype = DType::kFloat64});
}

}  // namespace

OperandLists DecomposeFullLike(const FullLikeAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand x = math::First(inputs[FullLikeAttrs::kX]);
  const DType dtype = attrs.dtype == DType::kUndefined ? x.dtype() : attrs.dtype;
  return {{math::FullWithTensor(x.emitter(), math::First(inputs[FullLikeAttrs::kValue]),
                                math::Shape64(x), {.dtype = dtype})}};
}

OperandLists DecomposeEmpty(const EmptyAttrs& attrs, Inputs inputs) {
  const OperandList& shape = inputs[EmptyAttrs::kShape];
  return {{math::FullWithTensor(math::First(shape).emitter(), 0, shape, {.dtype = attrs.dtype})}};
}

OperandLists DecomposeLinspace(const LinspaceAttrs& attrs, Inputs inputs) {
  const Operand start = AsDouble(inputs[LinspaceAttrs::kStart]);
  const Operand stop = AsDouble(inputs[LinspaceAttrs::kStop]);
  const Size count(math::Number{math::Joined(start.emitter(), inputs[LinspaceAttrs::kNumber])});
  const Operand steps = composite::Iota(start.emitter(), count, DType::kFloat64);
  const Operand gaps = math::Maximum(AsDouble(inputs[LinspaceAttrs::kNumber]) - 1, Like(start, 1));
  const Operand values =
      Where(math::Equal(steps, gaps), stop, start + ((stop - start) * steps / gaps));
  return {{math::Cast(values, {.dtype = attrs.dtype})}};
}

OperandLists DecomposeLogspace(const LogspaceAttrs& attrs, Inputs inputs) {
  using A = LogspaceAttrs;
  const Operand base = AsDouble(inputs[A::kBase]);
  const Operand exponents =
      math::Linspace(base.emitter(), inputs[A::kStart][0], inputs[A::kStop][0], inputs[A::kNum][0],
                     {.dtype = DType::kFloat64});
  return {{math::Cast(math::ElementwisePow(base, exponents), {.dtype = attrs.dtype})}};
}

OperandLists DecomposeMeshgrid(const MeshgridAttrs& attrs, Inputs inputs) {
  math::Ints shape;
  for (const Operand& x : inputs[0]) {
    RequireRank(x, "inputs", 0, 1);
    shape.parts.push_back(composite::SizeFrom(x, 0));
  }
  OperandList grids;
  for (const Operand& x : inputs[0]) {
    Shape own(shape.parts.size(), 1);
    own[grids.size()] = -1;
    grids.push_back(math::Expand(math::Reshape(x, own), shape));
  }
  return {grids};
}

OperandLists DecomposeIsEmpty(const IsEmptyAttrs& attrs, Inputs inputs) {
  return {{math::LogicalNot(math::Numel(inputs[0][0]))}};
}

}  // namespace proa::phi
