#include "proa/phi/runtime/arena.h"

#include <algorithm>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/runtime/tensor_cache.h"

namespace proa::phi {
namespace {

TEST(ArenaPlanner, JoinsNeighbouringGapsAndTakesTheSmallestThatFits) {
  ArenaPlanner arena;
  for (size_t i = 0; i < 6; ++i) EXPECT_EQ(arena.Take(64), i * 64);
  arena.Release(0, 64);
  arena.Release(64, 64);
  arena.Release(192, 64);
  EXPECT_EQ(arena.Take(1), 192);
  EXPECT_EQ(arena.Take(128), 0);
  EXPECT_EQ(arena.size(), 384);
}

TEST(ArenaPlanner, NeverOverlapsLiveBuffers) {
  std::mt19937 bits(1);
  ArenaPlanner arena;
  std::vector<std::pair<size_t, size_t>> live;
  for (int i = 0; i < 2000; ++i) {
    if (!live.empty() && bits() % 2 == 0) {
      std::swap(live[bits() % live.size()], live.back());
      arena.Release(live.back().first, live.back().second);
      live.pop_back();
      continue;
    }
    const size_t bytes = 1 + (bits() % 1000);
    const size_t offset = arena.Take(bytes);
    ASSERT_EQ(offset % kAlignment, 0);
    ASSERT_LE(offset + bytes, arena.size());
    for (const auto& [other, size] : live)
      ASSERT_TRUE(offset + bytes <= other || other + size <= offset);
    live.emplace_back(offset, bytes);
  }
  for (const auto& [offset, bytes] : live) arena.Release(offset, bytes);
  EXPECT_EQ(arena.Take(arena.size()), 0);
}

TEST(PlanArena, KeepsBuffersApartOnlyWhileBothAreNeeded) {
  std::vector<Lifetime> chain = {{64, 0, 1}, {128, 1, 2}, {256, 2, 3}, {64, 3, 4}};
  EXPECT_EQ(PlanArena(absl::MakeSpan(chain)), 384);

  std::mt19937 bits(2);
  for (const int count : {200, 1500}) {
    std::vector<Lifetime> buffers;
    buffers.reserve(count);
    for (int i = 0; i < count; ++i)
      buffers.push_back({bits() % 1000, i / 2, i / 2 + static_cast<int>(bits() % 9)});
    std::ranges::shuffle(buffers, bits);
    const size_t size = PlanArena(absl::MakeSpan(buffers));
    EXPECT_LT(size, 30'000);
    for (const Lifetime& a : buffers) {
      ASSERT_EQ(a.offset % kAlignment, 0);
      ASSERT_LE(a.offset + a.bytes, size);
      for (const Lifetime* b = buffers.data(); b != &a; ++b) {
        if (b->last < a.first || a.last < b->first || a.bytes == 0 || b->bytes == 0) continue;
        ASSERT_TRUE(a.offset + a.bytes <= b->offset || b->offset + b->bytes <= a.offset);
      }
    }
  }
}

TEST(TensorCache, LeavesRoomForATensorThatKeepsGrowing) {
  const HostAllocator& host = *HostAllocator::Default();
  TensorCache cache(1 << 20);
  std::set<int64_t> sizes;
  for (size_t kib = 200; kib < 300; ++kib) {
    cache.Free(cache.Allocate(kib << 10), kib << 10);
    sizes.insert(host.live_bytes());
  }
  EXPECT_EQ(sizes.size(), 7);  // The first five fit exactly.
}

TEST(TensorCache, HoldsOneBlockForATensorThatChangesSize) {
  const HostAllocator& host = *HostAllocator::Default();
  const int64_t before = host.live_bytes();
  TensorCache cache(1 << 20);
  for (const size_t kib : {100, 300, 200, 64}) cache.Free(cache.Allocate(kib << 10), kib << 10);
  EXPECT_EQ(host.live_bytes() - before, 300 << 10);
  cache.Free(cache.Allocate(2 << 20), 2 << 20);
  EXPECT_LE(host.live_bytes() - before, 1 << 20);
  cache.Free(cache.Allocate(1 << 19), 1 << 19);
  cache.Trim();
  EXPECT_EQ(host.live_bytes(), before);
}

}  // namespace
}  // namespace proa::phi
