#ifndef PROA_PASSES_MANAGER_PASS_MANAGER_H_
#define PROA_PASSES_MANAGER_PASS_MANAGER_H_

#include <chrono>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"

namespace proa::passes {

struct PassManagerOptions {
  bool verify_each = false;  // Otherwise the program is verified only after the last.
  // The program is written to `log` after each pass whose whole name matches this RE2 pattern.
  std::string print_after;
  std::ostream* log = nullptr;
};

struct PassReport {
  std::string name;
  bool changed = false;
  int64_t operations = 0;  // After it.
  std::chrono::nanoseconds duration{};
};

// Infers the program's types anew, since a file's may be wrong, and runs the passes in order.
absl::StatusOr<std::vector<PassReport>> RunPasses(absl::Span<const Pass> passes,
                                                  ir::Program& program,
                                                  const PassManagerOptions& options = {});

}  // namespace proa::passes

#endif  // PROA_PASSES_MANAGER_PASS_MANAGER_H_
