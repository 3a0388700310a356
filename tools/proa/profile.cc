#include "proa/tools/proa/profile.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proa/tools/proa/report.h"

namespace proa::cli {
namespace {

// The first few: the rest are small parameters, or more of the same.
std::string Shapes(absl::Span<const phi::TensorMeta> metas) {
  constexpr size_t kMaxShown = 2;
  const auto append = [](std::string* out, const phi::TensorMeta& meta) {
    *out += meta.ShapeString();
  };
  return absl::StrCat(absl::StrJoin(metas.subspan(0, kMaxShown), " ", append),
                      metas.size() > kMaxShown ? " ..." : "");
}

// An optional output that was not asked for is an empty tensor at the end.
absl::Span<const phi::TensorMeta> ComputedOutputs(const phi::KernelCall& call) {
  absl::Span<const phi::TensorMeta> outputs = call.outputs;
  while (outputs.size() > 1 && outputs.back().numel() == 0) outputs.remove_suffix(1);
  return outputs;
}

// In billions per second.
std::string Rate(double count, std::chrono::nanoseconds time) {
  if (count == 0 || time.count() == 0) return "-";
  return absl::StrFormat("%.1f", count / static_cast<double>(time.count()));
}

}  // namespace

void Profile::Row::Add(int64_t more_calls, std::chrono::nanoseconds more_time,
                       const Work& more_work) {
  calls += more_calls;
  time += more_time;
  work.flops += more_work.flops;
  work.bytes += more_work.bytes;
}

void Profile::AddRun(absl::Span<const phi::KernelCall> calls) {
  ++runs_;
  for (const phi::KernelCall& call : calls) {
    const auto [entry, added] = row_of_step_.try_emplace(call.step, rows_.size());
    if (added) {
      rows_.push_back(
          {.op = std::string(call.step->op.name()),
           .implementation = call.implementation,
           .shapes = absl::StrCat(Shapes(call.inputs), " -> ", Shapes(ComputedOutputs(call))),
           .location = call.step->location});
    }
    rows_[entry->second].Add(1, call.duration, WorkOf(call));
    total_ += call.duration;
  }
}

std::vector<std::string> Profile::Cost(const Row& row) const {
  const auto runs = static_cast<double>(runs_);
  const auto total = static_cast<double>(std::max<int64_t>(total_.count(), 1));
  return {absl::StrCat(static_cast<double>(row.calls) / runs), Milliseconds(row.time / runs),
          absl::StrFormat("%.1f%%", 100 * static_cast<double>(row.time.count()) / total),
          Rate(row.work.flops, row.time), Rate(row.work.bytes, row.time)};
}

std::vector<Profile::Row> Profile::Steps(size_t top) const {
  std::vector<Row> rows = rows_;
  if (top > 0) {
    std::ranges::stable_sort(rows, std::greater(), &Row::time);
    rows.resize(std::min(top, rows.size()));
  }
  return rows;
}

Json Profile::ToJson(size_t top) const {
  const auto runs = static_cast<double>(runs_);
  std::vector<Json> steps;
  for (const Row& row : Steps(top)) {
    steps.push_back(Json::Object({{"op", row.op},
                                  {"implementation", row.implementation},
                                  {"shapes", row.shapes},
                                  {"where", row.location},
                                  {"calls", static_cast<double>(row.calls) / runs},
                                  {"time_ms", Millis(row.time).count() / runs},
                                  {"flops", row.work.flops / runs},
                                  {"bytes", row.work.bytes / runs}}));
  }
  return Json::Array(steps);
}

void Profile::PrintSteps(size_t top, std::ostream& out) const {
  const std::vector<Row> rows = Steps(top);
  Table table = {
      {"calls", "time", "share", "GFLOP/s", "GB/s", "op", "implementation", "shapes", "where"}};
  for (const Row& row : rows) {
    auto& cells = table.emplace_back(Cost(row));
    cells.insert(cells.end(), {row.op, row.implementation, row.shapes, row.location});
  }
  out << "\nkernels, per run (" << rows.size() << " of " << rows_.size() << "):\n";
  PrintTable(table, "rrrrrllll", out);
}

void Profile::PrintTotals(std::ostream& out) const {
  std::map<std::string_view, Row> by_op;
  Row all{.op = "total"};
  for (const Row& row : rows_) {
    Row& sum = by_op[row.op];
    sum.op = row.op;
    sum.Add(row.calls, row.time, row.work);
    all.Add(row.calls, row.time, row.work);
  }
  std::vector<Row> rows;
  rows.reserve(by_op.size() + 1);
  for (const auto& [op, sum] : by_op) rows.push_back(sum);
  std::ranges::stable_sort(rows, std::greater(), &Row::time);
  rows.push_back(all);
  Table table = {{"calls", "time", "share", "GFLOP/s", "GB/s", "op"}};
  for (const Row& row : rows) table.emplace_back(Cost(row)).push_back(row.op);
  out << "\nby op, per run:\n";
  PrintTable(table, "rrrrrl", out);
}

void Profile::Print(size_t top, std::ostream& out) const {
  PrintSteps(top, out);
  PrintTotals(out);
}

}  // namespace proa::cli
