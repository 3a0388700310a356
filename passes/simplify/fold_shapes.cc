#include "proa/passes/simplify/fold_shapes.h"

#include <algorithm>
#include <optional>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/reshape.h"
#include "proa/phi/ops/support/shape_values.h"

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

// `n + 1` is saved as a scale by the float 1. Rules follow only integers, so it becomes one.
absl::StatusOr<bool> ScaleOfShapeValue(ir::ScaleOp scale, ir::Rewriter& rewriter) {
  const std::optional<double> factor = ir::ConstantScalar(scale.scale());
  if (!scale.x().type().tensors()[0].contents || !factor || IsInteger(scale.scale().meta().dtype)) {
    return false;
  }
  const auto whole = phi::Convert<int32_t>(*factor);
  if (whole != *factor) return false;
  PROA_ASSIGN_OR_RETURN(const auto constant,
                        ir::ConstantOp::Build(rewriter, phi::Tensor::Of<int32_t>({whole}, {1})));
  return rewriter.SetOperand(scale.operation(), phi::ScaleAttrs::kScale, constant.out());
}

// With x of [b, l, 8], reshape(x, [b, 5]) is reshape(x, [0, 5]), and reshape(x, [b * l, 8]) is
// reshape(x, [-1, 8]).
absl::StatusOr<bool> ReshapeByOwnDims(ir::ReshapeOp reshape, ir::Rewriter& rewriter) {
  const phi::TensorMeta& x = reshape.x().meta();
  if (!reshape.shape() || ir::ConstantOf(reshape.shape()) != nullptr) return false;
  const std::optional<phi::Dims> sizes = phi::JoinContents(reshape.shape().type().tensors());
  if (!sizes) return false;
  phi::Shape shape;
  std::optional<size_t> rest;
  for (const phi::Dim size : *sizes) {
    const bool copied = std::ssize(shape) < x.rank() && size == x.dims[shape.size()];
    if (!size.is_number() && !copied) rest = shape.size();
    shape.push_back(size.is_number() ? size.number() : (copied ? 0 : -1));
  }
  // A 0 that was there may be a size, if x is empty. The new ones would then be taken for sizes
  // too.
  if (std::ranges::count(*sizes, phi::Dim(0)) > 0) {
    const absl::StatusOr<phi::Dims> dims = ReshapeDims(x, phi::ToDims(shape));
    const auto is_kept = [](phi::Dim size, phi::Dim dim) {
      return size.is_number() || size == dim;
    };
    if (!dims.ok() || !std::ranges::equal(*sizes, *dims, is_kept)) return false;
  }
  if (rest) {
    const absl::StatusOr<phi::Dims> dims = ReshapeDims(x, phi::ToDims(shape));
    if (!dims.ok() || *dims != reshape.out().meta().dims || (*dims)[*rest] != (*sizes)[*rest])
      return false;
    // An empty x of [0, 3] takes [0, 2, 3 / 2], but not [0, 2, -1], which leaves a remainder.
    if (phi::Product(*dims) != x.numel()) return false;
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
            return ApplyPatterns(program, {KnownElements, ScaleOfShapeValue, ReshapeByOwnDims});
          }};
}

}  // namespace proa::passes
