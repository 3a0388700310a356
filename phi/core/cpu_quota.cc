#include "proa/phi/core/cpu_quota.h"

#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace proa::phi {
namespace {

// Version 2 has both numbers in one file, and "max" for no quota. Version 1 has -1.
std::optional<int64_t> CoresOf(const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<int64_t> QuotaCores(const std::string& root) {
  std::string unified_group;
  std::string cpu_group;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // A line is "number:controllers:path". Version 2 names no controller.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    if (fields[1].empty()) unified_group = fields[2];
    if (absl::StrContains("," + fields[1] + ",", ",cpu,")) cpu_group = fields[2];
  }

  // A container may have its own group mounted at the top, so that the folders below are missing.
  std::optional<int64_t> least;
  const auto climb = [&](const std::string& mount, std::string group) {
    while (true) {
      const std::optional<int64_t> cores = CoresOf(mount + group);
      if (cores && (!least || *cores < *least)) least = cores;
      const size_t slash = group.rfind('/');
      if (slash == std::string::npos) return;
      group.resize(slash);
    }
  };
  climb(root + "/sys/fs/cgroup", unified_group);
  climb(root + "/sys/fs/cgroup/cpu", cpu_group);
  return least;
}

}  // namespace proa::phi
