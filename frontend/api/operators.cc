#include "proa/frontend/api/operators.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/base/no_destructor.h"
#include "proa/frontend/api/promotion.h"
#include "proa/frontend/eager/autocast.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_math.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/support/reciprocal.h"

namespace proa::api {
namespace {

using phi::DType;

const phi::Op& OpOf(Operator op) {
  static const absl::NoDestructor<std::array<phi::Op, 14>> kOps(std::array<phi::Op, 14>{
      phi::AddAttrs{}, phi::SubtractAttrs{}, phi::MultiplyAttrs{}, phi::DivideAttrs{},
      phi::FloorDivideAttrs{}, phi::RemainderAttrs{}, phi::ElementwisePowAttrs{},
      phi::MatmulAttrs{}, phi::LessThanAttrs{}, phi::LessEqualAttrs{}, phi::EqualAttrs{},
      phi::NotEqualAttrs{}, phi::GreaterThanAttrs{}, phi::GreaterEqualAttrs{}});
  return (*kOps)[static_cast<size_t>(op)];
}

bool Holds(DType dtype, phi::Scalar number) {
  bool holds = true;
  VisitDType(dtype, [&]<typename T>() {
    if constexpr (std::is_integral_v<T>) holds = number.as<T>() == number.as<int64_t>();
  });
  return holds;
}

DType ComputeType(Operator op, const math::Number& x, const math::Number& y) {
  const DType dtype = ResultType(OpOf(op).name(), x, y);
  // Here alone, Paddle lets a 0-D tensor widen one with dims.
  if (op == Operator::kFloorDivide && x.tensor && y.tensor)
    return PromoteTypes(x.tensor.dtype(), y.tensor.dtype());
  if (IsFloat(dtype) || IsComplex(dtype)) return dtype;
  if (op == Operator::kDivide) return DType::kFloat32;
  // A number that wrapped around would compare wrongly.
  const bool widen = op >= Operator::kLess && (!x.tensor || !y.tensor) &&
                     !Holds(dtype, (x.tensor ? y : x).literal);
  return widen ? DType::kInt64 : dtype;
}

// Whether x is float16 or bfloat16, and float32 holds the reciprocal of `number`.
bool IsHalfDivisor(const phi::Operand& x, double number) {
  return SizeOf(x.dtype()) < sizeof(float) && std::abs(number) > 0x1p-126 &&
         std::abs(number) < 0x1p126;
}

// A float tensor with a number, as the one-input op that Paddle uses; absent if there is none.
phi::Operand ApplyNumber(Operator op, const phi::Operand& x, double number, bool number_first) {
  switch (op) {
    case Operator::kAdd:
      return math::Scale(x, 1.0, {.bias = number});
    case Operator::kSubtract:
      return number_first ? math::Scale(x, -1.0, {.bias = number})
                          : math::Scale(x, 1.0, {.bias = -number});
    case Operator::kMultiply:
      return math::Scale(x, number);
    case Operator::kDivide:
      // Paddle always multiplies, and so makes 21 / 7 a little more than 3.
      // A half could not hold the divisor, and its rounding hides that error.
      return !number_first && (phi::HasExactReciprocal(number) || IsHalfDivisor(x, number))
                 ? math::Scale(x, 1 / number)
                 : phi::Operand();
    case Operator::kPower:
      if (number_first) return {};
      return eager::CastingEmitter(x.emitter()).Emit(phi::PowAttrs{.y = number}, {{x}}, 1)[0][0];
    default:
      return {};
  }
}

}  // namespace

phi::Operand Apply(Operator op, const math::Number& x, const math::Number& y) {
  const math::Number& tensor = x.tensor ? x : y;
  phi::Emitter& emitter = tensor.tensor.emitter();
  const DType dtype = ComputeType(op, x, y);
  std::array<phi::OperandList, 2> inputs;
  if (x.tensor) inputs[0].push_back(ToOperand(x, dtype, emitter));
  if (y.tensor) inputs[1].push_back(ToOperand(y, dtype, emitter));
  if (!x.tensor || !y.tensor) {
    const size_t at = x.tensor ? 1 : 0;
    const math::Number& number = x.tensor ? y : x;
    if (IsFloat(dtype)) {
      phi::Operand result =
          ApplyNumber(op, inputs[1 - at][0], number.literal.as<double>(), at == 0);
      if (result) return result;
    }
    inputs[at].push_back(ToOperand(number, dtype, emitter));
  }
  return std::move(eager::CastingEmitter(emitter).Emit(OpOf(op), inputs, 1)[0][0]);
}

}  // namespace proa::api
