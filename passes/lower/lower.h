#ifndef PROA_PASSES_LOWER_LOWER_H_
#define PROA_PASSES_LOWER_LOWER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/passes/target/target.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

struct LowerOptions {
  int threads = 1;
  // Makes each step a segment. A run then holds only the tensors that it has yet to read, its
  // inputs among them, and its arena only scratch space.
  bool segment_per_step = false;
  // The GPU, if the target is one. The steps that can run on it do, and the CPU runs the others.
  std::shared_ptr<const phi::Accelerator> accelerator;
  bool stays_on_gpu = false;  // Whether the plan takes and gives its tensors there.
};

// The static build: picks and prepares a kernel for every op, inside control flow too, and runs
// none. An op that has no kernel is decomposed first. Parameters become constants. The program's
// types must be up to date, and it is consumed so that each weight can be freed as soon as it is
// packed. An error lists every op that cannot run. The plan does not refer to the target.
absl::StatusOr<std::shared_ptr<const phi::Plan>> Lower(std::unique_ptr<ir::Program> program,
                                                       const Target& target,
                                                       const LowerOptions& options = {});

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_LOWER_H_
