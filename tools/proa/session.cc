#include "proa/tools/proa/session.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "proa/frontend/formats/weights/npy.h"
#include "proa/frontend/inference/config.h"
#include "proa/frontend/inference/loader.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/suggest.h"

namespace proa::cli {

absl::StatusOr<std::shared_ptr<const inference::CompiledModel>> LoadModel(
    const SessionOptions& options) {
  inference::Config config(options.model);
  config.SetOptLevel(options.opt_level);
  config.SetThreads(options.threads);
  config.SetMemoryBudget(static_cast<size_t>(options.memory_budget_mib) << 20);
  config.SetTimeLimit(std::chrono::duration<double>(options.time_limit));
  using inference::PrecisionType;
  if (options.device == "gpu") {
    config.EnableUseGpu(0, 0,
                        options.precision == "bf16"   ? PrecisionType::kBfloat16
                        : options.precision == "tf32" ? PrecisionType::kTf32
                                                      : PrecisionType::kFloat32);
  } else if (options.precision == "tf32") {
    return Invalid("--precision tf32 needs --device gpu");
  }
  if (options.precision == "bf16") config.EnableOnednnBfloat16();
  return inference::Load(config);
}

absl::StatusOr<std::vector<std::string>> ByInput(const phi::Plan& plan, std::string_view form,
                                                 absl::Span<const std::string> arguments) {
  std::vector<std::string> values(plan.input_names.size());
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos || equals + 1 == argument.size()) {
      return Invalid("expected ", form, ", but got '", argument, "'; ", ListInputs(plan));
    }
    const std::string name = argument.substr(0, equals);
    const auto found = std::ranges::find(plan.input_names, name);
    if (found == plan.input_names.end()) {
      return Invalid("there is no input named '", name, "'", Suggestion(name, plan.input_names),
                     "; ", ListInputs(plan));
    }
    std::string& value = values[found - plan.input_names.begin()];
    if (!value.empty()) return Invalid("input '", name, "' is given twice; ", ListInputs(plan));
    value = argument.substr(equals + 1);
  }
  return values;
}

absl::StatusOr<std::vector<phi::Tensor>> ReadInputs(const phi::Plan& plan,
                                                    const SessionOptions& options) {
  PROA_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                        ByInput(plan, "--input NAME=FILE.npy", options.inputs));
  std::vector<phi::Tensor> inputs(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].empty()) continue;
    PROA_ASSIGN_OR_RETURN(inputs[i], formats::ReadNpy(files[i]));
  }
  return inputs;
}

std::string ListInputs(const phi::Plan& plan) {
  if (plan.input_names.empty()) return "the model has no inputs";
  std::string text = "the model's inputs are ";
  for (size_t i = 0; i < plan.input_names.size(); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "", plan.input_names[i], " (",
                    Describe(plan.values[plan.main.arguments[i]].meta), ")");
  }
  return text;
}

}  // namespace proa::cli
