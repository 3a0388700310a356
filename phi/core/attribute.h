// An op's attribute in the form that importers, printers and bindings share. Rules and kernels read
// the generated structs instead.

#ifndef PROA_PHI_CORE_ATTRIBUTE_H_
#define PROA_PHI_CORE_ATTRIBUTE_H_

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/scalar.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

using Attribute = std::variant<Scalar, std::vector<Scalar>, std::string, DType, Tensor>;

// Each takes a number of any width that fits, as the widths in files vary with Paddle's version.
absl::Status FromAttribute(const Attribute& attribute, bool& field);
absl::Status FromAttribute(const Attribute& attribute, int32_t& field);
absl::Status FromAttribute(const Attribute& attribute, int64_t& field);
absl::Status FromAttribute(const Attribute& attribute, float& field);
absl::Status FromAttribute(const Attribute& attribute, double& field);
absl::Status FromAttribute(const Attribute& attribute, Scalar& field);
absl::Status FromAttribute(const Attribute& attribute, std::string& field);
absl::Status FromAttribute(const Attribute& attribute, DType& field);
absl::Status FromAttribute(const Attribute& attribute, Tensor& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<int64_t>& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<double>& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<Scalar>& field);

template <typename T>
Attribute ToAttribute(const T& field) {
  if constexpr (std::is_arithmetic_v<T>) {
    return Scalar(field);
  } else {
    return field;
  }
}

template <typename T>
Attribute ToAttribute(const std::vector<T>& field) {
  return std::vector<Scalar>(field.begin(), field.end());
}

// Equal to the bit: NaN is NaN, and 0.0 is not -0.0.
bool Identical(const Attribute& a, const Attribute& b);
// Equal for identical attributes.
size_t Hash(const Attribute& attribute);

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_ATTRIBUTE_H_
