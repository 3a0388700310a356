#include "proa/phi/ops/math.h"
#include "proa/phi/ops/spectral_rules.h"

namespace proa::phi {

OperandLists DecomposeStft(const StftAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand frames = math::Frame(inputs[StftAttrs::kX][0],
                                     {.frame_length = attrs.n_fft, .hop_length = attrs.hop_length});
  return {{math::FftR2c(frames * math::Unsqueeze(inputs[StftAttrs::kWindow][0], {1}),
                        {.axes = {1},
                         .normalization = attrs.normalized ? "ortho" : "backward",
                         .onesided = attrs.onesided})}};
}

}  // namespace proa::phi
