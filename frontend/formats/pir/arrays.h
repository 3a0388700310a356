// The ops on tensor arrays in a PIR file.

#ifndef PROA_FRONTEND_FORMATS_PIR_ARRAYS_H_
#define PROA_FRONTEND_FORMATS_PIR_ARRAYS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/formats/pir/file.h"
#include "proa/ir/core/builder.h"

namespace proa::formats {

bool IsPirArrayOp(std::string_view name);

// The results of such an op.
absl::StatusOr<std::vector<ir::Value>> ImportPirArrayOp(const PirOp& op,
                                                        absl::Span<const ir::Value> operands,
                                                        ir::Builder& builder);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_ARRAYS_H_
