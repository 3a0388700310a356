// Where gradients stop. It is an op, and not a note on a value, so that it survives copying and
// rewriting. It has no kernel, and is erased before a program is lowered or saved.

#ifndef PROA_PASSES_AUTODIFF_DETACH_H_
#define PROA_PASSES_AUTODIFF_DETACH_H_

#include "proa/ir/core/program.h"
#include "proa/phi/core/op.h"

namespace proa::passes {

// detach(x) is x, which gets no gradient from it. In detach(x, heir) the gradient goes to `heir`
// instead, as it does to a tensor that was overwritten under no_grad.
struct DetachAttrs {
  static const phi::OpDef& Def();
};

// Replaces each by its first operand, in the regions too.
void EraseDetaches(const ir::Block& block);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_DETACH_H_
