#include "proa/phi/core/tensor.h"

#include <cstring>

#include "proa/phi/core/status.h"

namespace proa::phi {

Scalar TensorView::ScalarAt(int64_t index) const {
  Scalar result;
  VisitDType(dtype, [&]<typename T>() {
    const T value = as<T>()[index];
    if constexpr (std::is_same_v<T, bool>) {
      result = value;
    } else if constexpr (std::is_integral_v<T>) {
      result = int64_t{value};
    } else {
      result = Convert<double>(value);
    }
  });
  return result;
}

TensorInfo TensorView::info() const {
  TensorInfo info{.meta = meta()};
  if (data != nullptr && IsInteger(dtype) && numel() <= kMaxIntArray) {
    Dims& contents = info.contents.emplace();
    for (int64_t i = 0; i < numel(); ++i) contents.emplace_back(ScalarAt(i).as<int64_t>());
  }
  return info;
}

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, absl::Span<const int64_t> shape,
                                        std::shared_ptr<Allocator> allocator) {
  PROA_ASSIGN_OR_RETURN(const int64_t bytes, CheckedBytes(dtype, shape));
  if (allocator == nullptr) allocator = HostAllocator::Default();
  PROA_ASSIGN_OR_RETURN(auto storage, Storage::Allocate(std::move(allocator), bytes));
  return Tensor(dtype, Shape(shape.begin(), shape.end()), std::move(storage));
}

absl::StatusOr<Tensor> Tensor::CopyOf(const TensorView& source,
                                      std::shared_ptr<Allocator> allocator) {
  PROA_ASSIGN_OR_RETURN(Tensor copy, Allocate(source.dtype, source.shape, std::move(allocator)));
  copy.layout_ = source.layout;
  if (copy.bytes() > 0) std::memcpy(copy.raw(), source.data, copy.bytes());
  return copy;
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype_ != b.dtype_ || a.layout_ != b.layout_ || a.shape_ != b.shape_) return false;
  return a.raw() == b.raw() || a.bytes() == 0 || std::memcmp(a.raw(), b.raw(), a.bytes()) == 0;
}

}  // namespace proa::phi
