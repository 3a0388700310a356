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

// The memory that a tensor and its views share, and a count of the writes to it.
// It is either on the host or on the GPU, and moves when it is asked for on the other.
class Buffer {
 public:
  // Uninitialized. Throws when out of memory.
  explicit Buffer(size_t bytes);
  // Storage on the GPU must be from GpuStream().
  explicit Buffer(std::shared_ptr<phi::Storage> storage);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // On the host. The address never changes, but after a move to the GPU its contents are stale.
  std::byte* data() {
    if (is_on_gpu()) MoveToHost();
    return data_;
  }
  size_t bytes() const { return bytes_; }
  // Whether no phi::Tensor or foreign array that it was made from can see it.
  bool exclusive() const {
    if (is_on_gpu()) return gpu_.use_count() == 1;
    return storage_ == nullptr || (storage_.use_count() == 1 && !storage_->borrowed());
  }

  bool is_on_gpu() const { return is_on_gpu_.load(std::memory_order_acquire); }
  // Within the stream's scope. If someone else can see the host's memory, the buffer stays there
  // and this is a copy.
  std::shared_ptr<phi::Storage> OnGpu();
  // For memory that is lent out.
  void KeepOnHost() {
    data();
    is_lent_ = true;
  }

  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  // Call it before each write.
  void MarkWritten() {
    if (!preserved_.empty()) CopyPreserved();
    version_.fetch_add(1, std::memory_order_relaxed);
  }
  // Has the next write first point `view`, if it still lives, at a copy of its elements. If
  // `briefly`, the write after that takes the copy away again, and leaves the view no buffer.
  void Preserve(std::weak_ptr<Array> view, bool briefly = false);

 private:
  void AllocateOnHost();
  void MoveToHost();
  void CopyPreserved();

  std::shared_ptr<phi::Storage> storage_;
  std::shared_ptr<phi::Storage> gpu_;
  std::atomic<bool> is_on_gpu_ = false;
  bool is_lent_ = false;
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
                        phi::Layout layout = phi::Layout::kNchw);
  static Array CopyOf(const phi::TensorView& source);
  // On the tensor's own memory.
  static Array Share(const phi::Tensor& tensor);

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
  // The same, but on the GPU if it starts where its buffer does.
  phi::Tensor AsGpuTensor() const;

  // The same elements under a shape of the same size, if strides can express that.
  std::optional<Array> Reshaped(absl::Span<const int64_t> new_shape) const;
  // The slice at `index`, without that axis.
  Array Selected(int axis, int64_t index) const;

  // These two need no buffer. The offsets of the lowest element and of the end of the highest:
  std::pair<int64_t, int64_t> ByteRange() const;
  // If it may have an element twice, as overlapping windows do, a short axis that is to blame.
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

// They have one shape and dtype, and do not overlap. It does not mark the target as written.
void CopyElements(const Array& source, const Array& target);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_ARRAY_H_
