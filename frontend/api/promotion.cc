#include "proa/frontend/api/promotion.h"

#include <algorithm>
#include <cstdint>
#include <variant>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_math.h"

namespace proa::api {
namespace {

using phi::DType;

enum class Kind : uint8_t { kBool, kInteger, kFloat, kComplex };

Kind KindOf(DType dtype) {
  if (IsComplex(dtype)) return Kind::kComplex;
  if (IsFloat(dtype)) return Kind::kFloat;
  return IsInteger(dtype) ? Kind::kInteger : Kind::kBool;
}

DType WithNumber(DType tensor, phi::Scalar number) {
  DType own = DType::kBool;
  if (std::holds_alternative<int64_t>(number.value())) own = DType::kInt64;
  if (std::holds_alternative<double>(number.value())) own = DType::kFloat32;
  return KindOf(own) > KindOf(tensor) ? own : tensor;
}

}  // namespace

DType PromoteTypes(DType a, DType b) {
  const DType low = std::min(a, b);
  const DType high = std::max(a, b);
  if (low == DType::kUint8 && high == DType::kInt8) return DType::kInt16;
  if (low == DType::kFloat16 && high == DType::kBFloat16) return DType::kFloat32;
  if (low == DType::kFloat64 && high == DType::kComplex64) return DType::kComplex128;
  return high;
}

DType ResultType(std::string_view op, const math::Number& x, const math::Number& y) {
  if (!x.tensor) return WithNumber(y.tensor.dtype(), x.literal);
  if (!y.tensor) return WithNumber(x.tensor.dtype(), y.literal);
  if (const DType dtype = x.tensor.dtype(); dtype == y.tensor.dtype()) return dtype;

  const phi::TensorMeta a = x.tensor.meta();
  const phi::TensorMeta b = y.tensor.meta();
  if (a.has_rank(0) != b.has_rank(0) && KindOf(a.dtype) == KindOf(b.dtype)) {
    return a.has_rank(0) ? b.dtype : a.dtype;
  }
  const DType result = PromoteTypes(a.dtype, b.dtype);
  if (a.has_rank(0) || b.has_rank(0) || IsComplex(result) ||
      (IsFloat(a.dtype) && IsFloat(b.dtype))) {
    return result;
  }
  throw PromotionError(
      Invalid(op, ": type promotion is only among floats and to complex, but x is ", a.dtype,
              a.ShapeString(), " and y is ", b.dtype, b.ShapeString(), "; cast one of them"));
}

phi::Operand ToOperand(const math::Number& x, DType dtype, phi::Emitter& emitter) {
  if (!x.tensor) return emitter.Constant(math::Filled(x.literal, dtype));
  return x.tensor.dtype() == dtype ? x.tensor : math::Cast(x.tensor, {.dtype = dtype});
}

std::pair<phi::Operand, phi::Operand> Promote(std::string_view op, const math::Number& x,
                                              const math::Number& y) {
  const DType dtype = ResultType(op, x, y);
  phi::Emitter& emitter = (x.tensor ? x : y).tensor.emitter();
  return {ToOperand(x, dtype, emitter), ToOperand(y, dtype, emitter)};
}

}  // namespace proa::api
