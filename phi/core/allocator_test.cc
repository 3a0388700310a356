#include "proa/phi/core/allocator.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace proa::phi {
namespace {

constexpr size_t kMiB = 1 << 20;

// Host memory that runs out at a limit.
class LimitedAllocator final : public Allocator {
 public:
  explicit LimitedAllocator(size_t limit) : limit_(limit) {}

  Device device() const override { return Device::kCpu; }
  void* Allocate(size_t bytes) override {
    return host_.live_bytes() + bytes > limit_ ? nullptr : host_.Allocate(bytes);
  }
  void Free(void* data, size_t bytes) override { host_.Free(data, bytes); }

 private:
  size_t limit_;
  HostAllocator host_;
};

class AllocatorTest : public ::testing::Test {
 protected:
  ~AllocatorTest() override { EXPECT_EQ(host_->live_bytes(), 0); }

  const std::shared_ptr<HostAllocator> host_ = std::make_shared<HostAllocator>();
};

TEST_F(AllocatorTest, HostMemoryIsAlignedAndCounted) {
  for (const size_t bytes : {0, 1, 65, 100000}) {
    const auto storage = Storage::Allocate(host_, bytes).value();
    EXPECT_NE(storage->data(), nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(storage->data()) % kAlignment, 0);
    EXPECT_EQ(host_->live_bytes(), bytes);
  }
}

TEST_F(AllocatorTest, ASizeThatWouldWrapWhenRoundedUpIsOutOfMemory) {
  constexpr size_t kHuge = std::numeric_limits<size_t>::max() - 1;
  EXPECT_TRUE(absl::IsResourceExhausted(Storage::Allocate(host_, kHuge).status()));
  EXPECT_EQ(CachingAllocator(host_, kMiB).Allocate(kHuge), nullptr);
}

TEST_F(AllocatorTest, BorrowedStorageKeepsItsOwnerAlive) {
  auto owner = std::make_shared<int>(7);
  auto storage = Storage::Borrow(owner.get(), sizeof(int), owner);
  EXPECT_TRUE(storage->borrowed());
  EXPECT_EQ(owner.use_count(), 2);
  storage.reset();
  EXPECT_EQ(owner.use_count(), 1);
}

TEST_F(AllocatorTest, TheCacheReusesABlockForItsSizeClassUntilTrimmed) {
  CachingAllocator cache(host_, 4 * kMiB);
  void* block = cache.Allocate(kMiB);
  cache.Free(block, kMiB);
  EXPECT_EQ(host_->live_bytes(), kMiB);
  EXPECT_EQ(cache.Allocate(kMiB - 1000), block);
  cache.Free(block, kMiB - 1000);
  cache.Trim();
  EXPECT_EQ(host_->live_bytes(), 0);
}

TEST_F(AllocatorTest, TheCacheKeepsNoMoreThanItsCapacity) {
  CachingAllocator cache(host_, 2 * kMiB);
  for (const size_t bytes : {size_t{100}, 4 * kMiB}) cache.Free(cache.Allocate(bytes), bytes);
  EXPECT_EQ(host_->live_bytes(), 0);
  const std::vector<void*> blocks = {cache.Allocate(kMiB), cache.Allocate(kMiB),
                                     cache.Allocate(kMiB)};
  for (void* block : blocks) cache.Free(block, kMiB);
  EXPECT_EQ(host_->live_bytes(), 2 * kMiB);
}

TEST_F(AllocatorTest, ChangingSizesDoNotAddUp) {
  CachingAllocator cache(host_, 1000 * kMiB);
  std::mt19937 bits(1);
  int64_t most = 0;
  for (int round = 0; round < 500; ++round) {
    const size_t bytes = bits() % (8 * kMiB);
    cache.Free(cache.Allocate(bytes), bytes);
    most = std::max(most, host_->live_bytes());
  }
  EXPECT_LE(most, 2 * 8 * kMiB);
}

TEST_F(AllocatorTest, TheCacheGivesItsBlocksBackBeforeItFails) {
  const auto cache =
      std::make_shared<CachingAllocator>(std::make_shared<LimitedAllocator>(2 * kMiB), 8 * kMiB);
  EXPECT_TRUE(Storage::Allocate(cache, kMiB).ok());
  EXPECT_TRUE(Storage::Allocate(cache, 2 * kMiB).ok());
  EXPECT_EQ(Storage::Allocate(cache, 3 * kMiB).status().message(),
            "out of memory: could not allocate 3145728 bytes on the cpu");
}

TEST_F(AllocatorTest, ThreadsNeverShareABlock) {
  const auto cache = std::make_shared<CachingAllocator>(host_, kMiB);
  std::vector<std::jthread> threads;
  for (const std::byte mark : {std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}}) {
    threads.emplace_back([&, mark] {
      for (int round = 0; round < 200; ++round) {
        const auto storage = Storage::Allocate(cache, kMiB / 16).value();
        storage->data()[0] = mark;
        std::this_thread::yield();
        ASSERT_EQ(storage->data()[0], mark);
      }
    });
  }
}

}  // namespace
}  // namespace proa::phi
