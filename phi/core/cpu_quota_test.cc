#include "proa/phi/core/cpu_quota.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "gtest/gtest.h"

namespace proa::phi {
namespace {

// The quota on a machine that has these `groups`, and these `files` under its cgroup mount.
std::optional<int64_t> QuotaWith(const std::string& groups,
                                 const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = ::testing::TempDir() + "/machine";
  std::filesystem::remove_all(root);
  const auto write = [](const std::filesystem::path& path, const std::string& text) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  };
  write(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  return QuotaCores(root);
}

TEST(QuotaCoresTest, TakesTheLeastOnTheWayUp) {
  EXPECT_EQ(QuotaWith("0::/a/b:1/c\n", {{"a/cpu.max", "800000 100000"},
                                        {"a/b:1/cpu.max", "250000 100000"},
                                        {"a/b:1/c/cpu.max", "max 100000"},
                                        {"other/cpu.max", "100000 100000"}}),
            3);
}

TEST(QuotaCoresTest, FollowsTheCpuControllerInVersionOne) {
  EXPECT_EQ(QuotaWith("4:cpu,cpuacct:/job\n3:cpuset:/other\n0::/\n",
                      {{"cpu/cpu.cfs_quota_us", "-1"},
                       {"cpu/cpu.cfs_period_us", "100000"},
                       {"cpu/job/cpu.cfs_quota_us", "200000"},
                       {"cpu/job/cpu.cfs_period_us", "100000"},
                       {"cpu/other/cpu.cfs_quota_us", "100000"},
                       {"cpu/other/cpu.cfs_period_us", "100000"}}),
            2);
}

TEST(QuotaCoresTest, FindsAContainersGroupAtTheTop) {
  EXPECT_EQ(QuotaWith("0::/docker/1f\n", {{"cpu.max", "50000 100000"}}), 1);
  EXPECT_EQ(QuotaWith("", {{"cpu.max", "400000 100000"}}), 4);
}

TEST(QuotaCoresTest, IsNothingWithoutAQuota) {
  EXPECT_EQ(QuotaWith("0::/a\nnonsense\n", {{"a/cpu.max", "max 100000"}}), std::nullopt);
}

}  // namespace
}  // namespace proa::phi
