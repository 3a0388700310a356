#include "proa/tools/proa/work.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/recurrent_ops.h"

namespace proa::cli {
namespace {

using Inputs = phi::Operands<phi::TensorMeta>;

// The product of the dims from `first` up to `end`, which counts from the back if it is negative.
double Count(const phi::TensorMeta& meta, int first = 0, int end = phi::kMaxRank) {
  const phi::Shape shape = meta.shape().value_or(phi::Shape());
  const int rank = static_cast<int>(shape.size());
  double count = 1;
  for (int i = first; i < (end < 0 ? rank + end : std::min(end, rank)); ++i) {
    count *= static_cast<double>(shape[i]);
  }
  return count;
}

double MatmulDepth(const phi::TensorMeta& x, bool transposed) {
  const int axis = std::max(x.rank() - (transposed ? 2 : 1), 0);
  return Count(x, axis, axis + 1);
}

double BlockProducts(const phi::FusedConvBlockAttrs& block, const Inputs& in) {
  if (block.stages.empty() || !block.join.steps.empty()) return 0;
  const phi::Shape piece = in[phi::FusedConvBlockAttrs::kPieces].shape().value_or(phi::Shape(4));
  phi::Shape image = {piece[0], piece[1] * block.scales[0], piece[2] * block.scales[0], 0};
  const phi::TensorMeta* filter = in.list(phi::FusedConvBlockAttrs::kFilters).data();
  double products = 0;
  for (const phi::ConvStage& stage : block.stages) {
    const absl::StatusOr<phi::ConvSpec> spec =
        phi::ConvSpec::Parse({stage.strides, stage.paddings, stage.dilations,
                              stage.padding_algorithm, "NHWC", stage.groups});
    const std::optional<phi::Shape> weights = filter->shape();
    if (!spec.ok() || !weights) break;
    image[3] = (*weights)[1] * stage.groups;
    image = spec->Geometry(image, *weights).OutputShape();
    products += static_cast<double>(phi::Product(image)) * Count(*filter++, 1);
  }
  return products;
}

double RecurrentProducts(const Inputs& in) {
  double weights = 0;
  for (const phi::TensorMeta& meta : in.list(phi::RnnAttrs::kWeightList)) {
    if (meta.has_rank(2)) weights += Count(meta);
  }
  return Count(in[phi::RnnAttrs::kX], 0, 2) * weights;
}

double Products(const phi::Op& op, const Inputs& in, const phi::TensorMeta& out) {
  if (op.is<phi::Conv2dAttrs>() || op.is<phi::DepthwiseConv2dAttrs>() ||
      op.is<phi::FusedConv2dAttrs>()) {
    return Count(out) * Count(in[1], 1);
  }
  if (op.is<phi::Conv2dTransposeAttrs>() || op.is<phi::FusedConv2dTransposeAttrs>())
    return Count(in[0]) * Count(in[1], 1);
  if (op.is<phi::MatmulAttrs>())
    return Count(out) * MatmulDepth(in[0], op.as<phi::MatmulAttrs>().transpose_x);
  if (op.is<phi::FusedMatmulAttrs>())
    return Count(out) * MatmulDepth(in[0], op.as<phi::FusedMatmulAttrs>().transpose_x);
  if (op.is<phi::FusedConvBlockAttrs>())
    return BlockProducts(op.as<phi::FusedConvBlockAttrs>(), in);
  if (op.is<phi::FusedAttentionAttrs>()) {
    const phi::TensorMeta& key = in[phi::FusedAttentionAttrs::kKey];
    const int length = op.as<phi::FusedAttentionAttrs>().heads_first ? 2 : 1;
    return Count(out, 0, -1) * Count(key, length, length + 1) * (Count(key, 3) + Count(out, 3));
  }
  return op.is<phi::RnnAttrs>() ? RecurrentProducts(in) : 0;
}

}  // namespace

Work WorkOf(const phi::KernelCall& call) {
  Work work;
  for (const std::vector<phi::TensorMeta>* side : {&call.inputs, &call.outputs}) {
    for (const phi::TensorMeta& meta : *side) {
      work.bytes += Count(meta) * static_cast<double>(SizeOf(meta.dtype));
    }
  }
  if (!call.outputs.empty()) {
    work.flops =
        2 * Products(call.step->op, {call.step->input_arity, call.inputs.data()}, call.outputs[0]);
  }
  return work;
}

}  // namespace proa::cli
