#include "proa/tools/proa/opt.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/inference/loader.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/drawing.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/suggest.h"
#include "re2/re2.h"

namespace proa::cli {
namespace {

using ::proa::passes::Pass;

constexpr int64_t kMaxElementsShown = 16;

void PrintPasses(const std::vector<Pass>& all) {
  Table rows;
  for (const Pass& pass : all) rows.push_back({pass.name, pass.summary});
  PrintTable(rows, "ll", std::cout, "");
}

std::vector<std::string> NamesOf(const std::vector<Pass>& passes) {
  std::vector<std::string> names(passes.size());
  std::ranges::transform(passes, names.begin(), &Pass::name);
  return names;
}

// The pass manager explains a pattern that is not well formed.
absl::Status CheckNamesAPass(const std::string& text, const std::vector<Pass>& chosen) {
  const RE2 pattern(text, RE2::Quiet);
  const auto matches = [&](const Pass& pass) { return RE2::FullMatch(pass.name, pattern); };
  if (text.empty() || !pattern.ok() || std::ranges::any_of(chosen, matches))
    return absl::OkStatus();
  return Invalid("'", text, "' matches no pass that runs", Suggestion(text, NamesOf(chosen)));
}

absl::StatusOr<std::vector<Pass>> ChoosePasses(const OptOptions& options,
                                               const phi::KernelRegistry& kernels) {
  if (options.passes.empty()) {
    return passes::InferencePipeline(options.opt_level, kernels, &inference::StandardRules());
  }
  const std::vector<Pass> all = passes::AllPasses(kernels);
  std::vector<Pass> chosen;
  for (const std::string& name : options.passes) {
    const auto found = std::ranges::find(all, name, &Pass::name);
    if (found == all.end()) {
      const std::vector<std::string> names = NamesOf(all);
      return Invalid("there is no pass named '", name, "'", Suggestion(name, names),
                     "; the passes are ", absl::StrJoin(names, ", "));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

void PrintTimes(const std::vector<passes::PassReport>& reports) {
  Table rows = {{"pass", "time", "ops after", "changed"}};
  std::chrono::nanoseconds total{};
  for (const passes::PassReport& report : reports) {
    rows.push_back({report.name, Milliseconds(report.duration), absl::StrCat(report.operations),
                    report.changed ? "yes" : "no"});
    total += report.duration;
  }
  rows.push_back({"total", Milliseconds(total)});
  PrintTable(rows, "lrrl", std::cerr, "");
}

absl::Status Save(ir::Program& program, const std::string& destination) {
  // So that the text needs no file of weights beside it.
  PROA_RETURN_IF_ERROR(passes::FreezeParameters().run(program).status());
  return WithContext(formats::WriteFile(destination, {ir::Print(program)}), destination);
}

}  // namespace

absl::Status Opt(const OptOptions& options) {
  const phi::KernelRegistry kernels = inference::StandardKernels();
  if (options.list) {
    PrintPasses(passes::AllPasses(kernels));
    return absl::OkStatus();
  }
  if (options.model.empty()) return Invalid("MODEL is required");
  PROA_ASSIGN_OR_RETURN(const std::vector<Pass> chosen, ChoosePasses(options, kernels));
  PROA_RETURN_IF_ERROR(CheckNamesAPass(options.print_after, chosen));
  PROA_ASSIGN_OR_RETURN(const formats::ModelFiles files, formats::FindModel(options.model));
  PROA_ASSIGN_OR_RETURN(const auto program, formats::LoadModel(files, ir::StandardOps()));
  Drawing drawing;
  if (!options.draw.empty()) drawing.Add("Before", *program);
  const passes::PassManagerOptions manager{
      .verify_each = options.verify_each, .print_after = options.print_after, .log = &std::cerr};
  PROA_ASSIGN_OR_RETURN(const auto reports, passes::RunPasses(chosen, *program, manager));
  if (options.time) PrintTimes(reports);
  if (!options.draw.empty()) {
    drawing.Add("After", *program);
    PROA_RETURN_IF_ERROR(
        WithContext(formats::WriteFile(options.draw, {drawing.Dot()}), options.draw));
  }
  if (!options.output.empty()) return Save(*program, options.output);
  if (options.draw.empty()) std::cout << ir::Print(*program, {.max_elements = kMaxElementsShown});
  return absl::OkStatus();
}

}  // namespace proa::cli
