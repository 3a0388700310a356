#ifndef PROA_FRONTEND_EAGER_EXECUTION_H_
#define PROA_FRONTEND_EAGER_EXECUTION_H_

#include <forward_list>
#include <memory>

#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/kernel_cache.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::eager {

// Who is to handle a call instead of eager mode, or null.
phi::Emitter* Delegate(absl::Span<const phi::OperandList> inputs);

// One call of an op on concrete tensors, which outlive it.
class Execution {
 public:
  // Checks the call, and finds its kernel.
  Execution(const phi::Op& op, absl::Span<const phi::OperandList> inputs, phi::OutputSet wanted);

  const Step& step() const { return *step_; }
  // Whether Run would only launch a kernel whose output shapes are known, and record nothing.
  bool is_plain() const;

  // Call it once. If it is plain, `destinations` may have an entry for each of the step's outputs:
  // a dense array to write it into, or one with no buffer.
  phi::OperandLists Run(absl::Span<const Array> destinations = {});

 private:
  // Returns whether any requires a gradient.
  bool GatherInputs();

  absl::Span<const phi::OperandList> inputs_;
  Call call_;
  std::forward_list<Array> dense_copies_;
  std::shared_ptr<const Step> step_;
  bool recorded_ = false;
  const phi::GradientRule* rule_ = nullptr;
  phi::Decomposition decomposition_ = nullptr;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_EXECUTION_H_
