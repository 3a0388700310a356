#include "proa/phi/ops/support/math_arguments.h"

#include <algorithm>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/literal.h"

namespace proa::math {
namespace {

int64_t Whole(phi::Scalar literal) {
  int64_t whole = 0;
  OrThrow(WithContext(FromAttribute(literal, whole), "an integer argument"));
  return whole;
}

}  // namespace

phi::Tensor Filled(phi::Scalar value, phi::DType dtype, absl::Span<const int64_t> shape) {
  phi::Tensor tensor = OrThrow(phi::Tensor::Allocate(dtype, shape));
  VisitDType(dtype, [&]<typename T>() { std::ranges::fill(tensor.values<T>(), value.as<T>()); });
  return tensor;
}

Call& Call::operator<<(const Operand& tensor) {
  return *this << (tensor ? OperandList{tensor} : OperandList());
}

Call& Call::operator<<(const OperandList& tensors) {
  inputs_.push_back(tensors);
  return *this;
}

Call& Call::operator<<(const Number& number) {
  if (number.tensor) return *this << number.tensor;
  const phi::DType first =
      inputs_.empty() || inputs_[0].empty() ? phi::DType::kUndefined : inputs_[0][0].dtype();
  const phi::DType dtype =
      OrThrow(LiteralDType(op_.def().inputs[inputs_.size()], first, number.literal));
  return *this << emitter_.Constant(Filled(number.literal, dtype, {1}));
}

Call& Call::operator<<(const Ints& ints) {
  OperandList tensors;
  phi::Shape literals;
  const auto flush = [&] {
    tensors.push_back(
        emitter_.Constant(phi::Tensor::Of<int64_t>(literals, {std::ssize(literals)})));
    literals.clear();
  };
  for (const Number& part : ints.parts) {
    if (!part.tensor) {
      literals.push_back(Whole(part.literal));
      continue;
    }
    if (!literals.empty()) flush();
    tensors.push_back(part.tensor);
  }
  if (!literals.empty() || tensors.empty()) flush();
  return *this << tensors;
}

}  // namespace proa::math
