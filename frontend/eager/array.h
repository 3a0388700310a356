// The elements of an eager tensor: shared, versioned memory, seen through an offset and strides.

#ifndef PROA_FRONTEND_EAGER_ARRAY_H_
#define PROA_FRONTEND_EAGER_ARRAY_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/tensor.h"

namespace proa::eager {

struct Array;

struct TensorSpec {
  phi::Shape shape;
  phi::DType dtype = phi::DType::kUndefined;
  phi::Layout layout = phi::Layout::kNchw;
};

// The memory that a tensor and its views share, and a count of the writes to it. It stays on one
// device, at one address.
class Buffer {
 public:
  // Uninitialized. Throws when out of memory.
  explicit Buffer(size_t bytes, phi::Device device = phi::Device::kCpu);
  // Storage on a GPU must be ready for use on that GPU's eager stream.
  explicit Buffer(std::shared_ptr<phi::Storage> storage);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  phi::Device device() const { return device_; }
  // An address on that device, so the host must not read it if that is a GPU.
  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  // Null for a few bytes on the host.
  const std::shared_ptr<phi::Storage>& storage() const { return storage_; }
  // Whether no phi::Tensor or foreign array that it was made from can see it.
  bool exclusive() const {
    return storage_ == nullptr || (storage_.use_count() == 1 && !storage_->borrowed());
  }

  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  // Call it before each write.
  void MarkWritten() {
    if (!preserved_.empty()) CopyPreserved();
    version_.fetch_add(1, std::memory_order_relaxed);
  }
  // Copy on write: before the next write, `view` gets a copy of its elements, if it still lives.
  // If `briefly`, the write after that frees the copy, and leaves the view with no buffer.
  void Preserve(std::weak_ptr<Array> view, bool briefly = false);

 private:
  void CopyPreserved();

  std::shared_ptr<phi::Storage> storage_;
  phi::Device device_;
  std::byte* data_ = nullptr;
  size_t bytes_;
  std::atomic<uint64_t> version_ = 0;
  std::vector<std::pair<std::weak_ptr<Array>, bool>> preserved_;
  // Literals and other tiny tensors are so common that an allocation for each would show.
  alignas(16) std::array<std::byte, 64> inline_;
};

// A view of a Buffer. Copies see the same elements.
struct Array {
  // These throw if the shape is invalid or memory runs out.
  static Array Allocate(phi::DType dtype, absl::Span<const int64_t> shape,
                        phi::Layout layout = phi::Layout::kNchw,
                        phi::Device device = phi::Device::kCpu);
  // `source` is on the host.
  static Array CopyOf(const phi::TensorView& source, phi::Device device = phi::Device::kCpu);
  // On the tensor's own memory.
  static Array Share(const phi::Tensor& tensor);

  phi::Device device() const { return buffer->device(); }
  bool dense() const { return strides.empty(); }
  int64_t numel() const { return phi::Product(shape); }
  size_t bytes() const { return numel() * SizeOf(dtype); }
  std::byte* data() const { return buffer->data() + offset; }
  // `strides`, spelled out for a dense array too.
  phi::Shape AllStrides() const;
  // Sets both, and notices if that makes it dense.
  void SetGeometry(phi::Shape new_shape, phi::Shape new_strides);

  // These are for a dense array. The tensor shares its memory, and keeps it alive.
  phi::TensorView view() const { return {data(), shape, dtype, layout}; }
  phi::Tensor AsTensor() const;

  // A dense copy on any device.
  Array CopyTo(phi::Device target) const;
  // Itself if it is on `target` already, and otherwise such a copy.
  Array On(phi::Device target) const { return device() == target ? *this : CopyTo(target); }

  // The same elements under a shape of the same size, if strides can express that.
  std::optional<Array> Reshaped(absl::Span<const int64_t> new_shape) const;
  // The slice at `index`, without that axis.
  Array Selected(int axis, int64_t index) const;

  // These two need no buffer. The offsets of the lowest element and of the end of the highest:
  std::pair<int64_t, int64_t> ByteRange() const;
  // If two indices may give one element, as in overlapping windows: the shorter of two axes whose
  // strides collide.
  std::optional<int> RepeatingAxis() const;

  std::shared_ptr<Buffer> buffer;
  int64_t offset = 0;  // In bytes.
  phi::Shape shape;
  phi::Shape strides;  // In elements. Empty if it is dense and row-major.
  phi::DType dtype = phi::DType::kUndefined;
  phi::Layout layout = phi::Layout::kNchw;
};

// Whether their first elements are the same memory.
bool SameStart(const Array& a, const Array& b);
// Whether they would be the same elements, if they had one buffer.
bool SamePlaces(const Array& a, const Array& b);
// Whether their spans of memory meet.
bool Overlap(const Array& a, const Array& b);

// Neither of these marks the target as written.
// The two have one shape and dtype, do not overlap, and may be on any devices.
void CopyElements(const Array& source, const Array& target);
void FillWithZeros(const Array& target);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_ARRAY_H_
