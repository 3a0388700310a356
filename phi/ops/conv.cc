#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/window.h"

namespace proa::phi {
namespace {

absl::Status ConvShape(const absl::StatusOr<ConvSpec>& spec, const std::optional<Dims>& output_size,
                       ShapeContext& context) {
  if (!spec.ok()) return spec.status();
  PROA_ASSIGN_OR_RETURN(TensorMeta out,
                        spec->Infer(context.input(0), context.input(1), output_size));
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace

absl::Status Conv2dShape(const Conv2dAttrs& attrs, ShapeContext& context) {
  return ConvShape(ConvSpec::Of(attrs), std::nullopt, context);
}

absl::Status DepthwiseConv2dShape(const DepthwiseConv2dAttrs& attrs, ShapeContext& context) {
  return ConvShape(ConvSpec::Of(attrs), std::nullopt, context);
}

absl::Status Conv2dTransposeShape(const Conv2dTransposeAttrs& attrs, ShapeContext& context) {
  return ConvShape(ConvSpec::Of(attrs), context.ints(Conv2dTransposeAttrs::kOutputSize), context);
}

}  // namespace proa::phi
