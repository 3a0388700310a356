#ifndef PROA_PASSES_LOWER_LATE_DECOMPOSITION_H_
#define PROA_PASSES_LOWER_LATE_DECOMPOSITION_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// Lowers a program for the host, and for a team of so many threads. Thread-safe.
using Lowering = std::function<absl::StatusOr<std::shared_ptr<const phi::Plan>>(
    std::unique_ptr<ir::Program> program, int threads)>;

// The kernel of a composite op whose decomposition needs a size that the program does not know, as
// rnn_grad's needs the number of steps. Binding decomposes the op for the sizes that have come, and
// lowers the parts to a plan of their own, which is cached like any bound kernel.
std::unique_ptr<phi::Kernel> DecomposeWhenBound(const phi::Op& op, Lowering lowering);

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_LATE_DECOMPOSITION_H_
