#include "proa/phi/ops/sequence/modes.h"

#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<GateActivation> ParseGateActivation(std::string_view name) {
  if (name == "sigmoid") return GateActivation::kSigmoid;
  if (name == "tanh") return GateActivation::kTanh;
  if (name == "relu") return GateActivation::kRelu;
  if (name == "identity" || name.empty()) return GateActivation::kIdentity;
  return Invalid("an activation must be sigmoid, tanh, relu or identity, but is '", name, "'");
}

absl::StatusOr<SequencePooling> ParseSequencePooling(std::string_view name) {
  if (name == "SUM") return SequencePooling::kSum;
  if (name == "AVERAGE") return SequencePooling::kAverage;
  if (name == "SQRT") return SequencePooling::kSqrt;
  if (name == "MAX") return SequencePooling::kMax;
  if (name == "FIRST") return SequencePooling::kFirst;
  if (name == "LAST") return SequencePooling::kLast;
  return Invalid("pooltype must be SUM, AVERAGE, SQRT, MAX, FIRST or LAST, but is '", name, "'");
}

}  // namespace proa::phi
