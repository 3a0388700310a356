#include "proa/phi/runtime/tensor_cache.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace proa::phi {
namespace {

// malloc recycles smaller blocks well enough by itself.
constexpr size_t kSmallestKept = 32 << 10;
// A request does not take a kept block of more than this many times its size.
constexpr size_t kMaxExcess = 16;
// So many blocks may be outgrown in a run just because its inputs are a little larger.
constexpr int kGrowthsByChance = 4;

}  // namespace

void* TensorCache::Allocate(size_t bytes) {
  HostAllocator& host = *HostAllocator::Default();
  if (bytes < kSmallestKept) return host.Allocate(bytes);
  const std::scoped_lock lock(mutex_);
  largest_request_ = std::max(largest_request_, bytes);
  const auto fit = kept_.lower_bound(bytes);
  if (fit != kept_.end() && fit->first / kMaxExcess <= bytes) {
    const Blocks::node_type block = kept_.extract(fit);
    kept_bytes_ -= block.key();
    sizes_[block.mapped()] = block.key();
    return block.mapped();
  }
  if (fit != kept_.begin()) {
    // Tensors that keep outgrowing their blocks by a little, as a decoder's caches do, will go on.
    if (std::prev(fit)->first >= bytes - bytes / 16 && ++growths_ > kGrowthsByChance)
      bytes += bytes / 4;
    Drop(std::prev(fit));
  }
  void* data = host.Allocate(bytes);
  if (data != nullptr) sizes_[data] = bytes;
  return data;
}

void TensorCache::Free(void* data, size_t bytes) {
  if (bytes < kSmallestKept) return HostAllocator::Default()->Free(data, bytes);
  const std::scoped_lock lock(mutex_);
  const size_t size = sizes_.extract(data).mapped();
  kept_.emplace(size, data);
  kept_bytes_ += size;
  while (kept_bytes_ > capacity_) Drop(std::prev(kept_.end()));
}

void TensorCache::Trim() {
  const std::scoped_lock lock(mutex_);
  while (!kept_.empty()) Drop(kept_.begin());
}

void TensorCache::AfterRun() {
  const std::scoped_lock lock(mutex_);
  growths_ = 0;
  const auto largest = [&] { return kept_.empty() ? 0 : kept_.rbegin()->first; };
  const std::optional<size_t> bound =
      surplus_.AfterRun(largest(), std::exchange(largest_request_, 0));
  while (bound && largest() > *bound) Drop(std::prev(kept_.end()));
}

void TensorCache::Drop(Blocks::iterator block) {
  HostAllocator::Default()->Free(block->second, block->first);
  kept_bytes_ -= block->first;
  kept_.erase(block);
}

}  // namespace proa::phi
