// Runs the tape backward, on the calling thread.

#ifndef PROA_FRONTEND_EAGER_BACKWARD_H_
#define PROA_FRONTEND_EAGER_BACKWARD_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// Adds the gradient of `outputs` to every leaf that requires one. `seeds` is empty, or has the
// gradient of each output; an absent one is ones. An output that requires no gradient adds nothing.
void Backward(absl::Span<const phi::Operand> outputs, absl::Span<const phi::Operand> seeds = {},
              bool retain_graph = false);

struct GradOptions {
  std::vector<phi::Operand> seeds;   // As for Backward.
  std::optional<bool> retain_graph;  // By default, `create_graph`.
  // Records the computation, so that its results can be differentiated.
  bool create_graph = false;
  // An input that the outputs do not depend on gets an absent gradient, and not an error.
  bool allow_unused = false;
  // Tensors to treat as constants.
  std::vector<phi::Operand> no_grad_vars;
};

// The gradient of `outputs` for each of `inputs`. No tensor's own gradient changes.
std::vector<phi::Operand> Grad(absl::Span<const phi::Operand> outputs,
                               absl::Span<const phi::Operand> inputs,
                               const GradOptions& options = {});

// Dropping it leaves the hook in place.
class HookHandle {
 public:
  HookHandle(std::weak_ptr<Node> node, int64_t id) : node_(std::move(node)), id_(id) {}
  // Whether the hook was still there.
  bool Remove();

 private:
  std::weak_ptr<Node> node_;
  int64_t id_;
};

// Throws unless x requires a gradient.
HookHandle RegisterHook(const phi::Operand& x, Hook hook);
// The hook sees x's own gradient, each time that a pass has added to it. What it returns is
// ignored. Throws unless x is a leaf that requires a gradient.
HookHandle RegisterHookAfterAccumulation(const phi::Operand& x, Hook hook);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_BACKWARD_H_
