#ifndef PROA_PHI_OPS_SUPPORT_SAMPLING_H_
#define PROA_PHI_OPS_SUPPORT_SAMPLING_H_

#include "proa/phi/ops/support/emitter.h"

namespace proa::phi::composite {

// x, with its channels first, at points whose coordinates are [batch, points], in pixels. It is 0
// outside. The result is [batch, channels, points].
Operand Sample(const Operand& x, const OperandList& coordinates, bool nearest);

}  // namespace proa::phi::composite

#endif  // PROA_PHI_OPS_SUPPORT_SAMPLING_H_
