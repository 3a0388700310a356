#ifndef PROA_PHI_CORE_SCALAR_H_
#define PROA_PHI_CORE_SCALAR_H_

#include <cstdint>
#include <variant>

#include "proa/phi/core/dtype.h"

namespace proa::phi {

// A number whose type comes from where it is used. It keeps all 64 bits of an integer.
class Scalar {
 public:
  Scalar() = default;
  // NOLINTBEGIN(google-explicit-constructor): a literal stands for a Scalar.
  Scalar(bool value) : value_(value) {}
  Scalar(int value) : value_(int64_t{value}) {}
  Scalar(int64_t value) : value_(value) {}
  Scalar(double value) : value_(value) {}
  // NOLINTEND(google-explicit-constructor)

  template <typename T>
  T as() const {
    return std::visit([](auto value) { return Convert<T>(value); }, value_);
  }
  const std::variant<int64_t, double, bool>& value() const { return value_; }

  friend bool operator==(const Scalar&, const Scalar&) = default;

 private:
  std::variant<int64_t, double, bool> value_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_SCALAR_H_
