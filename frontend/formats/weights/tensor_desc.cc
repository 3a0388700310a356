#include "proa/frontend/formats/weights/tensor_desc.h"

#include <array>
#include <utility>
#include <vector>

#include "proa/frontend/formats/io/wire.h"
#include "proa/phi/core/status.h"

namespace proa::formats {

using ::proa::phi::DType;

namespace {

constexpr auto kNumbers = std::to_array<std::pair<int, DType>>({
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

void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

}  // namespace

std::string TensorDescOf(const phi::Tensor& tensor) {
  std::string message = "\x08";
  AppendVarint(std::ranges::find(kNumbers, tensor.dtype(), &std::pair<int, DType>::second)->first,
               message);
  for (const int64_t size : tensor.shape()) {
    message.push_back('\x10');
    AppendVarint(size, message);
  }
  return message;
}

absl::StatusOr<DType> DTypeOfNumber(int64_t number) {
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
