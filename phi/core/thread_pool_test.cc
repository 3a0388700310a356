#include "proa/phi/core/thread_pool.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <latch>
#include <limits>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace proa::phi {
namespace {

// Calls `task` on a worker, by keeping the caller busy until one has begun. If the pool has no live
// worker this never returns, and the test runner reports it.
void RunOnAWorker(Team& team, absl::FunctionRef<void()> task) {
  std::atomic<bool> begun = false;
  team.Run(2, [&](int i) {
    if (i == 0) return begun.wait(false);
    begun = true;
    begun.notify_one();
    task();
  });
}

bool RunsEachTaskOnce(Team& team, int count) {
  std::vector<int> calls(count);
  team.Run(count, [&](int i) { ++calls[i]; });
  return std::ranges::count(calls, 1) == count;
}

TEST(TeamTest, RunsEachTaskOnce) {
  Team team(8);
  for (int round = 0; round < 2000; ++round) ASSERT_TRUE(RunsEachTaskOnce(team, round % 9));
}

TEST(TeamTest, BoundsItsSize) {
  EXPECT_EQ(Team(-3).size(), 1);
  EXPECT_THAT(DefaultThreadCount(), ::testing::AllOf(::testing::Ge(1), ::testing::Le(kMaxThreads)));
  Team team(100000);
  EXPECT_EQ(team.size(), kMaxThreads);
  EXPECT_TRUE(RunsEachTaskOnce(team, kMaxThreads));
}

TEST(TeamTest, ParallelForDividesEvenlyAndKeepsToTheGrain) {
  using Ranges = std::vector<std::pair<int64_t, int64_t>>;
  Team team(3);
  const auto divide = [&](int64_t count, int64_t grain) {
    Ranges ranges(team.size());
    team.ParallelFor(count, grain,
                     [&](int64_t begin, int64_t end, int task) { ranges[task] = {begin, end}; });
    return ranges;
  };
  EXPECT_EQ(divide(10, 0), Ranges({{0, 3}, {3, 6}, {6, 10}}));
  EXPECT_EQ(divide(10, 4), Ranges({{0, 5}, {5, 10}, {0, 0}}));
  EXPECT_EQ(divide(10, 99), Ranges({{0, 10}, {0, 0}, {0, 0}}));
  team.ParallelFor(0, 1, [](int64_t, int64_t, int) { ADD_FAILURE() << "there is nothing to do"; });
}

TEST(TeamTest, WakesAWorkerThatHasGoneToSleep) {
  Team team(2);
  for (int round = 0; round < 3; ++round) {
    std::thread::id worker = std::this_thread::get_id();
    RunOnAWorker(team, [&] { worker = std::this_thread::get_id(); });
    EXPECT_NE(worker, std::this_thread::get_id());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

// Each task waits for all the others to begin, so this returns only if each has a thread.
void RunAllAtOnce(Team& team, int count) {
  std::latch begun(count);
  team.Run(count, [&](int) { begun.arrive_and_wait(); });
}

// The threads that take part in a call of every task.
size_t CountThreads(Team& team) {
  std::vector<std::thread::id> threads(team.size());
  team.Run(team.size(), [&](int i) {
    threads[i] = std::this_thread::get_id();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  return std::set(threads.begin(), threads.end()).size();
}

TEST(TeamTest, TeamsShareTheCoresEvenly) {
  // A team's size counts as the number of cores if it is the greater.
  const int half = std::clamp(DefaultThreadCount(), 2, kMaxThreads / 2);
  Team first(2 * half);
  RunAllAtOnce(first, 2 * half);
  {
    Team second(2 * half);
    EXPECT_EQ(CountThreads(second), 1);
    EXPECT_LE(CountThreads(first), half);
    RunAllAtOnce(second, half);
    RunAllAtOnce(first, half);
    EXPECT_LE(CountThreads(second), half);
  }
  RunAllAtOnce(first, 2 * half);
}

TEST(TeamTest, ATeamTakesTheCoresThatAnotherDoesNotNeed) {
  const int cores = std::max(DefaultThreadCount(), 8);
  Team small(cores);
  RunAllAtOnce(small, 2);
  Team large(cores);
  RunAllAtOnce(large, cores - 2);
}

TEST(TeamTest, WorksAloneWhileThereIsATeamForEachCore) {
  std::deque<Team> teams;
  for (int i = 0; i < std::max(DefaultThreadCount(), 2); ++i)
    teams.emplace_back(2).Run(2, [](int) {});
  for (Team& team : teams) EXPECT_EQ(CountThreads(team), 1);
}

TEST(TeamTest, ManyThreadsRunTeamsAtOnce) {
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int round = 0; round < 300; ++round) {
        Team team(4);
        ASSERT_TRUE(RunsEachTaskOnce(team, 4));
      }
    });
  }
}

TEST(TeamTest, WorkersTakeTheCallersFloatingPointMode) {
  const auto flushes = [] {
    const volatile float least = std::numeric_limits<float>::min();
    const volatile float half = least / 2;
    return half == 0;
  };
  Team team(2);
  {
    const FlushDenormals flush;
    RunOnAWorker(team, [&] { EXPECT_TRUE(flushes()); });
  }
  EXPECT_FALSE(flushes());
  RunOnAWorker(team, [&] { EXPECT_FALSE(flushes()); });
}

// ThreadSanitizer cannot start a thread in the child of a process that has several.
#ifndef __SANITIZE_THREAD__
TEST(TeamTest, AForkedChildStartsItsOwnPool) {
  Team held(2);
  RunOnAWorker(held, [] {});
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(30);
    Team team(2);
    RunOnAWorker(team, [] {});
    _exit(RunsEachTaskOnce(held, 2) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

}  // namespace
}  // namespace proa::phi
