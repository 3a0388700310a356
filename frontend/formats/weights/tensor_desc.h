// Tensor types as Paddle's protobuf messages give them, in .pdmodel and .pdiparams files.

#ifndef PROA_FRONTEND_FORMATS_WEIGHTS_TENSOR_DESC_H_
#define PROA_FRONTEND_FORMATS_WEIGHTS_TENSOR_DESC_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::formats {

// -1 is kUndefined.
absl::StatusOr<phi::DType> DTypeOfNumber(int64_t number);

// A negative dim is unknown. A dtype that proa lacks is kUndefined.
absl::StatusOr<phi::TensorMeta> ParseTensorDesc(std::string_view message);

std::string TensorDescOf(const phi::Tensor& tensor);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WEIGHTS_TENSOR_DESC_H_
