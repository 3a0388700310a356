// A GPU, as the runtime sees it. Its memory is apart from the host's, and its work is queued.

#ifndef PROA_PHI_CORE_ACCELERATOR_H_
#define PROA_PHI_CORE_ACCELERATOR_H_

#include <cstddef>
#include <memory>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// Whether a kernel on the GPU is given this input in the host's memory.
inline bool IsReadOnHost(const OperandDef& input) {
  return input.decides_shape || input.kind == OperandKind::kIntArray ||
         input.kind == OperandKind::kScalar;
}

// Whether it has no more elements than a typical shape has dims.
inline bool IsTiny(const TensorMeta& meta) {
  return meta.numel().is_number() && meta.numel().number() <= 8;
}

// Whether a plan for a GPU leaves it on the host, as it does sizes, counters and conditions.
inline bool IsKeptOnHost(const TensorMeta& meta) {
  return (IsInteger(meta.dtype) || meta.dtype == DType::kBool) && IsTiny(meta);
}

// Work that a stream can queue again in one call, on the same addresses.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual absl::Status Replay() const = 0;
};

// Elements that lie in a block of a GPU's memory, not necessarily side by side.
struct StridedElements {
  const Storage& block;
  int64_t offset;                     // Of the first element, in bytes.
  absl::Span<const int64_t> strides;  // In elements.
};

// Runs its work in order, on one GPU. It may be called only within its Scope.
class Stream {
 public:
  // Makes a stream the one that this thread's kernels use, and keeps other threads from it.
  class Scope {
   public:
    explicit Scope(Stream* stream);  // Null does nothing.
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Stream* stream_;
    Stream* previous_;
  };

  enum class Direction : uint8_t { kUpload, kDownload, kWithin };

  virtual ~Stream() = default;

  // There must be one.
  static Stream& Current();

  Device device() const { return allocator()->device(); }
  // A block may be freed while work on it is queued, as long as only this stream uses it.
  virtual const std::shared_ptr<Allocator>& allocator() const = 0;
  // The host's memory is done with on return, so a download waits as Synchronize does.
  virtual absl::Status Copy(void* to, const void* from, size_t bytes, Direction direction) = 0;
  // Within this GPU, for any dtype and rank. The two must not overlap.
  virtual absl::Status CopyStrided(DType dtype, absl::Span<const int64_t> shape,
                                   const StridedElements& to, const StridedElements& from) = 0;
  // Waits for the queued work, and reports what went wrong in it, such as a bad index.
  virtual absl::Status Synchronize() = 0;
  // Keeps, and does not run, what `queue` queues. That must not allocate, wait, or use the host.
  virtual absl::StatusOr<std::unique_ptr<Recording>> Record(
      absl::FunctionRef<absl::Status()> queue) = 0;

  // A copy, on the host or on this GPU, of a tensor on either. A copy on the host is allocated from
  // `host`, if that is given.
  absl::StatusOr<Tensor> CopyTo(DeviceKind kind, const Tensor& tensor,
                                std::shared_ptr<Allocator> host = nullptr);

 private:
  std::recursive_mutex mutex_;
};

// Thread-safe.
class Accelerator {
 public:
  virtual ~Accelerator() = default;
  virtual absl::StatusOr<std::shared_ptr<Stream>> NewStream() const = 0;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_ACCELERATOR_H_
