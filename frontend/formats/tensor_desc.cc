#include "proa/frontend/formats/tensor_desc.h"

#include <array>
#include <utility>
#include <vector>

#include "proa/frontend/formats/wire.h"
#include "proa/phi/core/status.h"

namespace proa::formats {

using ::proa::phi::DType;

absl::StatusOr<DType> DTypeOfNumber(int64_t number) {
  static constexpr auto kNumbers = std::to_array<std::pair<int, DType>>({
      {-1, DType::kUndefined},
      {0, DType::kBool},
      {1, DType::kInt16},
      {2, DType::kInt32},
      {3, DType::kInt64},
      {4, DType::kFloat16},
      {5, DType::kFloat32},
      {6, DType::kFloat64},
      {20, DType::kUint8},
      {21, DType::kInt8},
      {22, DType::kBFloat16},
      {23, DType::kComplex64},
      {24, DType::kComplex128},
  });
  for (const auto& [known, dtype] : kNumbers) {
    if (known == number) return dtype;
  }
  return Unsupported("dtype number ", number, " is not supported");
}

absl::StatusOr<phi::TensorMeta> ParseTensorDesc(std::string_view message) {
  int64_t dtype = -1;
  std::vector<int64_t> dims;
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 1) dtype = reader.Int();
    if (reader.field() == 2) reader.AppendInts(dims);
  }
  PROA_RETURN_IF_ERROR(reader.status());
  phi::TensorMeta meta(DTypeOfNumber(dtype).value_or(DType::kUndefined), {});
  for (const int64_t dim : dims) meta.dims.push_back(dim < 0 ? phi::Dim::Unknown() : dim);
  return meta;
}

}  // namespace proa::formats
