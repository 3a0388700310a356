#include "proa/frontend/eager/array.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {
namespace {

// On the GPU, it only tells apart the places in one buffer.
uintptr_t Start(const Array& array) {
  return array.buffer->is_on_gpu() ? array.offset : reinterpret_cast<uintptr_t>(array.data());
}

bool AreApart(const Array& a, const Array& b) {
  return a.buffer != b.buffer && (a.buffer->is_on_gpu() || b.buffer->is_on_gpu() ||
                                  (a.buffer->exclusive() && b.buffer->exclusive()));
}

// Returns whether it could.
bool CopyOnGpu(const Array& source, const Array& target) {
  const auto size = static_cast<int64_t>(SizeOf(source.dtype));
  if (!IsUsingGpu() || !phi::cuda::IsMovable(source.dtype) ||
      std::ssize(source.shape) > phi::cuda::kMaxAxes)
    return false;
  const phi::Stream::Scope scope(GpuStream().get());
  const std::array storages = {source.buffer->OnGpu(), target.buffer->OnGpu()};
  if (!target.buffer->is_on_gpu()) return false;
  const std::array counts = {static_cast<int64_t>(storages[0]->bytes()) / size,
                             static_cast<int64_t>(storages[1]->bytes()) / size};
  const auto strided = [&](const Array& array, int i) {
    return phi::cuda::Strided{{storages[i]->data(), {&counts[i], 1}, array.dtype},
                              array.AllStrides(),
                              array.offset / size};
  };
  OrThrow(phi::cuda::Copy(source.shape, strided(source, 0), strided(target, 1)));
  return true;
}

// The addresses from the lowest element to the end of the highest, of an array that is not empty.
std::pair<uintptr_t, uintptr_t> Extent(const Array& array) {
  const uintptr_t origin = Start(array) - array.offset;
  const auto [begin, end] = array.ByteRange();
  return {origin + begin, origin + end};
}

}  // namespace

Buffer::Buffer(size_t bytes) : bytes_(bytes) { AllocateOnHost(); }

Buffer::Buffer(std::shared_ptr<phi::Storage> storage)
    : is_on_gpu_(storage->device().is_gpu()),
      data_(is_on_gpu() ? nullptr : storage->data()),
      bytes_(storage->bytes()) {
  (is_on_gpu() ? gpu_ : storage_) = std::move(storage);
}

void Buffer::AllocateOnHost() {
  if (bytes_ > inline_.size())
    storage_ = OrThrow(phi::Storage::Allocate(TensorAllocator(), bytes_));
  data_ = storage_ == nullptr ? inline_.data() : storage_->data();
}

void Buffer::MoveToHost() {
  phi::Stream& stream = *GpuStream();
  const phi::Stream::Scope scope(&stream);
  if (!is_on_gpu()) return;
  if (data_ == nullptr) AllocateOnHost();
  OrThrow(stream.Copy(data_, gpu_->data(), bytes_, phi::Stream::Direction::kDownload));
  is_on_gpu_ = false;
  gpu_ = nullptr;
}

std::shared_ptr<phi::Storage> Buffer::OnGpu() {
  if (is_on_gpu()) return gpu_;
  phi::Stream& stream = phi::Stream::Current();
  std::shared_ptr<phi::Storage> copy = OrThrow(phi::Storage::Allocate(stream.allocator(), bytes_));
  OrThrow(stream.Copy(copy->data(), data_, bytes_, phi::Stream::Direction::kUpload));
  if (exclusive() && !is_lent_) {
    gpu_ = copy;
    is_on_gpu_ = true;
  }
  return copy;
}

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
      copy = Array::Allocate(view->dtype, view->shape, view->layout);
      CopyElements(original, copy);
    }
    *view = copy;
    if (!briefly) held.reset();
  }
  std::erase_if(preserved_, [](const auto& each) { return each.first.expired(); });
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
  return {dtype, shape, phi::Storage::Borrow(data(), bytes(), buffer), layout};
}

phi::Tensor Array::AsGpuTensor() const {
  if (offset != 0) return AsTensor();
  const phi::Stream::Scope scope(GpuStream().get());
  return {dtype, shape, buffer->OnGpu(), layout};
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

bool SameStart(const Array& a, const Array& b) { return !AreApart(a, b) && Start(a) == Start(b); }

bool Overlap(const Array& a, const Array& b) {
  if (AreApart(a, b)) return false;
  if (a.numel() == 0 || b.numel() == 0) return false;
  const auto [a_begin, a_end] = Extent(a);
  const auto [b_begin, b_end] = Extent(b);
  return a_begin < b_end && b_begin < a_end;
}

void CopyElements(const Array& source, const Array& target) {
  if (source.numel() == 0) return;
  if ((source.buffer->is_on_gpu() || target.buffer->is_on_gpu()) && CopyOnGpu(source, target))
    return;
  if (source.dense() && target.dense()) {
    std::memmove(target.data(), source.data(), source.bytes());
    return;
  }
  phi::reference::CopyStrided(source.shape, SizeOf(source.dtype), source.data(),
                              source.AllStrides(), target.data(), target.AllStrides());
}

}  // namespace proa::eager
