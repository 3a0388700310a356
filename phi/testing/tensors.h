// Tensors for tests: literals, seeded random ones, and matchers.

#ifndef PROA_PHI_TESTING_TENSORS_H_
#define PROA_PHI_TESTING_TENSORS_H_

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// Of rank 1 unless a shape is given; Shape{} makes a 0-D tensor.
Tensor F32(const std::vector<float>& values, const std::optional<Shape>& shape = {});
Tensor F64(const std::vector<double>& values, const std::optional<Shape>& shape = {});
Tensor I32(const std::vector<int32_t>& values, const std::optional<Shape>& shape = {});
Tensor I64(const std::vector<int64_t>& values, const std::optional<Shape>& shape = {});
Tensor Bool(const std::vector<int>& values, const std::optional<Shape>& shape = {});

// 0, 1, 2... in row-major order.
Tensor Iota(const Shape& shape, DType dtype = DType::kFloat32);
// Uniform in [low, high), and the same for the same arguments.
Tensor Random(const Shape& shape, uint32_t seed, double low = -1, double high = 1,
              DType dtype = DType::kFloat32);

// The same dtype and shape, and each element within tolerance * (1 + |wanted|). NaN and infinity
// must be in the same places, and integers equal.
::testing::Matcher<const Tensor&> TensorNear(const Tensor& wanted, double tolerance = 1e-5);
inline ::testing::Matcher<const Tensor&> TensorEq(const Tensor& wanted) {
  return TensorNear(wanted, 0);
}

void PrintTo(const Tensor& tensor, std::ostream* out);

// The message of a failure, or "no error": EXPECT_THAT(ErrorOf(...), HasSubstr("...")).
inline std::string ErrorOf(const absl::Status& status) {
  return status.ok() ? "no error" : std::string(status.message());
}
template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return ErrorOf(result.status());
}

// Fails the test at once, by throwing, on an error.
void Ok(const absl::Status& status);
template <typename T>
T Ok(absl::StatusOr<T> result) {
  Ok(result.status());
  return *std::move(result);
}

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_TENSORS_H_
