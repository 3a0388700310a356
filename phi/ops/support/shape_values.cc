#include "proa/phi/ops/support/shape_values.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace proa::phi {
namespace {

bool Fits(int64_t number, DType dtype) {
  if (dtype == DType::kUint8) return std::in_range<uint8_t>(number);
  if (dtype == DType::kInt8) return std::in_range<int8_t>(number);
  if (dtype == DType::kInt16) return std::in_range<int16_t>(number);
  if (dtype == DType::kInt32) return std::in_range<int32_t>(number);
  return dtype == DType::kInt64;
}

}  // namespace

bool IsFollowed(const TensorMeta& meta) {
  const Dim count = meta.numel();
  return IsInteger(meta.dtype) && count.is_number() && count.number() >= 0 &&
         count.number() <= kMaxIntArray;
}

Dim CastElement(Dim element, DType from, DType to) {
  const bool fits = element.is_number() ? Fits(element.number(), to)
                                        : from == to || to == DType::kInt32 || to == DType::kInt64;
  return fits ? element : Dim::Unknown();
}

std::optional<Dims> JoinContents(absl::Span<const TensorInfo> tensors) {
  const auto has_contents = [](const TensorInfo& tensor) { return tensor.contents.has_value(); };
  if (std::ranges::none_of(tensors, has_contents)) return std::nullopt;
  Dims joined;
  for (const TensorInfo& tensor : tensors) {
    if (!IsFollowed(tensor.meta) || std::ssize(joined) > kMaxIntArray) return std::nullopt;
    if (tensor.contents) {
      joined.insert(joined.end(), tensor.contents->begin(), tensor.contents->end());
    } else {
      joined.insert(joined.end(), tensor.meta.numel().number(), Dim::Unknown());
    }
  }
  return joined;
}

}  // namespace proa::phi
