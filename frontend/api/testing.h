// For tests of the tensor API and of what lies under it.

#ifndef PROA_FRONTEND_API_TESTING_H_
#define PROA_FRONTEND_API_TESTING_H_

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "proa/frontend/api/tensor.h"

namespace proa::testing {

inline Tensor Floats(const std::vector<float>& values) {
  return Tensor::Of<float>(values, {std::ssize(values)});
}

// 0, 1, 2 and so on, as float32.
inline Tensor Counting(const std::vector<int64_t>& shape) {
  std::vector<float> values(phi::Product(shape));
  std::iota(values.begin(), values.end(), 0.0F);
  return Tensor::Of<float>(values, shape);
}

inline Tensor Trainable(Tensor x) {
  x.set_stop_gradient(false);
  return x;
}

inline Tensor Total(const Tensor& x) { return math::Sum(x, {}); }

// In row-major order.
inline std::vector<float> Values(const Tensor& x) { return x.values<float>(); }

// Matches a function that throws an Error with this in its message.
inline auto ThrowsWith(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

}  // namespace proa::testing

#endif  // PROA_FRONTEND_API_TESTING_H_
