#ifndef PROA_PHI_OPS_REGISTER_H_
#define PROA_PHI_OPS_REGISTER_H_

#include "proa/phi/core/op_registry.h"

namespace proa::phi {

// Adds the ops of every family in this folder.
void RegisterOps(OpRegistry& registry);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_REGISTER_H_
