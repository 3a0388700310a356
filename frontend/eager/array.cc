#include "proa/frontend/eager/array.h"

#include <algorithm>
#include <cstring>

#include "proa/frontend/eager/context.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/emitter.h"

namespace proa::eager {
namespace {

// The addresses from the lowest element to the end of the highest, of an array that is not empty.
std::pair<uintptr_t, uintptr_t> Extent(const Array& array) {
  auto begin = reinterpret_cast<uintptr_t>(array.data());
  if (array.dense()) return {begin, begin + array.bytes()};
  const auto size = static_cast<int64_t>(SizeOf(array.dtype));
  uintptr_t end = begin + size;
  for (size_t i = 0; i < array.shape.size(); ++i) {
    const int64_t reach = (array.shape[i] - 1) * array.strides[i] * size;
    (reach < 0 ? begin : end) += reach;
  }
  return {begin, end};
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the elements start uninitialized.
Buffer::Buffer(size_t bytes) : data_(nullptr), bytes_(bytes) {
  if (bytes > inline_.size()) storage_ = OrThrow(phi::Storage::Allocate(TensorAllocator(), bytes));
  data_ = storage_ == nullptr ? inline_.data() : storage_->data();
}

Array Array::Allocate(phi::DType dtype, absl::Span<const int64_t> shape, phi::Layout layout) {
  return {.buffer = std::make_shared<Buffer>(OrThrow(CheckedBytes(dtype, shape))),
          .shape = phi::Shape(shape.begin(), shape.end()),
          .dtype = dtype,
          .layout = layout};
}

Array Array::CopyOf(const phi::TensorView& source) {
  Array copy = Allocate(source.dtype, source.shape, source.layout);
  if (copy.buffer->bytes() > 0) std::memcpy(copy.data(), source.data, copy.buffer->bytes());
  return copy;
}

Array Array::Share(const phi::Tensor& tensor) {
  if (!tensor.defined() || tensor.device() != phi::Device::kCpu) {
    throw Error(absl::InvalidArgumentError("an eager tensor needs elements in the host's memory"));
  }
  return {.buffer = std::make_shared<Buffer>(tensor.storage()),
          .shape = phi::Shape(tensor.shape().begin(), tensor.shape().end()),
          .dtype = tensor.dtype(),
          .layout = tensor.layout()};
}

phi::Shape Array::AllStrides() const {
  return dense() ? phi::reference::DenseStrides(shape) : strides;
}

void Array::SetGeometry(phi::Shape new_shape, phi::Shape new_strides) {
  shape = std::move(new_shape);
  strides = std::move(new_strides);
  bool row_major = true;
  int64_t inner = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    row_major &= shape[i] == 1 || strides[i] == inner;
    inner *= shape[i];
  }
  if (row_major || inner == 0) strides.clear();
}

phi::Tensor Array::AsTensor() const {
  return {dtype, shape, phi::Storage::Borrow(data(), bytes(), buffer), layout};
}

std::optional<Array> Array::Reshaped(absl::Span<const int64_t> new_shape) const {
  Array view{buffer, offset, phi::Shape(new_shape.begin(), new_shape.end()), {}, dtype};
  if (dense()) return view;
  // From the back, each new axis takes its size out of a run of old axes that step evenly.
  phi::Shape new_strides(new_shape.size());
  size_t old = shape.size();
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t i = new_shape.size(); i-- > 0;) {
    while (left % new_shape[i] != 0) {
      --old;
      if (shape[old] == 1) continue;
      if (left == 1) stride = strides[old];
      if (strides[old] != stride * left) return std::nullopt;
      left *= shape[old];
    }
    new_strides[i] = stride;
    stride *= new_shape[i];
    left /= new_shape[i];
  }
  view.SetGeometry(view.shape, std::move(new_strides));
  return view;
}

bool Overlap(const Array& a, const Array& b) {
  if (a.buffer != b.buffer && a.buffer->exclusive() && b.buffer->exclusive()) return false;
  if (a.numel() == 0 || b.numel() == 0) return false;
  const auto [a_begin, a_end] = Extent(a);
  const auto [b_begin, b_end] = Extent(b);
  return a_begin < b_end && b_begin < a_end;
}

void CopyElements(const Array& source, const Array& target) {
  if (source.numel() == 0) return;
  if (source.dense() && target.dense()) {
    std::memmove(target.data(), source.data(), source.bytes());
    return;
  }
  phi::reference::CopyStrided(source.shape, SizeOf(source.dtype), source.data(),
                              source.AllStrides(), target.data(), target.AllStrides());
}

}  // namespace proa::eager
