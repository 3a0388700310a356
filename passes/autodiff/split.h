// A program and its gradient, as two programs that run at different times.

#ifndef PROA_PASSES_AUTODIFF_SPLIT_H_
#define PROA_PASSES_AUTODIFF_SPLIT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

struct SplitProgram {
  // Where an input of `backward` comes from. `index` counts the inputs or outputs of `forward`.
  struct Source {
    enum class Kind : uint8_t { kInput, kOutput, kOutputGradient };
    friend bool operator==(Source, Source) = default;

    Kind kind;
    int index;
  };

  // The program's inputs and outputs, and after those outputs, the other values that `backward`
  // reads. A tensor of which only the shape is read is not among them.
  std::unique_ptr<ir::Program> forward;
  std::unique_ptr<ir::Program> backward;
  int outputs = 0;  // How many the program had.
  // One for each input of `backward`, in order, and no two alike.
  std::vector<Source> sources;
  // For each of `wrt`, the output of `backward` that is its gradient; -1 if no
  // output depends on it.
  std::vector<int> gradients;
};

// `program` becomes the forward half. `wrt` are the values to differentiate with respect to, such
// as the results of `data` ops. Neither half has a detach left.
absl::StatusOr<SplitProgram> SplitForBackward(std::unique_ptr<ir::Program> program,
                                              const phi::RuleRegistry& rules,
                                              absl::Span<const ir::Value> wrt);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_SPLIT_H_
