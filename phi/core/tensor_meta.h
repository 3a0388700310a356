// What is known of a tensor without its data.

#ifndef PROA_PHI_CORE_TENSOR_META_H_
#define PROA_PHI_CORE_TENSOR_META_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"

namespace proa::phi {

// What the axes of a rank-4 tensor mean. Data is always row-major over the dims as they stand, and
// kNchw is the tag of every tensor that nothing has made channels-last. The numbers are Paddle's.
enum class Layout : uint8_t { kAny = 0, kNhwc = 1, kNchw = 2 };

std::string_view Name(Layout layout);

inline constexpr int kMaxRank = 32;
// Far beyond any memory, and small enough that sums of sizes and offsets cannot overflow.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 46;

// The bytes of such a tensor, or an error for a negative dim or a size past the limits above. An
// empty tensor's other dims are held to the same limit, so any product of valid dims fits int64.
absl::StatusOr<int64_t> CheckedBytes(DType dtype, absl::Span<const int64_t> shape);

struct TensorMeta {
  TensorMeta() = default;
  TensorMeta(DType dtype, Dims dims, Layout layout = Layout::kNchw)
      : dtype(dtype), layout(layout), ranked(true), dims(std::move(dims)) {}
  static TensorMeta Unranked(DType dtype) {
    TensorMeta meta;
    meta.dtype = dtype;
    return meta;
  }

  int rank() const { return static_cast<int>(dims.size()); }  // Only if `ranked`.
  bool has_rank(int rank) const { return ranked && this->rank() == rank; }
  // Dim `axis` >= 0; unknown if the rank is.
  Dim dim(int64_t axis) const { return ranked ? dims[axis] : Dim::Unknown(); }
  Dim numel() const { return ranked ? Product(dims) : Dim::Unknown(); }
  std::optional<Shape> shape() const { return ranked ? ToNumbers(dims) : std::nullopt; }

  // Such as "[2,?,5]", or "[*]" if unranked.
  std::string ShapeString() const { return ranked ? ToString(dims) : "[*]"; }

  friend bool operator==(const TensorMeta&, const TensorMeta&) = default;

  DType dtype = DType::kUndefined;
  Layout layout = Layout::kNchw;
  bool ranked = false;
  Dims dims;
};

// Whether both surely have one shape.
inline bool SameShape(const TensorMeta& a, const TensorMeta& b) {
  return a.ranked && b.ranked && a.dims == b.dims;
}

// Whether one tensor could fit both.
bool Compatible(const TensorMeta& a, const TensorMeta& b);

// The most elements of an operand that decides a shape, such as the sections of a split. Larger
// tensors are not followed element by element.
inline constexpr int64_t kMaxIntArray = 4096;

// What shape rules know of a value: its meta and, for a small integer tensor, perhaps its elements.
struct TensorInfo {
  TensorMeta meta;
  std::optional<Dims> contents;

  friend bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_TENSOR_META_H_
