// Tells a quantized program from a float one.

#ifndef PROA_FRONTEND_FORMATS_WEIGHTS_QUANTIZED_H_
#define PROA_FRONTEND_FORMATS_WEIGHTS_QUANTIZED_H_

#include "absl/strings/match.h"
#include "proa/ir/core/program.h"

namespace proa::formats {

// The first op that quantizes or dequantizes, in any of Paddle's forms; null if there is none.
inline const ir::Operation* FindQuantization(const ir::Program& program) {
  const ir::Operation* first = nullptr;
  program.body().Walk([&](const ir::Operation* operation) {
    if (first == nullptr && absl::StrContains(operation->name(), "quantize")) first = operation;
  });
  return first;
}

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WEIGHTS_QUANTIZED_H_
