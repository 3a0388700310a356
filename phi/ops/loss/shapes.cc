#include <optional>
#include <string_view>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

// The shape and dtype that all the inputs must have.
absl::StatusOr<TensorMeta> CommonMeta(const ShapeContext& context) {
  TensorMeta out = context.input(0);
  for (int i = 1; i < std::ssize(context.def().inputs); ++i) {
    if (!context.has(i)) continue;
    PROA_RETURN_IF_ERROR(CheckSameDType(context, i, 0));
    PROA_ASSIGN_OR_RETURN(out, UnifyShapes(out, context.input(i), context.def().inputs[i].name));
  }
  return out;
}

absl::Status AddCommon(ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const TensorMeta out, CommonMeta(context));
  for (size_t i = 0; i < context.def().outputs.size(); ++i) context.AddOutput(out);
  return absl::OkStatus();
}

// Checks the label against the input that scores each class, and gives the loss's meta.
template <typename Attrs>
absl::StatusOr<TensorMeta> LossMeta(const Attrs& attrs, int scores, const ShapeContext& context) {
  const TensorMeta& label = context.input(Attrs::kLabel);
  TensorMeta loss = context.input(scores);
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis, ResolveAxis(attrs.axis, loss));
  if (attrs.soft_label) {
    PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kLabel, scores));
    PROA_RETURN_IF_ERROR(UnifyShapes(loss, label, "label").status());
  } else if (!IsInteger(label.dtype)) {
    return Invalid("label must hold integers unless soft_label is set, but is ", label.dtype);
  }
  if (axis) loss.dims[*axis] = 1;
  return attrs.soft_label ? loss : UnifyShapes(loss, label, "label");
}

// Inputs 1 to 3 are a matrix of labels and two vectors of lengths, which may tell more of `batch`.
absl::Status CheckSequences(const ShapeContext& context, Dim& batch) {
  for (const int input : {1, 2, 3}) {
    const TensorMeta& meta = context.input(input);
    const std::string_view name = context.def().inputs[input].name;
    if (!IsInteger(meta.dtype)) {
      return Invalid("input '", name, "' must hold integers, but is ", meta.dtype);
    }
    Dims dims = {batch};
    if (input == 1) dims.push_back(Dim::Unknown());
    PROA_ASSIGN_OR_RETURN(const TensorMeta both, UnifyShapes({meta.dtype, dims}, meta, name));
    batch = both.dims[0];
  }
  return absl::OkStatus();
}

absl::Status CheckBlank(int blank, Dim classes) {
  if (blank >= 0 && (!classes.is_number() || blank < classes.number())) return absl::OkStatus();
  return Invalid("blank ", blank, " is out of range for ", classes, " classes");
}

}  // namespace

absl::Status CrossEntropyWithSoftmaxShape(const CrossEntropyWithSoftmaxAttrs& attrs,
                                          ShapeContext& context) {
  constexpr int kInput = CrossEntropyWithSoftmaxAttrs::kInput;
  PROA_ASSIGN_OR_RETURN(TensorMeta loss, LossMeta(attrs, kInput, context));
  context.AddOutput(context.input(kInput));
  context.AddOutput(std::move(loss));
  return absl::OkStatus();
}

absl::Status HuberLossShape(const HuberLossAttrs& attrs, ShapeContext& context) {
  if (attrs.delta >= 0) return AddCommon(context);
  return Invalid("delta must not be negative, but is ", attrs.delta);
}

absl::Status BceLossShape(const BceLossAttrs& attrs, ShapeContext& context) {
  return AddCommon(context);
}

absl::Status SigmoidCrossEntropyWithLogitsShape(const SigmoidCrossEntropyWithLogitsAttrs& attrs,
                                                ShapeContext& context) {
  return AddCommon(context);
}

absl::Status WarpctcShape(const WarpctcAttrs& attrs, ShapeContext& context) {
  using Attrs = WarpctcAttrs;
  if (!context.has(Attrs::kLogitsLength) || !context.has(Attrs::kLabelsLength)) {
    return Unsupported("needs logits_length and labels_length, since tensors have no LoD");
  }
  const TensorMeta& given = context.input(Attrs::kLogits);
  PROA_ASSIGN_OR_RETURN(TensorMeta logits,
                        UnifyShapes({given.dtype, Dims(3, Dim::Unknown())}, given, "logits"));
  PROA_RETURN_IF_ERROR(CheckSequences(context, logits.dims[1]));
  PROA_RETURN_IF_ERROR(CheckBlank(attrs.blank, logits.dims[2]));
  context.AddOutput({logits.dtype, {logits.dims[1], 1}});
  context.AddOutput(logits);
  return absl::OkStatus();
}

absl::Status WarprnntShape(const WarprnntAttrs& attrs, ShapeContext& context) {
  using Attrs = WarprnntAttrs;
  const TensorMeta& given = context.input(Attrs::kInput);
  PROA_ASSIGN_OR_RETURN(TensorMeta input,
                        UnifyShapes({given.dtype, Dims(4, Dim::Unknown())}, given, "input"));
  PROA_RETURN_IF_ERROR(CheckSequences(context, input.dims[0]));
  PROA_RETURN_IF_ERROR(CheckBlank(attrs.blank, input.dims[3]));
  context.AddOutput({input.dtype, {input.dims[0]}});
  context.AddOutput(input);
  return absl::OkStatus();
}

absl::Status CrossEntropyWithSoftmaxGradShape(const CrossEntropyWithSoftmaxGradAttrs& attrs,
                                              ShapeContext& context) {
  using Attrs = CrossEntropyWithSoftmaxGradAttrs;
  PROA_ASSIGN_OR_RETURN(const TensorMeta loss, LossMeta(attrs, Attrs::kSoftmax, context));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kLossGrad, Attrs::kSoftmax));
  PROA_RETURN_IF_ERROR(UnifyShapes(loss, context.input(Attrs::kLossGrad), "loss_grad").status());
  context.AddOutput(context.input(Attrs::kSoftmax));
  return absl::OkStatus();
}

}  // namespace proa::phi
