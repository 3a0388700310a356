// The C++ tensor API. A Tensor is an Operand, so every function of proa::math takes one, and code
// written with it runs eagerly or, under a Tracer, builds a program. Errors are thrown, as Error.
//
//   Tensor w = Tensor::Of<float>({1, 2}, {2});
//   w.set_stop_gradient(false);
//   Tensor(math::Sum(w * w + 1, {})).Backward();

#ifndef PROA_FRONTEND_API_TENSOR_H_
#define PROA_FRONTEND_API_TENSOR_H_

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "proa/frontend/api/indexing.h"
#include "proa/frontend/api/operators.h"
#include "proa/frontend/eager/backward.h"    // IWYU pragma: export
#include "proa/frontend/eager/dispatcher.h"  // IWYU pragma: export
#include "proa/frontend/eager/gpu.h"         // IWYU pragma: export
#include "proa/frontend/eager/in_place.h"    // IWYU pragma: export
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/math.h"  // IWYU pragma: export

namespace proa {

// A shared handle: copies are the same tensor.
class Tensor : public phi::Operand {
 public:
  Tensor() = default;  // Absent.
  // NOLINTNEXTLINE(google-explicit-constructor): math functions return Operands.
  Tensor(phi::Operand operand) : phi::Operand(std::move(operand)) {}

  // These are made on the current device, which eager::UseGpu sets.
  // An eager leaf with a copy of the values, whose count must fit the shape.
  template <typename T>
  static Tensor Of(absl::Span<const T> values, absl::Span<const int64_t> shape) {
    return CopyOf(values.data(), std::ssize(values), phi::kDTypeOf<T>, shape);
  }
  static Tensor Full(absl::Span<const int64_t> shape, phi::Scalar value,
                     phi::DType dtype = phi::DType::kFloat32);

  // With -1 for an unknown dim.
  std::vector<int64_t> shape() const;

  phi::Device device() const;
  // Itself if it is on `device`, and otherwise a copy there that gradients pass through.
  Tensor To(phi::Device device) const;

  // These read an eager tensor, on any device. `values` converts each element; `item` needs exactly
  // one.
  template <typename T>
  std::vector<T> values() const {
    const phi::Tensor elements = Elements(phi::kDTypeOf<T>);
    return {elements.values<T>().begin(), elements.values<T>().end()};
  }
  phi::Scalar item() const;

  Tensor At(absl::Span<const api::Index> indices) const { return api::GetItem(*this, indices); }
  Tensor operator[](const api::Index& index) const { return At({index}); }
  void Set(absl::Span<const api::Index> indices, const math::Number& value) {
    api::SetItem(*this, indices, value);
  }

  bool stop_gradient() const;
  void set_stop_gradient(bool stop) const;
  Tensor Detach() const;
  void Backward(bool retain_graph = false) const { eager::Backward({*this}, {}, retain_graph); }
  // Absent until a backward pass has reached it.
  Tensor grad() const;
  void ClearGrad() const;

 private:
  static Tensor CopyOf(const void* data, int64_t count, phi::DType dtype,
                       absl::Span<const int64_t> shape);
  phi::Tensor Elements(phi::DType dtype) const;
};

// A Tensor with a number or an Operand. Unlike those of two plain Operands, these operators
// promote.
template <typename X, typename Y>
concept TensorOperands =
    (std::same_as<X, Tensor> || std::same_as<Y, Tensor>) && std::convertible_to<X, math::Number> &&
    std::convertible_to<Y, math::Number>;

template <typename X, TensorOperands<X> Y>
Tensor operator+(const X& x, const Y& y) {
  return api::Apply(api::Operator::kAdd, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator-(const X& x, const Y& y) {
  return api::Apply(api::Operator::kSubtract, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator*(const X& x, const Y& y) {
  return api::Apply(api::Operator::kMultiply, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator/(const X& x, const Y& y) {
  return api::Apply(api::Operator::kDivide, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator%(const X& x, const Y& y) {
  return api::Apply(api::Operator::kRemainder, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator<(const X& x, const Y& y) {
  return api::Apply(api::Operator::kLess, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator<=(const X& x, const Y& y) {
  return api::Apply(api::Operator::kLessEqual, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator==(const X& x, const Y& y) {
  return api::Apply(api::Operator::kEqual, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator!=(const X& x, const Y& y) {
  return api::Apply(api::Operator::kNotEqual, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator>(const X& x, const Y& y) {
  return api::Apply(api::Operator::kGreater, x, y);
}
template <typename X, TensorOperands<X> Y>
Tensor operator>=(const X& x, const Y& y) {
  return api::Apply(api::Operator::kGreaterEqual, x, y);
}
inline Tensor operator-(const Tensor& x) { return math::Scale(x, -1); }

}  // namespace proa

#endif  // PROA_FRONTEND_API_TENSOR_H_
