#include "proa/phi/kernels/cuda/pool.h"

#include <algorithm>
#include <bit>

namespace proa::phi::cuda {
namespace {

// Rounds up to one of eight sizes for each power of two.
size_t SizeClass(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 512);
  return std::max((bytes + step - 1) / step * step, step);
}

}  // namespace

void* Pool::Allocate(size_t bytes) {
  constexpr size_t kSlack = size_t{256} << 20;
  bytes = SizeClass(bytes);
  const std::scoped_lock lock(mutex_);
  void* data = nullptr;
  if (const auto kept = kept_.lower_bound({bytes, nullptr});
      kept != kept_.end() && kept->first == bytes) {
    data = kept_.extract(kept).value().second;
  } else {
    // When sizes keep changing, blocks that nobody wants again must not add up.
    if (held_bytes_ > 2 * peak_bytes_ + kSlack) Trim();
    if (data = source_->Allocate(bytes); data == nullptr) {
      Trim();
      data = source_->Allocate(bytes);
    }
    if (data == nullptr) return nullptr;
    held_bytes_ += bytes;
  }
  live_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  most_live_bytes_ = std::max(most_live_bytes_, live_bytes_);
  most_held_bytes_ = std::max(most_held_bytes_, held_bytes_);
  return data;
}

void Pool::Free(void* data, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  live_bytes_ -= kept_.emplace(SizeClass(bytes), data).first->first;
}

Usage Pool::usage() {
  const std::scoped_lock lock(mutex_);
  return {live_bytes_, held_bytes_, most_live_bytes_, most_held_bytes_};
}

void Pool::ResetMost(bool allocated, bool reserved) {
  const std::scoped_lock lock(mutex_);
  if (allocated) most_live_bytes_ = live_bytes_;
  if (reserved) most_held_bytes_ = held_bytes_;
}

void Pool::Release() {
  const std::scoped_lock lock(mutex_);
  Trim();
}

void Pool::Trim() {
  for (const auto& [bytes, data] : kept_) source_->Free(data, bytes);
  kept_.clear();
  held_bytes_ = live_bytes_;
}

}  // namespace proa::phi::cuda
