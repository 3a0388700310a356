// Where a Python variable has no value on one path of a branch or before a loop, to_static gives it
// a stand-in. That is often a float whatever the other path has, which the IR does not allow.

#ifndef PROA_FRONTEND_FORMATS_STAND_INS_H_
#define PROA_FRONTEND_FORMATS_STAND_INS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/phi/core/dtype.h"

namespace proa::formats {

// Its cast to `dtype` if it is a stand-in, and otherwise the value itself.
absl::StatusOr<ir::Value> CastIfStandIn(ir::Builder& builder, ir::Value value, phi::DType dtype);

// Casts each stand-in that one side of a branch yields to the dtype that the other does.
absl::Status MatchStandIns(ir::Block& a, ir::Block& b);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_STAND_INS_H_
