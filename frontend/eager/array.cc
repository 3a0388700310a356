#include "proa/frontend/eager/array.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {
namespace {

using Direction = phi::Stream::Direction;

bool AreApart(const Array& a, const Array& b) {
  return a.buffer != b.buffer &&
         (a.device() != b.device() || (a.buffer->exclusive() && b.buffer->exclusive()));
}

// The addresses from the lowest element to the end of the highest, of an array that is not empty.
std::pair<uintptr_t, uintptr_t> Extent(const Array& array) {
  const auto origin = reinterpret_cast<uintptr_t>(array.buffer->data());
  const auto [begin, end] = array.ByteRange();
  return {origin + begin, origin + end};
}

void CopyOnHost(const Array& source, const Array& target) {
  if (source.dense() && target.dense()) {
    std::memmove(target.data(), source.data(), source.bytes());
    return;
  }
  phi::reference::CopyStrided(source.shape, SizeOf(source.dtype), source.data(),
                              source.AllStrides(), target.data(), target.AllStrides());
}

void CopyBytes(phi::Device gpu, void* to, const void* from, size_t bytes, Direction direction) {
  phi::Stream& stream = *StreamOf(gpu);
  const phi::Stream::Scope scope(&stream);
  OrThrow(stream.Copy(to, from, bytes, direction));
}

void CopyOnGpu(const Array& source, const Array& target) {
  if (source.dense() && target.dense()) {
    return CopyBytes(target.device(), target.data(), source.data(), source.bytes(),
                     Direction::kWithin);
  }
  phi::Stream& stream = *StreamOf(target.device());
  const phi::Stream::Scope scope(&stream);
  OrThrow(stream.CopyStrided(source.dtype, source.shape,
                             {*target.buffer->storage(), target.offset, target.AllStrides()},
                             {*source.buffer->storage(), source.offset, source.AllStrides()}));
}

// A stream transfers only dense memory, and only to and from the host.
void CopyBetweenDevices(const Array& source, const Array& target) {
  const phi::Device from = source.device();
  const phi::Device to = target.device();
  if (!source.dense()) return CopyElements(source.CopyTo(from), target);
  if (!target.dense()) return CopyElements(source.CopyTo(to), target);
  if (from.is_gpu() && to.is_gpu()) return CopyElements(source.CopyTo(phi::Device::kCpu), target);
  CopyBytes(to.is_gpu() ? to : from, target.data(), source.data(), source.bytes(),
            to.is_gpu() ? Direction::kUpload : Direction::kDownload);
}

}  // namespace

Buffer::Buffer(size_t bytes, phi::Device device) : device_(device), bytes_(bytes) {
  if (device.is_gpu()) {
    phi::Stream& stream = *StreamOf(device);
    const phi::Stream::Scope scope(&stream);
    storage_ = OrThrow(phi::Storage::Allocate(stream.allocator(), bytes));
  } else if (bytes > inline_.size()) {
    storage_ = OrThrow(phi::Storage::Allocate(TensorAllocator(), bytes));
  }
  data_ = storage_ == nullptr ? inline_.data() : storage_->data();
}

Buffer::Buffer(std::shared_ptr<phi::Storage> storage)
    : storage_(std::move(storage)),
      device_(storage_->device()),
      data_(storage_->data()),
      bytes_(storage_->bytes()) {}

void Buffer::Preserve(std::weak_ptr<Array> view, bool briefly) {
  static std::mutex mutex;  // Threads may share a weight.
  const std::scoped_lock lock(mutex);
  if (preserved_.size() == preserved_.capacity()) {
    std::erase_if(preserved_, [](const auto& each) { return each.first.expired(); });
    preserved_.reserve(2 * preserved_.size());
  }
  preserved_.emplace_back(std::move(view), briefly);
}

void Buffer::CopyPreserved() {
  // Many calls may hold one tensor, and they share its copy.
  Array original;
  Array copy;
  for (auto& [held, briefly] : preserved_) {
    const std::shared_ptr<Array> view = held.lock();
    if (view == nullptr) continue;
    if (view->buffer.get() != this) {  // The write before this one made its copy.
      view->buffer = nullptr;
      held.reset();
      continue;
    }
    if (copy.buffer == nullptr || !SamePlaces(*view, original) || view->layout != copy.layout) {
      original = *view;
      copy = original.CopyTo(device_);
    }
    *view = copy;
    if (!briefly) held.reset();
  }
  std::erase_if(preserved_, [](const auto& each) { return each.first.expired(); });
}

Array Array::Allocate(phi::DType dtype, absl::Span<const int64_t> shape, phi::Layout layout,
                      phi::Device device) {
  return {.buffer = std::make_shared<Buffer>(OrThrow(CheckedBytes(dtype, shape)), device),
          .shape = phi::Shape(shape.begin(), shape.end()),
          .dtype = dtype,
          .layout = layout};
}

Array Array::CopyOf(const phi::TensorView& source, phi::Device device) {
  Array copy = Allocate(source.dtype, source.shape, source.layout, device);
  const size_t bytes = copy.buffer->bytes();
  if (device.is_gpu()) {
    CopyBytes(device, copy.data(), source.data, bytes, Direction::kUpload);
  } else if (bytes > 0) {
    std::memcpy(copy.data(), source.data, bytes);
  }
  return copy;
}

Array Array::Share(const phi::Tensor& tensor) {
  if (!tensor.defined()) throw Error(absl::InvalidArgumentError("an eager tensor needs elements"));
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
  return {dtype, shape, phi::Storage::Borrow(data(), bytes(), buffer, device()), layout};
}

Array Array::CopyTo(phi::Device target) const {
  Array copy = Allocate(dtype, shape, layout, target);
  CopyElements(*this, copy);
  return copy;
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

Array Array::Selected(int axis, int64_t index) const {
  phi::Shape new_shape = shape;
  phi::Shape new_strides = AllStrides();
  const int64_t skipped = index * new_strides[axis] * static_cast<int64_t>(SizeOf(dtype));
  Array slice{.buffer = buffer, .offset = numel() == 0 ? offset : offset + skipped, .dtype = dtype};
  new_shape.erase(new_shape.begin() + axis);
  new_strides.erase(new_strides.begin() + axis);
  slice.SetGeometry(std::move(new_shape), std::move(new_strides));
  return slice;
}

std::pair<int64_t, int64_t> Array::ByteRange() const {
  if (dense()) return {offset, offset + static_cast<int64_t>(bytes())};
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  int64_t begin = offset;
  int64_t end = offset + size;
  for (size_t i = 0; i < shape.size(); ++i) {
    const int64_t reach = (shape[i] - 1) * strides[i] * size;
    (reach < 0 ? begin : end) += reach;
  }
  return {begin, end};
}

std::optional<int> Array::RepeatingAxis() const {
  if (dense()) return std::nullopt;
  phi::Shape axes;
  for (int64_t i = 0; i < std::ssize(shape); ++i) {
    if (shape[i] > 1) axes.push_back(i);
  }
  std::ranges::sort(axes, {}, [&](int64_t axis) { return std::abs(strides[axis]); });
  // No element repeats if each axis steps past all that the finer ones reach.
  int64_t reach = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t step = std::abs(strides[axes[i]]);
    if (step <= reach) {
      return static_cast<int>(i > 0 && shape[axes[i - 1]] < shape[axes[i]] ? axes[i - 1] : axes[i]);
    }
    reach += step * (shape[axes[i]] - 1);
  }
  return std::nullopt;
}

bool SamePlaces(const Array& a, const Array& b) {
  return a.offset == b.offset && a.shape == b.shape && a.strides == b.strides && a.dtype == b.dtype;
}

bool SameStart(const Array& a, const Array& b) { return !AreApart(a, b) && a.data() == b.data(); }

bool Overlap(const Array& a, const Array& b) {
  if (AreApart(a, b)) return false;
  if (a.numel() == 0 || b.numel() == 0) return false;
  const auto [a_begin, a_end] = Extent(a);
  const auto [b_begin, b_end] = Extent(b);
  return a_begin < b_end && b_begin < a_end;
}

void CopyElements(const Array& source, const Array& target) {
  if (source.numel() == 0) return;
  if (source.device() != target.device()) return CopyBetweenDevices(source, target);
  source.device().is_gpu() ? CopyOnGpu(source, target) : CopyOnHost(source, target);
}

void FillWithZeros(const Array& target) {
  if (target.numel() == 0) return;
  if (target.dense() && !target.device().is_gpu()) {
    std::memset(target.data(), 0, target.bytes());
    return;
  }
  const Array zero = Array::Allocate(target.dtype, {});
  FillWithZeros(zero);
  Array zeros = zero.On(target.device());
  zeros.SetGeometry(target.shape, phi::Shape(target.shape.size(), 0));
  CopyElements(zeros, target);
}

}  // namespace proa::eager
