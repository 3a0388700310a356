#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/conv_ops.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/random_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> ScaleByOne(ir::ScaleOp scale, ir::Rewriter& rewriter) {
  return ir::ConstantScalar(scale.scale()) == 1 && scale.attrs().bias.as<double>() == 0 &&
         rewriter.Replace(scale.operation(), {scale.x()});
}

absl::StatusOr<bool> CastToSameDType(ir::CastOp cast, ir::Rewriter& rewriter) {
  return cast.x().meta().dtype == cast.attrs().dtype &&
         rewriter.Replace(cast.operation(), {cast.x()});
}

absl::StatusOr<bool> DropoutAtInference(ir::DropoutOp dropout, ir::Rewriter& rewriter) {
  const std::optional<double> p = ir::ConstantScalar(dropout.p());
  if (!dropout.attrs().is_test || dropout.mask().used() || !p || !(*p >= 0 && *p <= 1))
    return false;
  if (dropout.attrs().mode == "upscale_in_train")
    return rewriter.Replace(dropout.operation(), {dropout.x()});
  PROA_ASSIGN_OR_RETURN(const auto scale, ir::ScaleOp::Build(rewriter, dropout.x(), 1 - *p));
  return rewriter.Replace(dropout.operation(), {scale.out()});
}

absl::StatusOr<bool> DepthwiseIsConv2d(ir::DepthwiseConv2dOp depthwise, ir::Rewriter& rewriter) {
  PROA_ASSIGN_OR_RETURN(phi::Op conv, depthwise->op().As(phi::Conv2dAttrs::Def()));
  return rewriter.ReplaceWith(depthwise.operation(), std::move(conv), depthwise->operands());
}

bool SwapsLastTwoAxes(ir::Value value) {
  std::optional<std::vector<int64_t>> axes = PermutationOf(value);
  if (!axes || axes->size() < 2 || !value.defining_op()->operand(0).meta().ranked) return false;
  std::swap(axes->back(), (*axes)[axes->size() - 2]);
  return std::ranges::is_sorted(*axes);
}

absl::StatusOr<bool> MatmulOfTranspose(ir::MatmulOp matmul, ir::Rewriter& rewriter) {
  std::vector<ir::Value> operands = matmul->operands();
  const auto transposed = std::ranges::find_if(operands, SwapsLastTwoAxes);
  if (transposed == operands.end()) return false;
  phi::MatmulAttrs attrs = matmul.attrs();
  bool& flag = transposed == operands.begin() ? attrs.transpose_x : attrs.transpose_y;
  flag = !flag;
  *transposed = transposed->defining_op()->operand(0);
  return rewriter.ReplaceWith(matmul.operation(), attrs, operands);
}

}  // namespace

std::vector<ir::Pattern> MathPatterns() {
  return {ScaleByOne, CastToSameDType, DropoutAtInference, DepthwiseIsConv2d, MatmulOfTranspose};
}

}  // namespace proa::passes
