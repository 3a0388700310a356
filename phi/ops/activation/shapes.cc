#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/support/grad_op_shapes.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::StatusOr<Dim> SlopeCount(const PreluAttrs& attrs, const TensorMeta& x) {
  if (attrs.mode == "all") return 1;
  if (attrs.mode != "channel" && attrs.mode != "element") {
    return Invalid("mode must be all, channel or element, but is '", attrs.mode, "'");
  }
  if (!x.ranked) return Dim::Unknown();
  const int least_rank = attrs.mode == "channel" ? 2 : 1;
  if (x.rank() < least_rank) {
    return Invalid("mode ", attrs.mode, " needs rank ", least_rank, " or more, but x has shape ",
                   x.ShapeString());
  }
  if (attrs.mode == "element") return Product(absl::MakeConstSpan(x.dims).subspan(1));
  return attrs.data_format.starts_with("NC") ? x.dims[1] : x.dims.back();
}

}  // namespace

absl::Status PreluShape(const PreluAttrs& attrs, ShapeContext& context) {
  constexpr std::array<std::string_view, 7> kFormats = {"NC",  "NCL",  "NCHW", "NCDHW",
                                                        "NLC", "NHWC", "NDHWC"};
  if (std::ranges::count(kFormats, attrs.data_format) == 0) {
    return Invalid("data_format must be such as NCHW or NHWC, but is '", attrs.data_format, "'");
  }
  PROA_RETURN_IF_ERROR(CheckSameDType(context, PreluAttrs::kAlpha, PreluAttrs::kX));
  const TensorMeta& x = context.input(PreluAttrs::kX);
  const TensorMeta& alpha = context.input(PreluAttrs::kAlpha);
  PROA_ASSIGN_OR_RETURN(const Dim count, SlopeCount(attrs, x));
  if (Differ(alpha.numel(), count)) {
    return Invalid("alpha has shape ", alpha.ShapeString(), ", but mode ", attrs.mode, " needs ",
                   count, " slopes for x of shape ", x.ShapeString());
  }
  return SameAsInput(context);
}

absl::Status SoftmaxShape(const SoftmaxAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SoftmaxAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(attrs.axis, x.rank()).status());
  return SameAsInput(context);
}

absl::Status LogSoftmaxShape(const LogSoftmaxAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(LogSoftmaxAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(attrs.axis, x.rank()).status());
  return SameAsInput(context);
}

absl::Status ReluGradShape(const ReluGradAttrs& attrs, ShapeContext& context) {
  using A = ReluGradAttrs;
  return AddGradients(ReluAttrs::Def(), attrs, context, {A::kOut}, {A::kOut});
}

absl::Status GeluGradShape(const GeluGradAttrs& attrs, ShapeContext& context) {
  using A = GeluGradAttrs;
  return AddGradients(GeluAttrs::Def(), attrs, context, {A::kX}, {A::kX});
}

absl::Status SoftmaxGradShape(const SoftmaxGradAttrs& attrs, ShapeContext& context) {
  using A = SoftmaxGradAttrs;
  return AddGradients(SoftmaxAttrs::Def(), attrs, context, {A::kOut}, {A::kOut});
}

}  // namespace proa::phi
