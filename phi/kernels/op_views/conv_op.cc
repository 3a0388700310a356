#include "proa/phi/kernels/op_views/conv_op.h"

#include <algorithm>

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
  PROA_ASSIGN_OR_RETURN(Fusion fusion, Fusion::Of(args));
  return ConvOp{*spec, std::move(fusion)};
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
