#ifndef PROA_IR_OPS_REGISTER_H_
#define PROA_IR_OPS_REGISTER_H_

#include "proa/phi/core/op_registry.h"

namespace proa::ir {

// Adds phi's ops, and the builtin and control-flow ones.
void RegisterOps(phi::OpRegistry& registry);

// A registry of just those.
const phi::OpRegistry& StandardOps();

}  // namespace proa::ir

#endif  // PROA_IR_OPS_REGISTER_H_
