#ifndef PROA_PASSES_MANAGER_PASS_H_
#define PROA_PASSES_MANAGER_PASS_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"

namespace proa::passes {

// A change to a program that keeps its meaning. `run` says whether it changed anything.
struct Pass {
  std::string name;  // Such as "fold-constants".
  std::string summary;
  std::function<absl::StatusOr<bool>(ir::Program&)> run;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_MANAGER_PASS_H_
