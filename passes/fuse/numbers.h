// The elements of small constants, in the precision that a chain has for its numbers.

#ifndef PROA_PASSES_FUSE_NUMBERS_H_
#define PROA_PASSES_FUSE_NUMBERS_H_

#include <algorithm>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"

namespace proa::passes {

inline std::vector<float> NumbersOf(const phi::Tensor& tensor) {
  std::vector<float> numbers(tensor.numel());
  VisitDType(tensor.dtype(), [&]<typename T>() {
    std::ranges::transform(tensor.values<T>(), numbers.begin(), phi::Convert<float, T>);
  });
  return numbers;
}

inline absl::StatusOr<phi::Tensor> TensorOf(absl::Span<const float> numbers, phi::DType dtype,
                                            const phi::Shape& shape) {
  absl::StatusOr<phi::Tensor> tensor = phi::Tensor::Allocate(dtype, shape);
  if (!tensor.ok()) return tensor;
  VisitDType(dtype, [&]<typename T>() {
    std::ranges::transform(numbers, tensor->data<T>(), phi::Convert<T, float>);
  });
  return tensor;
}

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_NUMBERS_H_
