#ifndef PROA_PHI_CORE_OPERANDS_H_
#define PROA_PHI_CORE_OPERANDS_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace proa::phi {

// How an op's inputs or outputs lie in a flat array: each is absent, one tensor, or a list of them.
class Arity {
 public:
  void Append(size_t count) { starts_.push_back(starts_.back() + static_cast<int32_t>(count)); }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  int start(int index) const { return starts_[index]; }
  int count(int index) const { return starts_[index + 1] - starts_[index]; }
  int total() const { return starts_.back(); }

 private:
  absl::InlinedVector<int32_t, 8> starts_ = {0};
};

// A view of an op's inputs or outputs, indexed as in its YAML; see the generated `Attrs::k...`.
template <typename T>
class Operands {
 public:
  Operands(const Arity& arity, const T* flat) : arity_(&arity), flat_(flat) {}

  int size() const { return arity_->size(); }
  bool has(int index) const { return arity_->count(index) > 0; }
  const T& operator[](int index) const { return flat_[arity_->start(index)]; }
  // Null if absent.
  const T* optional(int index) const { return has(index) ? &(*this)[index] : nullptr; }
  absl::Span<const T> list(int index) const {
    return {flat_ + arity_->start(index), static_cast<size_t>(arity_->count(index))};
  }

  absl::Span<const T> flat() const { return {flat_, static_cast<size_t>(arity_->total())}; }
  const Arity& arity() const { return *arity_; }

 private:
  const Arity* arity_;
  const T* flat_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_OPERANDS_H_
