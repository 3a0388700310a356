#include "proa/phi/runtime/surplus.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/runtime/tensor_cache.h"

namespace proa::phi {
namespace {

// One block that grows to fit each run, in MiB.
struct Block {
  void Run(size_t needed) {
    if (needed > size) ++allocations;
    size = std::max(size, needed);
    if (surplus.AfterRun(size << 20, needed << 20)) size = 0;
  }

  Surplus surplus;
  size_t size = 0;
  int allocations = 0;
};

TEST(Surplus, GoesAfterOneHugeRun) {
  Block block;
  for (const size_t needed : {2, 1000, 2, 2}) block.Run(needed);
  EXPECT_EQ(block.size, 2);
}

TEST(Surplus, IsNeitherASmallBlockNorOneOfASimilarSize) {
  Block small;
  Block large;
  for (const size_t needed : {8, 0, 1, 0}) small.Run(needed);
  for (const size_t needed : {400, 100, 150, 100}) large.Run(needed);
  EXPECT_EQ(small.size, 8);
  EXPECT_EQ(large.size, 400);
}

TEST(Surplus, StaysWhileSizesKeepChangingAndGoesOnceTheySettle) {
  std::mt19937 bits(1);
  Block block;
  for (int i = 0; i < 2000; ++i) block.Run(bits() % 8 == 0 ? 200 : 10);
  EXPECT_LT(block.allocations, 20);
  for (int i = 0; i < 200; ++i) block.Run(10);
  EXPECT_EQ(block.size, 10);
  for (const size_t needed : {200, 10, 10}) block.Run(needed);
  EXPECT_EQ(block.size, 10);
}

TEST(Surplus, LeavesATensorCache) {
  const HostAllocator& host = *HostAllocator::Default();
  const int64_t before = host.live_bytes();
  TensorCache cache(64 << 20);
  for (const size_t mib : {40, 40, 1}) {
    cache.Free(cache.Allocate(mib << 20), mib << 20);
    cache.AfterRun();
    EXPECT_EQ(host.live_bytes() - before, mib << 20);
  }
}

}  // namespace
}  // namespace proa::phi
