#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "proa/phi/ops/quantization_ops.h"

namespace proa::phi::reference {
namespace {

template <typename T>
absl::Status RoundToRange(const RoundToRangeAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[RoundToRangeAttrs::kX].as<T>();
  T* out = args.outputs[RoundToRangeAttrs::kOut].as<T>();
  const int64_t count = args.outputs[RoundToRangeAttrs::kOut].numel();
  for (int64_t i = 0; i < count; ++i) {
    out[i] = std::clamp(attrs.ties_away ? std::round(x[i]) : std::rint(x[i]),
                        static_cast<T>(attrs.low), static_cast<T>(attrs.high));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterQuantizationKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, RoundToRange<T>); });
}

}  // namespace proa::phi::reference
