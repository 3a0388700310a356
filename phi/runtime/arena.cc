#include "proa/phi/runtime/arena.h"

#include <algorithm>
#include <iterator>

#include "proa/phi/core/allocator.h"

namespace proa::phi {

size_t ArenaPlanner::Take(size_t bytes) {
  if (bytes == 0) return 0;
  bytes = AlignUp(bytes);
  const auto fit = by_bytes_.lower_bound({bytes, 0});
  if (fit == by_bytes_.end()) {
    size_ = std::max(size_, end_ + bytes);
    return std::exchange(end_, end_ + bytes);
  }
  const auto [room, offset] = *fit;
  RemoveGap(gaps_.find(offset));
  if (room > bytes) AddGap(offset + bytes, room - bytes);
  return offset;
}

void ArenaPlanner::Release(size_t offset, size_t bytes) {
  if (bytes == 0) return;
  size_t end = offset + AlignUp(bytes);
  if (const auto after = gaps_.find(end); after != gaps_.end()) {
    end += after->second;
    RemoveGap(after);
  }
  if (const auto after = gaps_.lower_bound(offset); after != gaps_.begin()) {
    if (const auto before = std::prev(after); before->first + before->second == offset) {
      offset = before->first;
      RemoveGap(before);
    }
  }
  if (end == end_) {
    end_ = offset;
  } else {
    AddGap(offset, end - offset);
  }
}

void ArenaPlanner::AddGap(size_t offset, size_t bytes) {
  gaps_.emplace(offset, bytes);
  by_bytes_.emplace(bytes, offset);
}

void ArenaPlanner::RemoveGap(Gaps::iterator gap) {
  by_bytes_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

namespace {

std::vector<Lifetime*> Sorted(absl::Span<Lifetime> buffers, auto order, auto key) {
  std::vector<Lifetime*> sorted;
  for (Lifetime& buffer : buffers) sorted.push_back(&buffer);
  std::ranges::stable_sort(sorted, order, key);
  return sorted;
}

size_t PlanInOrder(absl::Span<Lifetime> buffers) {
  ArenaPlanner planner;
  std::multimap<int, const Lifetime*> live;  // By the last step.
  for (Lifetime* next : Sorted(buffers, std::less(), &Lifetime::first)) {
    Lifetime& buffer = *next;
    for (; !live.empty() && live.begin()->first < buffer.first; live.erase(live.begin())) {
      planner.Release(live.begin()->second->offset, live.begin()->second->bytes);
    }
    buffer.offset = planner.Take(buffer.bytes);
    live.emplace(buffer.last, &buffer);
  }
  return planner.size();
}

// The largest go first, each as low as it can. That leaves almost no gaps, but is quadratic.
size_t PlanBySize(absl::Span<Lifetime> buffers) {
  std::vector<const Lifetime*> placed;  // By offset.
  size_t size = 0;
  for (Lifetime* buffer : Sorted(buffers, std::greater(), &Lifetime::bytes)) {
    buffer->offset = 0;
    if (buffer->bytes == 0) continue;
    for (const Lifetime* other : placed) {
      if (other->last < buffer->first || other->first > buffer->last) continue;
      if (buffer->offset + buffer->bytes <= other->offset) break;
      buffer->offset = std::max(buffer->offset, other->offset + AlignUp(other->bytes));
    }
    placed.insert(std::ranges::upper_bound(placed, buffer->offset, {}, &Lifetime::offset), buffer);
    size = std::max(size, buffer->offset + AlignUp(buffer->bytes));
  }
  return size;
}

}  // namespace

size_t PlanArena(absl::Span<Lifetime> buffers) {
  constexpr size_t kMostBySize = 1024;
  return buffers.size() <= kMostBySize ? PlanBySize(buffers) : PlanInOrder(buffers);
}

}  // namespace proa::phi
