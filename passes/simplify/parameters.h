#ifndef PROA_PASSES_SIMPLIFY_PARAMETERS_H_
#define PROA_PASSES_SIMPLIFY_PARAMETERS_H_

#include "absl/status/statusor.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/manager/pass.h"
#include "proa/phi/core/tensor.h"

namespace proa::passes {

// Turns parameters into constants, which later passes may fold. Only for inference: anywhere else
// an optimizer may change them.
Pass FreezeParameters();

// Its value in the program, checked against its type.
absl::StatusOr<phi::Tensor> ValueOf(ir::ParameterOp parameter);

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_PARAMETERS_H_
