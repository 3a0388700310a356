#include "proa/phi/kernels/op_views/conv_op.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi {
namespace {

using ConvAttrs = TypeList<Conv2dAttrs, DepthwiseConv2dAttrs, Conv2dTransposeAttrs,
                           FusedConv2dAttrs, FusedConv2dTransposeAttrs>;

}  // namespace

absl::StatusOr<ConvOp> ConvOp::Of(const PrepareArgs& args) {
  absl::StatusOr<ConvSpec> spec;
  ForEachType(ConvAttrs{}, [&]<typename Attrs>() {
    if (args.op.is<Attrs>()) spec = ConvSpec::Of(args.op.as<Attrs>());
  });
  if (!spec.ok()) return spec.status();
  return ConvOp{*spec, Fusion::Of(args)};
}

absl::StatusOr<std::vector<ConvOp>> ConvOp::StagesOf(const PrepareArgs& block) {
  std::vector<ConvOp> stages;
  int biases = 0;
  int operands = 0;
  for (const ConvStage& stage : block.op.as<FusedConvBlockAttrs>().stages) {
    PROA_ASSIGN_OR_RETURN(const ConvSpec spec,
                          ConvSpec::Parse({stage.strides, stage.paddings, stage.dilations,
                                           stage.padding_algorithm, "NHWC", stage.groups}));
    const DType filter = block.inputs.list(FusedConvBlockAttrs::kFilters)[stages.size()].meta.dtype;
    Fusion fusion{.chain = stage.epilogue,
                  .first_bias = biases,
                  .first_operand = operands,
                  .product = filter == DType::kInt8 ? DType::kUint8 : filter,
                  .zero_points = stage.zero_points,
                  .filter_scales = stage.filter_scales};
    if (stage.has_bias) fusion.bias = FusedConvBlockAttrs::kBiases;
    if (stage.epilogue.inputs > 1) fusion.operands = FusedConvBlockAttrs::kOperands;
    stages.push_back({spec, std::move(fusion)});
    biases += stage.has_bias ? 1 : 0;
    operands += stage.epilogue.inputs - 1;
  }
  return stages;
}

void ConvOp::Register(KernelRegistry& registry, const KernelDef& kernel) {
  ForEachType(ConvAttrs{}, [&]<typename Attrs>() { registry.Add(Attrs::Def(), kernel); });
}

ConvGeometry ConvOp::Geometry(const BindArgs& args) const {
  return spec.Geometry(args.inputs[kImage].shape, args.inputs[kFilter].shape,
                       spec.transposed ? args.ints(Conv2dTransposeAttrs::kOutputSize) : Shape());
}

int64_t ConvOp::Reach() const {
  int64_t reach = 0;
  for (const AxisSpec& axis : spec.axes) {
    reach = std::max({reach, axis.stride, axis.dilation, axis.pad_begin, axis.pad_end});
  }
  return reach;
}

}  // namespace proa::phi
