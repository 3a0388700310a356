#ifndef PROA_PASSES_LOWER_LOWER_H_
#define PROA_PASSES_LOWER_LOWER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

struct LowerOptions {
  std::vector<phi::Backend> backends = {phi::Backend::kCpu,
                                        phi::Backend::kReference};  // By preference.
  int threads = 1;
  // Makes each step a segment. A run then holds only the tensors that it has yet to read, its
  // inputs among them, and its arena only scratch space.
  bool segment_per_step = false;
  // If set, the steps that can run on it do, and `backends` serve the others.
  std::shared_ptr<const phi::Accelerator> accelerator;
  bool stays_on_gpu = false;  // Whether the plan takes and gives its tensors there.
};

// The static build: picks and prepares a kernel for every op, inside control flow too, and runs
// none. Parameters become constants. The program's types must be up to date, and it is consumed so
// that each weight can be freed as soon as it is packed. An error lists every op with no kernel.
absl::StatusOr<std::shared_ptr<const phi::Plan>> Lower(std::unique_ptr<ir::Program> program,
                                                       const phi::KernelRegistry& kernels,
                                                       const LowerOptions& options = {});

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_LOWER_H_
