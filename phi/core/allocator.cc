#include "proa/phi/core/allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/core/limits.h"

namespace proa::phi {
namespace {

// malloc recycles smaller blocks well enough by itself.
constexpr size_t kSmallestKept = 32 << 10;

// No request above this can succeed, and rounding it up could wrap around to a small one.
constexpr size_t kLargest = size_t{1} << 62;

// Four classes for each power of two, so that a block wastes under a quarter.
size_t SizeClass(size_t bytes) {
  const size_t step = std::bit_floor(bytes) / 4;
  return (bytes + step - 1) / step * step;
}

// malloc would keep large blocks after they are freed, so that loading a model and changing its
// shapes would leave holes as large as its tensors. AddressSanitizer checks only what malloc gives.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kSmallestMapped = kLargest + 1;
#else
constexpr size_t kSmallestMapped = 128 << 10;
#endif

// Huge pages take fewer faults and fewer misses of the TLB.
void* Map(size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | (bytes < kHugePage ? MAP_POPULATE : 0), -1, 0);
  if (data == MAP_FAILED) return nullptr;
  if (bytes >= kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

}  // namespace

const std::shared_ptr<HostAllocator>& HostAllocator::Default() {
  static const absl::NoDestructor kDefault(std::make_shared<HostAllocator>());
  return *kDefault;
}

void* HostAllocator::Allocate(size_t bytes) {
  if (bytes > kLargest) return nullptr;
  void* data = bytes >= kSmallestMapped
                   ? Map(bytes)
                   : std::aligned_alloc(kAlignment, std::max(AlignUp(bytes), kAlignment));
  if (data != nullptr)
    live_bytes_.fetch_add(static_cast<int64_t>(bytes), std::memory_order_relaxed);
  return data;
}

void HostAllocator::Free(void* data, size_t bytes) {
  live_bytes_.fetch_sub(static_cast<int64_t>(bytes), std::memory_order_relaxed);
  if (bytes < kSmallestMapped) return std::free(data);
  munmap(data, bytes);
}

void* CachingAllocator::Allocate(size_t bytes) {
  if (bytes > kLargest) return nullptr;
  if (bytes < kSmallestKept) return source_->Allocate(bytes);
  bytes = SizeClass(bytes);
  const std::scoped_lock lock(mutex_);
  void* data = nullptr;
  if (const auto kept = kept_.find(bytes); kept != kept_.end()) {
    data = kept_.extract(kept).mapped();
    kept_bytes_ -= bytes;
  } else {
    // When sizes keep changing, blocks that nobody wants again must not add up. But a training
    // step uses more sizes than are live at once, and would fault its pages in anew each time.
    EvictDownTo(2 * std::max(peak_bytes_, live_bytes_ + bytes) - live_bytes_ - bytes);
    data = source_->Allocate(bytes);
    if (data == nullptr) {
      EvictDownTo(0);
      data = source_->Allocate(bytes);
    }
  }
  if (data != nullptr) live_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return data;
}

void CachingAllocator::Free(void* data, size_t bytes) {
  if (bytes < kSmallestKept) return source_->Free(data, bytes);
  bytes = SizeClass(bytes);
  const std::scoped_lock lock(mutex_);
  live_bytes_ -= bytes;
  if (bytes > capacity_) return source_->Free(data, bytes);
  EvictDownTo(capacity_ - bytes);
  kept_.emplace(bytes, data);
  kept_bytes_ += bytes;
}

void CachingAllocator::Trim() {
  const std::scoped_lock lock(mutex_);
  EvictDownTo(0);
  peak_bytes_ = live_bytes_;
}

void CachingAllocator::EvictDownTo(size_t bytes) {
  while (kept_bytes_ > bytes) {
    const auto largest = kept_.extract(std::prev(kept_.end()));
    kept_bytes_ -= largest.key();
    source_->Free(largest.mapped(), largest.key());
  }
}

absl::StatusOr<std::shared_ptr<Storage>> Storage::Allocate(std::shared_ptr<Allocator> allocator,
                                                           size_t bytes) {
  absl::StatusOr<std::shared_ptr<const void>> share = Limits::Take(bytes);
  if (!share.ok()) return share.status();
  const Device device = allocator->device();
  void* data = allocator->Allocate(bytes);
  if (data == nullptr) {
    return absl::ResourceExhaustedError(absl::StrCat("out of memory: could not allocate ", bytes,
                                                     " bytes on ", device.is_gpu() ? "" : "the ",
                                                     device));
  }
  return std::make_shared<Storage>(data, bytes, device, std::move(allocator), *std::move(share));
}

std::shared_ptr<Storage> Storage::Borrow(void* data, size_t bytes,
                                         std::shared_ptr<const void> owner, Device device) {
  return std::make_shared<Storage>(data, bytes, device, nullptr, std::move(owner));
}

Storage::~Storage() {
  if (!borrowed()) allocator_->Free(data_, bytes_);
}

}  // namespace proa::phi
