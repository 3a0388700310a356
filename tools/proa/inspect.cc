#include "proa/tools/proa/inspect.h"

#include <algorithm>
#include <functional>
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/inference/loader.h"
#include "proa/ir/ops/register.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/report.h"

namespace proa::cli {
namespace {

using ::proa::formats::ModelSummary;

void PrintTensors(const std::vector<ModelSummary::Tensor>& tensors) {
  Table rows;
  for (const auto& tensor : tensors) rows.push_back({tensor.name, Describe(tensor.meta)});
  PrintTable(rows, "ll", std::cout);
}

void PrintParameterTotals(const ModelSummary& summary) {
  // Doubles, since nothing bounds the sum of what a file declares.
  double elements = 0;
  double bytes = 0;
  for (const auto& parameter : summary.parameters) {
    const phi::Dim count = parameter.meta.numel();
    if (!count.is_number()) continue;
    elements += static_cast<double>(count.number());
    bytes +=
        static_cast<double>(count.number()) * static_cast<double>(SizeOf(parameter.meta.dtype));
  }
  std::cout << absl::StrFormat("parameters: %d, with %.0f elements in %s\n",
                               summary.parameters.size(), elements, ByteSize(bytes));
}

void PrintOps(const ModelSummary& summary) {
  using Count = std::pair<std::string, int64_t>;
  std::vector<Count> counts(summary.op_counts.begin(), summary.op_counts.end());
  std::ranges::stable_sort(counts, std::greater(), &Count::second);
  Table rows;
  int64_t total = 0;
  for (const auto& [name, count] : counts) {
    rows.push_back({name, absl::StrCat(count)});
    total += count;
  }
  std::cout << "ops: " << total << ", of " << counts.size() << " kinds\n";
  PrintTable(rows, "lr", std::cout);
}

// Prints what keeps the model from running, and says whether anything does.
bool PrintObstacles(const ModelSummary& summary, const inference::Config& config) {
  if (!summary.unsupported_ops.empty()) {
    std::cout << "unsupported: " << absl::StrJoin(summary.unsupported_ops, ", ") << "\n";
    return true;
  }
  const absl::Status status = inference::CheckCanRun(config);
  if (status.ok()) {
    std::cout << "unsupported: none\n";
  } else if (absl::IsUnimplemented(status)) {
    std::cout << "unsupported:\n";
    for (const std::string_view cause : absl::StrSplit(status.message(), "; ")) {
      std::cout << "  " << cause << "\n";
    }
  } else {
    std::cout << "does not load: " << status.message() << "\n";
  }
  return !status.ok();
}

}  // namespace

absl::Status Inspect(const InspectOptions& options) {
  PROA_ASSIGN_OR_RETURN(const formats::ModelFiles files, formats::FindModel(options.model));
  PROA_ASSIGN_OR_RETURN(const ModelSummary summary,
                        formats::SummarizeModel(files.program, ir::StandardOps()));
  std::cout << files.program.string() << ": " << summary.format << "\ninputs:\n";
  PrintTensors(summary.inputs);
  std::cout << "outputs:\n";
  PrintTensors(summary.outputs);
  PrintParameterTotals(summary);
  if (options.parameters) PrintTensors(summary.parameters);
  PrintOps(summary);
  const inference::Config config(options.model);
  if (PrintObstacles(summary, config) || options.device != "gpu") return absl::OkStatus();
  PROA_ASSIGN_OR_RETURN(const auto left, inference::OpsLeftOnCpu(config));
  std::cout << "left on the CPU:" << (left.empty() ? " none" : "") << "\n";
  for (const std::string& op : left) std::cout << "  " << op << "\n";
  return absl::OkStatus();
}

}  // namespace proa::cli
