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

}  // namespace

OperandLists DecomposeFullLike(const FullLikeAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand x = math::First(inputs[FullLikeAttrs::kX]);
  const DType dtype = attrs.dtype == DType::kUndefined ? x.dtype() : attrs.dtype;
  return {{math::FullWithTensor(x.emitter(), math::First(inputs[FullLikeAttrs::kValue]),
                                math::Shape64(x), {.dtype = dtype})}};
}

OperandLists DecomposeLinspace(const LinspaceAttrs& attrs, Inputs inputs) {
  const auto number = [&](int input) {
    return math::Cast(math::Reshape(inputs[input][0], {}), {.dtype = DType::kFloat64});
  };
  const Operand start = number(LinspaceAttrs::kStart);
  const Operand stop = number(LinspaceAttrs::kStop);
  const Size count(math::Number{math::Joined(start.emitter(), inputs[LinspaceAttrs::kNumber])});
  const Operand steps = composite::Iota(start.emitter(), count, DType::kFloat64);
  const Operand gaps = math::Maximum(number(LinspaceAttrs::kNumber) - 1, Like(start, 1));
  const Operand values =
      Where(math::Equal(steps, gaps), stop, start + ((stop - start) * steps / gaps));
  return {{math::Cast(values, {.dtype = attrs.dtype})}};
}

OperandLists DecomposeMeshgrid(const MeshgridAttrs& attrs, Inputs inputs) {
  math::Ints shape;
  for (const Operand& x : inputs[0]) {
    RequireRank(x, "inputs", 0, 1);
    shape.parts.push_back(composite::SizeFrom(x, 0));
  }
  OperandList grids;
  for (const Operand& x : inputs[0]) {
    math::Ints own(std::vector<math::Number>(shape.parts.size(), 1));
    own.parts[grids.size()] = shape.parts[grids.size()];
    grids.push_back(math::Expand(math::Reshape(x, own), shape));
  }
  return {grids};
}

}  // namespace proa::phi
