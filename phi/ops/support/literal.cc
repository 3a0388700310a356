#include "proa/phi/ops/support/literal.h"

#include <utility>
#include <variant>

#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<DType> LiteralDType(const OperandDef& input, DType first, Scalar literal) {
  if (IsInteger(input.literal_dtype)) {
    int64_t whole = 0;
    PROA_RETURN_IF_ERROR(WithContext(FromAttribute(literal, whole), input.name));
    return std::in_range<int32_t>(whole) ? input.literal_dtype : DType::kInt64;
  }
  // float32 suits a factor or a bound unless the tensor that it acts on has more precision.
  if (IsInteger(first) && std::holds_alternative<int64_t>(literal.value())) return DType::kInt64;
  const bool precise = first == DType::kFloat64 || first == DType::kComplex128 || IsInteger(first);
  return precise ? DType::kFloat64 : input.literal_dtype;
}

}  // namespace proa::phi
