#include "proa/phi/runtime/arena.h"

#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/allocator.h"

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

}  // namespace
}  // namespace proa::phi
