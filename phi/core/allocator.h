// Memory for tensors. Everything here is thread-safe.

#ifndef PROA_PHI_CORE_ALLOCATOR_H_
#define PROA_PHI_CORE_ALLOCATOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "proa/phi/core/device.h"

namespace proa::phi {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

constexpr size_t AlignUp(size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

class Allocator {
 public:
  virtual ~Allocator() = default;

  virtual Device device() const = 0;
  // Aligned to kAlignment, or null when out of memory. Never null for 0 bytes otherwise.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* data, size_t bytes) = 0;
};

// The system's memory, counted.
class HostAllocator final : public Allocator {
 public:
  static const std::shared_ptr<HostAllocator>& Default();

  Device device() const override { return Device::kCpu; }
  void* Allocate(size_t bytes) override;
  void Free(void* data, size_t bytes) override;

  int64_t live_bytes() const { return live_bytes_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> live_bytes_ = 0;
};

// Keeps freed blocks, up to `capacity` bytes, for the next request of their size class. The system
// gives large blocks back at once, and faulting their pages in again can cost more than the op.
class CachingAllocator final : public Allocator {
 public:
  CachingAllocator(std::shared_ptr<Allocator> source, size_t capacity)
      : source_(std::move(source)), capacity_(capacity) {}
  ~CachingAllocator() override { Trim(); }

  Device device() const override { return source_->device(); }
  void* Allocate(size_t bytes) override;
  void Free(void* data, size_t bytes) override;

  // Gives every kept block back.
  void Trim();

 private:
  void EvictDownTo(size_t bytes);

  const std::shared_ptr<Allocator> source_;
  const size_t capacity_;
  std::mutex mutex_;
  std::multimap<size_t, void*> kept_;
  size_t kept_bytes_ = 0;
  size_t live_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

// One block of memory, which stays on one device and keeps its allocator alive.
class Storage {
 public:
  static absl::StatusOr<std::shared_ptr<Storage>> Allocate(std::shared_ptr<Allocator> allocator,
                                                           size_t bytes);
  // Someone else's memory, which stays valid for as long as `owner` is held.
  static std::shared_ptr<Storage> Borrow(void* data, size_t bytes,
                                         std::shared_ptr<const void> owner,
                                         Device device = Device::kCpu);

  Storage(void* data, size_t bytes, Device device, std::shared_ptr<Allocator> allocator,
          std::shared_ptr<const void> owner)
      : data_(data),
        bytes_(bytes),
        device_(device),
        allocator_(std::move(allocator)),
        owner_(std::move(owner)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // On a GPU, only its Stream may read or write there.
  std::byte* data() const { return static_cast<std::byte*>(data_); }
  size_t bytes() const { return bytes_; }
  Device device() const { return device_; }
  bool borrowed() const { return allocator_ == nullptr; }

 private:
  void* data_;
  size_t bytes_;
  Device device_;
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<const void> owner_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_ALLOCATOR_H_
