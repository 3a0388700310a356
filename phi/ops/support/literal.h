#ifndef PROA_PHI_OPS_SUPPORT_LITERAL_H_
#define PROA_PHI_OPS_SUPPORT_LITERAL_H_

#include "absl/status/statusor.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/scalar.h"

namespace proa::phi {

// The dtype of the tensor that a literal becomes when it is given for a scalar input. `first` is
// the dtype of the op's first input, or undefined.
absl::StatusOr<DType> LiteralDType(const OperandDef& input, DType first, Scalar literal);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_LITERAL_H_
