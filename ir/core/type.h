#ifndef PROA_IR_CORE_TYPE_H_
#define PROA_IR_CORE_TYPE_H_

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/log/absl_check.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::ir {

// A tensor, or a vector of a fixed number of tensors.
class Type {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Type(phi::TensorInfo tensor) : tensors_{std::move(tensor)} {}
  Type(phi::TensorMeta meta) : Type(phi::TensorInfo{std::move(meta)}) {}
  // NOLINTEND(google-explicit-constructor)
  static Type Vector(absl::Span<const phi::TensorInfo> tensors) { return Type(tensors); }

  bool is_vector() const { return is_vector_; }
  // A vector's members, or the one tensor.
  absl::Span<const phi::TensorInfo> tensors() const { return tensors_; }
  absl::Span<phi::TensorInfo> mutable_tensors() { return absl::MakeSpan(tensors_); }

  const phi::TensorMeta& meta() const {
    ABSL_CHECK(!is_vector_);
    return tensors_[0].meta;
  }

 private:
  explicit Type(absl::Span<const phi::TensorInfo> tensors)
      : tensors_(tensors.begin(), tensors.end()), is_vector_(true) {}

  absl::InlinedVector<phi::TensorInfo, 1> tensors_;
  bool is_vector_ = false;
};

// Whether one value could fit both.
inline bool Compatible(const Type& a, const Type& b) {
  return a.is_vector() == b.is_vector() &&
         std::ranges::equal(a.tensors(), b.tensors(), [](const auto& x, const auto& y) {
           return Compatible(x.meta, y.meta);
         });
}

}  // namespace proa::ir

#endif  // PROA_IR_CORE_TYPE_H_
