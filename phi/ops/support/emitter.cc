#include "proa/phi/ops/support/emitter.h"

#include "proa/phi/core/status.h"

namespace proa::phi {

int Operand::rank() const {
  const TensorMeta known = meta();
  if (!known.ranked) throw Error(Unsupported("the rank of a tensor must be known here"));
  return known.rank();
}

const Operand::State& Operand::Present() const {
  if (state_ == nullptr) throw Error(Invalid("a tensor is needed here, but none was given"));
  return *state_;
}

}  // namespace proa::phi
