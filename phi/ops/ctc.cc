#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/ctc_ops.h"
#include "proa/phi/ops/same_shape.h"

namespace proa::phi {

absl::Status WarpctcShape(const WarpctcAttrs& attrs, ShapeContext& context) {
  using Attrs = WarpctcAttrs;
  if (!context.has(Attrs::kLogitsLength) || !context.has(Attrs::kLabelsLength)) {
    return Unsupported("needs logits_length and labels_length, since tensors have no LoD");
  }
  const TensorMeta& given = context.input(Attrs::kLogits);
  PROA_ASSIGN_OR_RETURN(TensorMeta logits,
                        UnifyShapes({given.dtype, Dims(3, Dim::Unknown())}, given, "logits"));
  Dim& batch = logits.dims[1];
  for (const int input : {Attrs::kLabel, Attrs::kLogitsLength, Attrs::kLabelsLength}) {
    const TensorMeta& meta = context.input(input);
    const std::string_view name = context.def().inputs[input].name;
    if (!IsInteger(meta.dtype)) {
      return Invalid("input '", name, "' must hold integers, but is ", meta.dtype);
    }
    Dims dims = {batch};
    if (input == Attrs::kLabel) dims.push_back(Dim::Unknown());
    PROA_ASSIGN_OR_RETURN(const TensorMeta both, UnifyShapes({meta.dtype, dims}, meta, name));
    batch = both.dims[0];
  }
  const Dim classes = logits.dims[2];
  if (attrs.blank < 0 || (classes.is_number() && attrs.blank >= classes.number())) {
    return Invalid("blank ", attrs.blank, " is out of range for ", classes, " classes");
  }
  context.AddOutput({logits.dtype, {batch, 1}});
  context.AddOutput(logits);
  return absl::OkStatus();
}

}  // namespace proa::phi
