#include "proa/phi/kernels/cpu/parallel/work_stealing.h"

#include <atomic>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace proa::phi::cpu {
namespace {

TEST(SharesTest, EveryItemIsDealtOnce) {
  std::mt19937 dice(1);
  for (int trial = 0; trial < 500; ++trial) {
    const auto count = static_cast<int64_t>(dice() % 400);
    const auto unit = static_cast<int64_t>(1 + dice() % 12);
    Team team(static_cast<int>(1 + dice() % 12));
    Shares shares(count, team.size(), unit);
    std::vector<std::atomic<int>> dealt(count);
    team.Run(team.size(), [&](int task) {
      while (const auto piece = shares.Take(task)) {
        EXPECT_GT(piece->size(), 0);
        for (int64_t i = piece->begin; i < piece->end; ++i) ++dealt.at(i);
      }
    });
    for (const auto& times : dealt) ASSERT_EQ(times, 1) << "trial " << trial;
  }
}

std::vector<int64_t> StartsTakenBy(Shares& shares, int task) {
  std::vector<int64_t> starts;
  while (const auto piece = shares.Take(task)) starts.push_back(piece->begin);
  return starts;
}

TEST(SharesTest, ATaskDoesItsOwnShareAndThenWhatAnotherHasLeft) {
  Shares shares(128, 2, 10);
  EXPECT_EQ(shares.Take(0).value_or(Interval{}).end, 20);
  EXPECT_EQ(StartsTakenBy(shares, 1), (std::vector<int64_t>{64, 84, 94, 104, 114, 20, 30, 40, 50}));
  EXPECT_FALSE(shares.Take(0).has_value());
}

TEST(SharesTest, SmallSharesStayWholeAndWithTheirTasks) {
  Shares shares(38, 2, 10);
  EXPECT_EQ(StartsTakenBy(shares, 1), std::vector<int64_t>{19});
  EXPECT_EQ(StartsTakenBy(shares, 0), std::vector<int64_t>{0});
}

}  // namespace
}  // namespace proa::phi::cpu
