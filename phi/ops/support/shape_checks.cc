#include "proa/phi/ops/support/shape_checks.h"

namespace proa::phi {

absl::Status AddOutput(absl::StatusOr<TensorMeta> out, ShapeContext& context) {
  if (!out.ok()) return out.status();
  context.AddOutput(*std::move(out));
  return absl::OkStatus();
}

absl::StatusOr<Dims> OnePerAxis(const ShapeContext& context, int input, size_t count) {
  Dim given = 0;
  for (const TensorInfo& tensor : context.list(input)) given = given + tensor.meta.numel();
  if (Differ(given, static_cast<int64_t>(count))) {
    return Invalid("input '", context.def().inputs[input].name, "' must have ", count,
                   " elements, one for each axis, but has ", given);
  }
  return context.ints(input).value_or(UnknownDims(count));
}

absl::Status CheckAxes(absl::Span<const int64_t> axes, const TensorMeta& x) {
  for (const int64_t axis : axes) PROA_RETURN_IF_ERROR(ResolveAxis(axis, x).status());
  return absl::OkStatus();
}

absl::Status CheckIndices(DType dtype, std::string_view name) {
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return absl::OkStatus();
  return Invalid(name, " must be int32 or int64, but is ", dtype);
}

absl::StatusOr<TensorMeta> PartsOf(TensorMeta x) {
  if (!IsComplex(x.dtype)) return Invalid("the input must be complex, but is ", x.dtype);
  x.dtype = x.dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  return x;
}

absl::StatusOr<TensorMeta> Complexified(TensorMeta x) {
  if (!IsFloat(x.dtype)) return Invalid("the input must hold floats, but is ", x.dtype);
  x.dtype = x.dtype == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
  return x;
}

absl::Status AddPlain(TensorMeta out, ShapeContext& context) {
  out.layout = Layout::kNchw;
  return AddOutput(out, context);
}

}  // namespace proa::phi
