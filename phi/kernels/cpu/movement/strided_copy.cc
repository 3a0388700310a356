#include "proa/phi/kernels/cpu/movement/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/movement/strided_copy.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Loads, stores and shuffles keep every bit, so any four-byte element can pass as a float.
HWY_INLINE void Transpose4x4(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const hn::Full128<float> d;
  const auto a = hn::LoadU(d, from);
  const auto b = hn::LoadU(d, from + from_stride);
  const auto c = hn::LoadU(d, from + 2 * from_stride);
  const auto e = hn::LoadU(d, from + 3 * from_stride);
  const auto ac_low = hn::InterleaveLower(d, a, c);
  const auto be_low = hn::InterleaveLower(d, b, e);
  const auto ac_high = hn::InterleaveUpper(d, a, c);
  const auto be_high = hn::InterleaveUpper(d, b, e);
  hn::StoreU(hn::InterleaveLower(d, ac_low, be_low), d, to);
  hn::StoreU(hn::InterleaveUpper(d, ac_low, be_low), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, ac_high, be_high), d, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, ac_high, be_high), d, to + 3 * to_stride);
}

// Three planes into pixels. Returns how many it has done.
HWY_INLINE int64_t Interleave(const float* from, int64_t stride, int64_t count, float* to) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreInterleaved3(hn::LoadU(kFloats, from + i), hn::LoadU(kFloats, from + stride + i),
                          hn::LoadU(kFloats, from + 2 * stride + i), kFloats, to + 3 * i);
  }
  return i;
}

// The reverse.
HWY_INLINE int64_t Deinterleave(const float* from, int64_t count, float* to, int64_t stride) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Floats a;
    Floats b;
    Floats c;
    hn::LoadInterleaved3(kFloats, from + 3 * i, a, b, c);
    hn::StoreU(a, kFloats, to + i);
    hn::StoreU(b, kFloats, to + stride + i);
    hn::StoreU(c, kFloats, to + 2 * stride + i);
  }
  return i;
}

// to[row][column] = from[column][row], with strides in floats.
void TransposeFloats(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                     int64_t rows, int64_t columns) {
  int64_t done_rows = rows;
  int64_t done_columns = columns;
  if (columns == 3 && to_stride == 3) {
    done_rows = Interleave(from, from_stride, rows, to);
  } else if (rows == 3 && from_stride == 3) {
    done_columns = Deinterleave(from, columns, to, to_stride);
  } else {
    done_rows = rows / 4 * 4;
    done_columns = columns / 4 * 4;
    for (int64_t row = 0; row < done_rows; row += 4) {
      for (int64_t column = 0; column < done_columns; column += 4) {
        Transpose4x4(from + column * from_stride + row, from_stride, to + row * to_stride + column,
                     to_stride);
      }
    }
  }
  const auto copy = [=](int64_t row, int64_t column) {
    std::memcpy(to + row * to_stride + column, from + column * from_stride + row, sizeof(float));
  };
  for (int64_t column = done_columns; column < columns; ++column) {
    for (int64_t row = 0; row < done_rows; ++row) copy(row, column);
  }
  for (int64_t row = done_rows; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) copy(row, column);
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(TransposeFloats);

constexpr int64_t kCacheLine = 64;
// A tile's two sides stay in the first-level cache. A thin matrix has longer tiles.
constexpr int64_t kTileSide = 32;
constexpr int64_t kTileCells = 2048;

// Of copying that many bytes.
constexpr int64_t WorkOf(int64_t bytes) { return 4 + bytes / 2; }

}  // namespace

Shape DenseStrides(absl::Span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

StridedCopy::StridedCopy(DType dtype, absl::Span<const int64_t> shape,
                         absl::Span<const int64_t> strides, int64_t offset)
    : element_(static_cast<int64_t>(SizeOf(dtype))), offset_(offset * element_), cell_(element_) {
  int64_t to = element_;
  for (size_t i = shape.size(); i-- > 0; to *= shape[i]) {
    const int64_t from = strides[i] * element_;
    if (shape[i] == 1) continue;
    if (batch_.empty() && from == cell_) {
      cell_ *= shape[i];
    } else if (!batch_.empty() && from == batch_.back().from * batch_.back().size) {
      batch_.back().size *= shape[i];
    } else {
      batch_.push_back({shape[i], from, to});
    }
  }
  if (batch_.empty()) return;
  columns_ = batch_.front();
  batch_.erase(batch_.begin());
  const auto* rows = std::ranges::find(batch_, cell_, &Axis::from);
  if (rows != batch_.end() && cell_ < kCacheLine) {
    rows_ = *rows;
    batch_.erase(rows);
  }
  for (const Axis& axis : batch_) matrices_ *= axis.size;
}

StridedCopy::Axis StridedCopy::Locate(int64_t matrix) const {
  Axis start;
  for (const Axis& axis : batch_) {
    start.from += matrix % axis.size * axis.from;
    start.to += matrix % axis.size * axis.to;
    matrix /= axis.size;
  }
  return start;
}

void StridedCopy::CopyInOrder(const std::byte* from, std::byte* to, Team& team) const {
  const auto copy = [&](int64_t begin, int64_t end, int64_t first_byte, int64_t bytes) {
    while (begin < end) {
      const int64_t column = begin % columns_.size;
      const int64_t count = std::min(end - begin, columns_.size - column);
      CopyRows(from + Locate(begin / columns_.size).from + column * columns_.from + first_byte,
               columns_.from, to + begin * cell_ + first_byte, cell_, count, bytes);
      begin += count;
    }
  };
  const int64_t cells = matrices_ * columns_.size;
  if (cells >= 4 * int64_t{team.size()}) {
    team.ParallelFor(cells, GrainFor(WorkOf(cell_)),
                     [&](int64_t begin, int64_t end, int) { copy(begin, end, 0, cell_); });
  } else {
    team.ParallelFor(cell_, 2 * GrainFor(cells),
                     [&](int64_t begin, int64_t end, int) { copy(0, cells, begin, end - begin); });
  }
}

void StridedCopy::CopyByTiles(const Axis& rows, const std::byte* from, std::byte* to,
                              Team& team) const {
  const auto side = [](int64_t other) {
    return std::max(kTileSide, kTileCells / other / kTileSide * kTileSide);
  };
  const int64_t width = std::min(columns_.size, side(rows.size));
  const int64_t height = std::min(rows.size, side(width));
  const int64_t across = CeilDiv(columns_.size, width);
  const int64_t tiles = across * CeilDiv(rows.size, height);
  const auto transpose = HWY_DYNAMIC_POINTER(TransposeFloats);
  const auto copy_tile = [&](int64_t tile) {
    const Axis start = Locate(tile / tiles);
    const int64_t row = tile % tiles / across * height;
    const int64_t column = tile % across * width;
    const int64_t row_count = std::min(height, rows.size - row);
    const int64_t column_count = std::min(width, columns_.size - column);
    const std::byte* source = from + start.from + row * cell_ + column * columns_.from;
    std::byte* target = to + start.to + row * rows.to + column * cell_;
    if (element_ == sizeof(float) && cell_ == element_) {
      return transpose(reinterpret_cast<const float*>(source), columns_.from / cell_,
                       reinterpret_cast<float*>(target), rows.to / cell_, row_count, column_count);
    }
    WithCopyOf(cell_, [=, cell = cell_, down = rows.to, along = columns_.from](auto copy) {
      for (int64_t i = 0; i < row_count; ++i) {
        for (int64_t j = 0; j < column_count; ++j) {
          copy(target + i * down + j * cell, source + i * cell + j * along);
        }
      }
    });
  };
  team.ParallelFor(matrices_ * tiles, GrainFor(width * height * WorkOf(cell_) / 2),
                   [&](int64_t begin, int64_t end, int) {
                     for (int64_t tile = begin; tile < end; ++tile) copy_tile(tile);
                   });
}

absl::Status StridedCopy::Run(const KernelArgs& args) const {
  const std::byte* from = static_cast<const std::byte*>(args.inputs[0].data) + offset_;
  auto* to = static_cast<std::byte*>(args.outputs[0].data);
  if (rows_) {
    CopyByTiles(*rows_, from, to, args.team);
  } else {
    CopyInOrder(from, to, args.team);
  }
  return absl::OkStatus();
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
