// A GPU, as the runtime sees it. Its memory is apart from the host's, and its work is queued.

#ifndef PROA_PHI_CORE_ACCELERATOR_H_
#define PROA_PHI_CORE_ACCELERATOR_H_

#include <cstddef>
#include <memory>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// Whether a kernel on the GPU is given this input in the host's memory.
inline bool IsReadOnHost(const OperandDef& input) {
  return input.decides_shape || input.kind == OperandKind::kIntArray ||
         input.kind == OperandKind::kScalar;
}

// Whether it is no larger than a shape.
inline bool IsTiny(const TensorMeta& meta) {
  return meta.numel().is_number() && meta.numel().number() <= 8;
}

// Sizes, counters and conditions.
inline bool IsKeptOnHost(const TensorMeta& meta) {
  return (IsInteger(meta.dtype) || meta.dtype == DType::kBool) && IsTiny(meta);
}

// Work that a stream can queue again in one call, on the same addresses.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual absl::Status Replay() const = 0;
};

// Runs its work in order. It may be called only within its Scope.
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

  // A block may be freed while work on it is queued, as long as only this stream uses it.
  virtual const std::shared_ptr<Allocator>& allocator() const = 0;
  // The host's memory is done with on return, so a download waits as Synchronize does.
  virtual absl::Status Copy(void* to, const void* from, size_t bytes, Direction direction) = 0;
  // Waits for the queued work, and reports what went wrong in it, such as a bad index.
  virtual absl::Status Synchronize() = 0;
  // Keeps, and does not run, what `queue` queues. That must not allocate, wait, or use the host.
  virtual absl::StatusOr<std::unique_ptr<Recording>> Record(
      absl::FunctionRef<absl::Status()> queue) = 0;

  // A copy on `device`. `host` serves a copy on the CPU, if it is given.
  absl::StatusOr<Tensor> CopyTo(Device device, const Tensor& tensor,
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
