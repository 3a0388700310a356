#include "proa/phi/core/tensor_meta.h"

#include <algorithm>

#include "proa/phi/core/status.h"

namespace proa::phi {

std::string_view Name(Layout layout) {
  if (layout == Layout::kAny) return "any";
  return layout == Layout::kNhwc ? "NHWC" : "NCHW";
}

absl::StatusOr<int64_t> CheckedBytes(DType dtype, absl::Span<const int64_t> shape) {
  if (dtype == DType::kUndefined) return Invalid("a tensor needs a dtype");
  if (shape.size() > kMaxRank) {
    return Invalid("rank ", shape.size(), " is past the limit of ", kMaxRank);
  }
  auto bytes = static_cast<int64_t>(SizeOf(dtype));
  bool empty = false;
  for (const int64_t dim : shape) {
    if (dim < 0) return Invalid("shape ", ToString(shape), " has a negative dim");
    empty |= dim == 0;
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(dim, 1), &bytes) ||
        bytes > kMaxTensorBytes) {
      return Invalid("shape ", ToString(shape), " is past the limit of 2^46 bytes for a tensor");
    }
  }
  return empty ? 0 : bytes;
}

bool Compatible(const TensorMeta& a, const TensorMeta& b) {
  if (a.dtype != b.dtype) return false;
  if (!a.ranked || !b.ranked) return true;
  return std::ranges::equal(a.dims, b.dims, [](Dim x, Dim y) { return !Differ(x, y); });
}

}  // namespace proa::phi
