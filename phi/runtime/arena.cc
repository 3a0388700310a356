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

}  // namespace proa::phi
