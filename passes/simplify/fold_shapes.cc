#include "proa/passes/simplify/fold_shapes.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> KnownElements(ir::Operation* operation, ir::Rewriter& rewriter) {
  if (operation->def().has(phi::Trait::kStructural) || HasEffect(*operation) ||
      operation->result_count() != 1 || operation->result().type().is_vector()) {
    return false;
  }
  const phi::TensorMeta& meta = operation->result().meta();
  const std::optional<phi::Shape> elements = ir::KnownInts(operation->result());
  const std::optional<phi::Shape> shape = meta.shape();
  if (!elements || !shape) return false;
  PROA_ASSIGN_OR_RETURN(const phi::Tensor tensor, phi::Tensor::Allocate(meta.dtype, *shape));
  VisitDType(meta.dtype, [&]<typename T>() {
    std::ranges::transform(*elements, tensor.data<T>(), phi::Convert<T, int64_t>);
  });
  return rewriter.ReplaceWith(operation, ir::ConstantAttrs{tensor}, {});
}

// reshape(x, [shape(x)[0], 5]) is reshape(x, [0, 5]).
absl::StatusOr<bool> ReshapeByOwnDims(ir::ReshapeOp reshape, ir::Rewriter& rewriter) {
  const phi::TensorMeta& x = reshape.x().meta();
  if (!reshape.shape() || ir::ConstantOf(reshape.shape()) != nullptr) return false;
  std::vector<int64_t> shape;
  for (const phi::TensorInfo& part : reshape.shape().type().tensors()) {
    if (!part.contents) return false;
    for (const phi::Dim dim : *part.contents) {
      const bool copied = std::ssize(shape) < x.rank() && dim == x.dims[shape.size()];
      if (!dim.is_number() && !copied) return false;
      shape.push_back(dim.is_number() ? dim.number() : 0);
    }
  }
  PROA_ASSIGN_OR_RETURN(
      const auto constant,
      ir::ConstantOp::Build(rewriter, phi::Tensor::Of<int64_t>(shape, {std::ssize(shape)})));
  return rewriter.SetOperand(reshape.operation(), phi::ReshapeAttrs::kShape, constant.out());
}

}  // namespace

Pass FoldShapes() {
  return {"fold-shapes", "Replaces shape arithmetic whose result is known.",
          [](ir::Program& program) {
            return ApplyPatterns(program, {KnownElements, ReshapeByOwnDims});
          }};
}

}  // namespace proa::passes
