#include "proa/frontend/inference/op_profile.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"

namespace proa::inference {

void OpProfile::AddRun(absl::Span<const phi::KernelCall> calls) {
  const std::scoped_lock lock(mutex_);
  ++runs_;
  for (const phi::KernelCall& call : calls) {
    Times& times = by_op_[call.op_name];
    ++times.calls;
    times.total += call.duration;
    times.least = std::min<Duration>(times.least, call.duration);
    times.most = std::max<Duration>(times.most, call.duration);
  }
}

std::string OpProfile::Report() const {
  const std::scoped_lock lock(mutex_);
  if (runs_ == 0) return "";
  std::vector<std::pair<std::string_view, Times>> rows(by_op_.begin(), by_op_.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.total; });
  double all = 0;
  for (const auto& [op, times] : rows) all += times.total.count();

  std::string text = absl::StrFormat(
      "Profiling Report\nRuns: %d\nTime in kernels: %.4f\nTime unit: ms\n\n"
      "%-32s %8s %12s %12s %12s %12s %8s\n",
      runs_, all, "Event", "Calls", "Total", "Min.", "Max.", "Ave.", "Ratio.");
  for (const auto& [op, times] : rows) {
    const double total = times.total.count();
    absl::StrAppendFormat(&text, "%-32s %8d %12.4f %12.4f %12.4f %12.4f %8.4f\n", op, times.calls,
                          total, times.least.count(), times.most.count(),
                          total / static_cast<double>(times.calls), all > 0 ? total / all : 0);
  }
  return text;
}

}  // namespace proa::inference
