#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv/deformable_spec.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/support/grad_op_shapes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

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

template <typename Attrs>
absl::StatusOr<TensorMeta> ColumnsMeta(const Attrs& attrs, const ShapeContext& context) {
  const TensorMeta& x = context.input(Attrs::kX);
  const TensorMeta& filter = context.input(Attrs::kFilter);
  if (attrs.paddings.size() != 2) {
    return Invalid("paddings must be 2 numbers, but is ", ToString(attrs.paddings));
  }
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, UndeformedSpec(attrs));
  PROA_ASSIGN_OR_RETURN(const TensorMeta out, spec.Infer(x, filter, std::nullopt));
  if (filter.numel() == 0 || x.dim(2) == 0 || x.dim(3) == 0) {
    return Invalid("only the batch may be empty, but x has shape ", x.ShapeString(),
                   " and the filter ", filter.ShapeString());
  }
  const Dim taps = filter.dim(2) * filter.dim(3);
  // So that a tap times a dilation cannot overflow.
  if (taps.is_number() && !std::in_range<int32_t>(taps.number())) {
    return Invalid("the filter, of shape ", filter.ShapeString(), ", has too many taps");
  }
  const Dim channels = x.dim(1);
  if (attrs.deformable_groups < 1 ||
      (channels.is_number() && channels.number() % attrs.deformable_groups != 0)) {
    return Invalid("deformable_groups = ", attrs.deformable_groups, " must divide the ", channels,
                   " channels of x");
  }
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kOffset, Attrs::kX));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kMask, Attrs::kX));
  TensorMeta field = out;
  field.dims[1] = taps * attrs.deformable_groups * 2;
  PROA_ASSIGN_OR_RETURN(field, UnifyShapes(field, context.input(Attrs::kOffset), "offset"));
  if (context.has(Attrs::kMask)) {
    field.dims[1] = taps * attrs.deformable_groups;
    PROA_ASSIGN_OR_RETURN(field, UnifyShapes(field, context.input(Attrs::kMask), "mask"));
  }
  return TensorMeta(
      x.dtype, {field.dims[0], attrs.groups, filter.dim(1) * taps, field.dims[2], field.dims[3]});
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

absl::Status DeformableIm2colShape(const DeformableIm2colAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta columns, ColumnsMeta(attrs, context));
  context.AddOutput(std::move(columns));
  return absl::OkStatus();
}

absl::Status Conv2dGradShape(const Conv2dGradAttrs& attrs, ShapeContext& context) {
  using A = Conv2dGradAttrs;
  return AddGradients(Conv2dAttrs::Def(), attrs, context, {A::kInput, A::kFilter},
                      {A::kInput, A::kFilter});
}

absl::Status Conv2dTransposeGradShape(const Conv2dTransposeGradAttrs& attrs,
                                      ShapeContext& context) {
  using A = Conv2dTransposeGradAttrs;
  return AddGradients(Conv2dTransposeAttrs::Def(), attrs, context,
                      {A::kX, A::kFilter, A::kOutputSize}, {A::kX, A::kFilter});
}

absl::Status DeformableIm2colGradShape(const DeformableIm2colGradAttrs& attrs,
                                       ShapeContext& context) {
  using Attrs = DeformableIm2colGradAttrs;
  PROA_ASSIGN_OR_RETURN(const TensorMeta columns, ColumnsMeta(attrs, context));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kColumnsGrad, Attrs::kX));
  PROA_RETURN_IF_ERROR(
      UnifyShapes(columns, context.input(Attrs::kColumnsGrad), "columns_grad").status());
  for (const int input : {Attrs::kX, Attrs::kOffset, Attrs::kMask}) {
    context.AddOutput(context.has(input) ? context.input(input) : TensorMeta(columns.dtype, {0}));
  }
  return absl::OkStatus();
}

}  // namespace proa::phi
