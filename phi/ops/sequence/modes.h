// The choices that the sequence ops take as strings, for their rules and their kernels.

#ifndef PROA_PHI_OPS_SEQUENCE_MODES_H_
#define PROA_PHI_OPS_SEQUENCE_MODES_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace proa::phi {

enum class GateActivation : uint8_t { kSigmoid, kTanh, kRelu, kIdentity };
absl::StatusOr<GateActivation> ParseGateActivation(std::string_view name);

enum class SequencePooling : uint8_t { kSum, kAverage, kSqrt, kMax, kFirst, kLast };
absl::StatusOr<SequencePooling> ParseSequencePooling(std::string_view name);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SEQUENCE_MODES_H_
