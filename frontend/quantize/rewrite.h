// Puts Paddle's quantization ops into a model.

#ifndef PROA_FRONTEND_QUANTIZE_REWRITE_H_
#define PROA_FRONTEND_QUANTIZE_REWRITE_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "proa/frontend/quantize/float_model.h"
#include "proa/frontend/quantize/grid.h"

namespace proa::quantize {

// Quantizes the chosen layers, after which the model's layers and sites are stale. There are
// statistics for each site.
//
// Paddle's ops have one scale and no zero point. So a product and a sum bring each channel to its
// levels before quantize_linear, and a sum follows dequantize_linear. Passes fold all three away.
absl::Status QuantizeLayers(FloatModel& model, const std::vector<bool>& chosen,
                            absl::Span<const Statistics> statistics);

// Turns a program's constants back into the parameters and literals that Paddle's files have.
absl::Status ThawConstants(ir::Program& program);

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_REWRITE_H_
