#ifndef PROA_TOOLS_PROA_PROFILE_H_
#define PROA_TOOLS_PROA_PROFILE_H_

#include <chrono>
#include <cstddef>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "proa/phi/runtime/executor.h"
#include "proa/tools/proa/json.h"
#include "proa/tools/proa/work.h"

namespace proa::cli {

// Sums the kernel calls of many runs of one plan, by step and by op.
class Profile {
 public:
  void AddRun(absl::Span<const phi::KernelCall> calls);

  // The `top` slowest steps, or all of them in the order they ran if it is 0; then totals by op.
  void Print(size_t top, std::ostream& out) const;
  // The same steps.
  Json ToJson(size_t top) const;

 private:
  struct Row {
    void Add(int64_t more_calls, std::chrono::nanoseconds more_time, const Work& more_work);

    std::string op;
    std::string implementation;
    std::string shapes;  // Of the first call.
    std::string location;
    int64_t calls = 0;
    std::chrono::nanoseconds time{};
    Work work;
  };

  std::vector<Row> Steps(size_t top) const;
  // The columns from "calls" to "GB/s", for one run.
  std::vector<std::string> Cost(const Row& row) const;
  void PrintSteps(size_t top, std::ostream& out) const;
  void PrintTotals(std::ostream& out) const;

  std::vector<Row> rows_;
  absl::flat_hash_map<const phi::Step*, size_t> row_of_step_;
  std::chrono::nanoseconds total_{};
  int64_t runs_ = 0;
};

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_PROFILE_H_
