// Paddle's tensor arrays as proa's ops, for both importers. An array is one tensor (see
// phi/ops/array), so scopes, branches and loops need know nothing of it.

#ifndef PROA_FRONTEND_FORMATS_ARRAYS_H_
#define PROA_FRONTEND_FORMATS_ARRAYS_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/arguments.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::formats {

// The array with `x` at `index`. It is written in place unless it is full, and then it doubles.
absl::StatusOr<ir::Value> WriteArray(ir::Builder& builder, ir::Value array, ir::Value x,
                                     ir::Value index);

// These take the elements' type from what is written to the array. `declared`, the type that the
// file gives the result, serves only where that is not known yet, as in a loop that writes later.
absl::StatusOr<ir::Value> ReadArray(ir::Builder& builder, ir::Value array,
                                    const ir::ScalarArg& index, const phi::TensorMeta& declared);
// The concat or the stack, and the size of each element along the axis.
absl::StatusOr<std::vector<ir::Value>> JoinArray(ir::Builder& builder, ir::Value array,
                                                 int32_t axis, bool stack,
                                                 phi::TensorMeta declared);

// An array's bytes would mean nothing to the caller.
absl::Status CheckFetchable(ir::Value value);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_ARRAYS_H_
