#include "proa/phi/kernels/reference/support/strided_loop.h"

#include <cstring>

#include "absl/log/absl_check.h"

namespace proa::phi::reference {
namespace {

template <int64_t kBytes>
void CopyRows(const StridedLoop& loop, const void* from, void* to) {
  loop.ForEachRow([&](const StridedLoop::Row row) {
    const auto* source = static_cast<const std::byte*>(from);
    auto* target = static_cast<std::byte*>(to);
    if (row.a_stride == 1 && row.b_stride == 1) {
      std::memcpy(target + (row.b(0) * kBytes), source + (row.a(0) * kBytes), row.length * kBytes);
      return;
    }
    for (int64_t i = 0; i < row.length; ++i) {
      std::memcpy(target + (row.b(i) * kBytes), source + (row.a(i) * kBytes), kBytes);
    }
  });
}

}  // namespace

Shape DenseStrides(absl::Span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

Shape BroadcastStrides(absl::Span<const int64_t> shape, size_t rank) {
  Shape strides = DenseStrides(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

StridedLoop::StridedLoop(absl::Span<const int64_t> shape, absl::Span<const int64_t> a_strides,
                         absl::Span<const int64_t> b_strides) {
  if (Product(shape) == 0) {
    axes_.push_back({0, 0, 0});
    return;
  }
  // Axes that continue each other in both tensors are joined, to make the rows long.
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    Axis axis{shape[i], a_strides[i], b_strides[i]};
    if (!axes_.empty() && axes_.back().a_stride == axis.size * axis.a_stride &&
        axes_.back().b_stride == axis.size * axis.b_stride) {
      axis.size *= axes_.back().size;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
  if (axes_.empty()) axes_.push_back({1, 0, 0});
}

void StridedLoop::ForEachRow(absl::FunctionRef<void(const Row&)> visit) const {
  const Axis& last = axes_.back();
  Row row{.length = last.size, .a_stride = last.a_stride, .b_stride = last.b_stride};
  if (row.length > 0) Walk(0, row, visit);
}

void StridedLoop::Walk(size_t depth, Row& row, absl::FunctionRef<void(const Row&)> visit) const {
  if (depth + 1 == axes_.size()) {
    visit(row);
    row.first += row.length;
    return;
  }
  const Axis& axis = axes_[depth];
  const Row start = row;
  for (int64_t i = 0; i < axis.size; ++i) {
    row.a_start = start.a_start + (i * axis.a_stride);
    row.b_start = start.b_start + (i * axis.b_stride);
    Walk(depth + 1, row, visit);
  }
}

void CopyStrided(absl::Span<const int64_t> shape, size_t element_bytes, const void* from,
                 absl::Span<const int64_t> from_strides, void* to,
                 absl::Span<const int64_t> to_strides) {
  const StridedLoop loop(shape, from_strides, to_strides);
  switch (element_bytes) {
    case 1:
      return CopyRows<1>(loop, from, to);
    case 2:
      return CopyRows<2>(loop, from, to);
    case 4:
      return CopyRows<4>(loop, from, to);
    case 8:
      return CopyRows<8>(loop, from, to);
    default:
      ABSL_CHECK(element_bytes == 16);
      return CopyRows<16>(loop, from, to);
  }
}

}  // namespace proa::phi::reference
