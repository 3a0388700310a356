#include <cstdint>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/array/element_type.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::phi {
namespace {

constexpr Dim kAny = Dim::Unknown();

// Checks the array, which is the first input, and the indices, and then adds the output.
absl::Status Give(const TensorMeta& out, ShapeContext& context) {
  const TensorMeta& array = context.input(0);
  if (array.dtype != kArrayDType || (array.ranked && array.rank() != 1)) {
    return Invalid("input 'array' must be a tensor array, but is ", array.dtype, " ",
                   array.ShapeString());
  }
  for (int i = 1; i < std::ssize(context.def().inputs); ++i) {
    const OperandDef& input = context.def().inputs[i];
    if (input.kind == OperandKind::kScalar && !IsInteger(context.input(i).dtype)) {
      return Invalid("input '", input.name, "' must be an integer, but is ",
                     context.input(i).dtype);
    }
  }
  context.AddOutput(out);
  return absl::OkStatus();
}

template <typename Attrs>
absl::StatusOr<TensorMeta> CheckedElementType(const Attrs& attrs) {
  if (attrs.dtype == DType::kUndefined) return Invalid("the elements' dtype must be given");
  return ElementType(attrs);
}

}  // namespace

absl::Status ArrayCreateShape(const ArrayCreateAttrs& attrs, ShapeContext& context) {
  context.AddOutput({kArrayDType, {kArrayHeaderWords}});
  return absl::OkStatus();
}

absl::Status ArrayLengthShape(const ArrayLengthAttrs& attrs, ShapeContext& context) {
  return Give({DType::kInt64, {1}}, context);
}

absl::Status ArrayIsFullShape(const ArrayIsFullAttrs& attrs, ShapeContext& context) {
  return Give({DType::kBool, ToDims({})}, context);
}

absl::Status ArrayGrowShape(const ArrayGrowAttrs& attrs, ShapeContext& context) {
  return Give({kArrayDType, {kAny}}, context);
}

absl::Status ArrayStoreShape(const ArrayStoreAttrs& attrs, ShapeContext& context) {
  return Give(context.input(0), context);
}

absl::Status ArrayEraseShape(const ArrayEraseAttrs& attrs, ShapeContext& context) {
  return Give(context.input(0), context);
}

absl::Status ArraySliceShape(const ArraySliceAttrs& attrs, ShapeContext& context) {
  return Give({kArrayDType, {kAny}}, context);
}

absl::Status ArrayFillShape(const ArrayFillAttrs& attrs, ShapeContext& context) {
  return Give(context.input(0), context);
}

absl::Status ArrayReadShape(const ArrayReadAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const TensorMeta element, CheckedElementType(attrs));
  return Give(element, context);
}

absl::Status ArrayToTensorShape(const ArrayToTensorAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, CheckedElementType(attrs));
  if (out.ranked) {
    PROA_ASSIGN_OR_RETURN(const int axis, JoinedAxis(attrs, out.rank()));
    if (attrs.use_stack) out.dims.insert(out.dims.begin() + axis, kAny);
    out.dims[axis] = kAny;
  }
  PROA_RETURN_IF_ERROR(Give(out, context));
  context.AddOutput({DType::kInt32, {kAny}});
  return absl::OkStatus();
}

absl::Status PrintShape(const PrintAttrs& attrs, ShapeContext& context) {
  const auto& phase = attrs.print_phase;
  if (phase != "FORWARD" && phase != "BACKWARD" && phase != "BOTH") {
    return Invalid("print_phase must be FORWARD, BACKWARD or BOTH, but is ", phase);
  }
  const TensorMeta& x = context.input(PrintAttrs::kX);
  if (IsComplex(x.dtype)) return Unsupported("complex numbers cannot be printed");
  context.AddOutput(x);
  return absl::OkStatus();
}

}  // namespace proa::phi
