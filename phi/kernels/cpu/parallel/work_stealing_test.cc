#include "proa/phi/kernels/cpu/parallel/work_stealing.h"

#include <atomic>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace proa::phi::cpu {
namespace {

TEST(WorkStealerTest, EveryItemIsDealtOnce) {
  std::mt19937 dice(1);
  for (int trial = 0; trial < 500; ++trial) {
    const auto count = static_cast<int64_t>(dice() % 400);
    const auto unit = static_cast<int64_t>(1 + dice() % 12);
    Team team(static_cast<int>(1 + dice() % 12));
    WorkStealer stealer(count, team.size(), unit);
    std::vector<std::atomic<int>> dealt(count);
    team.Run(team.size(), [&](int task) {
      while (const auto piece = stealer.Take(task)) {
        EXPECT_GT(piece->size(), 0);
        for (int64_t i = piece->begin; i < piece->end; ++i) ++dealt.at(i);
      }
    });
    for (const auto& times : dealt) ASSERT_EQ(times, 1) << "trial " << trial;
  }
}

std::vector<int64_t> StartsTakenBy(WorkStealer& stealer, int task) {
  std::vector<int64_t> starts;
  while (const auto piece = stealer.Take(task)) starts.push_back(piece->begin);
  return starts;
}

TEST(WorkStealerTest, ATaskDoesItsOwnShareAndThenWhatAnotherHasLeft) {
  WorkStealer stealer(128, 2, 10);
  EXPECT_EQ(stealer.Take(0).value_or(Interval{}).end, 20);
  EXPECT_EQ(StartsTakenBy(stealer, 1),
            (std::vector<int64_t>{64, 84, 94, 104, 114, 20, 30, 40, 50}));
  EXPECT_FALSE(stealer.Take(0).has_value());
}

TEST(WorkStealerTest, SmallSharesStayWholeAndWithTheirTasks) {
  WorkStealer stealer(38, 2, 10);
  EXPECT_EQ(StartsTakenBy(stealer, 1), std::vector<int64_t>{19});
  EXPECT_EQ(StartsTakenBy(stealer, 0), std::vector<int64_t>{0});
}

}  // namespace
}  // namespace proa::phi::cpu
