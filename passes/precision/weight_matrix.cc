#include "proa/passes/precision/weight_matrix.h"

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "proa/ir/rewrite/match.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::passes {

std::optional<WeightMatrix> WeightMatrix::Of(const Linear& linear) {
  const phi::Tensor* weights = ir::ConstantOf(linear.weights());
  const phi::TensorMeta& x = linear.operands[0].meta();
  if (weights == nullptr || weights->dtype() != phi::DType::kFloat32 || weights->numel() == 0 ||
      !x.ranked) {
    return std::nullopt;
  }
  WeightMatrix matrix{*weights};
  if (linear.op.is<phi::FusedMatmulAttrs>()) {
    if (weights->rank() != 2) return std::nullopt;
    matrix.out_axis = linear.op.as<phi::FusedMatmulAttrs>().transpose_y ? 0 : 1;
    matrix.input_axis = x.rank() - (TransposesInput(linear) ? 2 : 1);
  } else {
    const auto read = [&](const auto& attrs) {
      matrix.input_axis = attrs.data_format == "NHWC" ? 3 : 1;
      matrix.groups = attrs.groups;
    };
    matrix.out_axis = linear.op.is<phi::FusedConv2dAttrs>() ? 0 : 1;
    matrix.out_axis == 0 ? read(linear.op.as<phi::FusedConv2dAttrs>())
                         : read(linear.op.as<phi::FusedConv2dTransposeAttrs>());
    if (matrix.out_axis == 1 && matrix.groups > 1) return std::nullopt;
    matrix.taps = weights->dim(2) * weights->dim(3);
  }
  matrix.outs = weights->dim(matrix.out_axis);
  matrix.ins = weights->dim(1 - matrix.out_axis) * matrix.groups;
  return matrix;
}

bool HasIntegerKernel(Linear linear, const WeightMatrix& matrix, const Target& target) {
  phi::TensorMeta x = linear.operands[0].meta();
  x.dtype = phi::DType::kUint8;
  const auto* channels = x.dims.begin() + matrix.input_axis;
  x.dims.erase(channels);
  x.dims.push_back(matrix.ins);
  if (TransposesInput(linear)) StopTransposingInput(linear);
  linear.epilogue = {{}, {ir::Value()}};
  absl::StatusOr<phi::Op> op =
      linear.op.With("zero_points", phi::ToAttribute(std::vector<int64_t>(matrix.ins)));
  if (op.ok()) op = op->With("filter_scales", phi::ToAttribute(std::vector<double>(matrix.outs)));
  if (op.ok() && !op->is<phi::FusedMatmulAttrs>())
    op = op->With("data_format", std::string("NHWC"));
  const absl::StatusOr<phi::Tensor> levels =
      phi::Tensor::Allocate(phi::DType::kInt8, matrix.tensor.shape());
  if (!op.ok() || !levels.ok()) return false;
  linear.op = *std::move(op);
  return linear.IsTunedFor(target, x, *levels);
}

bool TransposesInput(const Linear& linear) {
  return linear.op.is<phi::FusedMatmulAttrs>() &&
         linear.op.as<phi::FusedMatmulAttrs>().transpose_x && linear.operands[0].meta().rank() > 1;
}

void StopTransposingInput(Linear& linear) {
  phi::FusedMatmulAttrs attrs = linear.op.as<phi::FusedMatmulAttrs>();
  attrs.transpose_x = false;
  linear.op = std::move(attrs);
}

phi::TensorMeta Transposed(phi::TensorMeta meta) {
  std::swap(meta.dims[meta.rank() - 2], meta.dims[meta.rank() - 1]);
  return meta;
}

absl::StatusOr<ir::Value> Transposed(ir::Value x, ir::Builder& builder) {
  std::vector<int64_t> order(x.meta().rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  return builder.Apply(phi::TransposeAttrs{.perm = std::move(order)}, {x});
}

}  // namespace proa::passes
