// What `run` and `bench` have in common: the model's settings, and inputs given by name.

#ifndef PROA_TOOLS_PROA_SESSION_H_
#define PROA_TOOLS_PROA_SESSION_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/inference/compiled_model.h"
#include "proa/phi/core/tensor.h"

namespace proa::cli {

struct SessionOptions {
  std::string model;
  std::vector<std::string> inputs;  // Each NAME=FILE.npy.
  int opt_level = 0;
  int threads = 1;
  std::string device = "cpu";
  std::string precision = "f32";
  int memory_budget_mib = 0;
  double time_limit = 0;  // In seconds.
  bool json = false;
};

absl::StatusOr<std::shared_ptr<const inference::CompiledModel>> LoadModel(
    const SessionOptions& options);

// The values of a flag's NAME=VALUE arguments, in the order of the plan's inputs; empty where none
// is given. `form` is for messages, such as "--input NAME=FILE.npy".
absl::StatusOr<std::vector<std::string>> ByInput(const phi::Plan& plan, std::string_view form,
                                                 absl::Span<const std::string> arguments);

// In the plan's order; undefined where no file is given.
absl::StatusOr<std::vector<phi::Tensor>> ReadInputs(const phi::Plan& plan,
                                                    const SessionOptions& options);

// For messages: "the model's inputs are x (float32 [?,3]), y (int64 [1])".
std::string ListInputs(const phi::Plan& plan);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_SESSION_H_
