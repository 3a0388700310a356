// The share of the processor that Linux's control groups give this process.

#ifndef PROA_PHI_CORE_CPU_QUOTA_H_
#define PROA_PHI_CORE_CPU_QUOTA_H_

#include <cstdint>
#include <optional>
#include <string>

namespace proa::phi {

// The cores, rounded up, that the least quota of the process's group and those above it pays for;
// or nothing if none has a quota. `root` goes before /proc and /sys.
std::optional<int64_t> QuotaCores(const std::string& root = "");

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_CPU_QUOTA_H_
