#ifndef PROA_FRONTEND_FORMATS_WEIGHTS_PDIPARAMS_H_
#define PROA_FRONTEND_FORMATS_WEIGHTS_PDIPARAMS_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "proa/frontend/formats/io/byte_stream.h"
#include "proa/ir/core/program.h"

namespace proa::formats {

// Fills program.parameters() from a .pdiparams file, which must hold exactly one record for each
// name among the program's parameter ops, in sorted order and of the same dtype and shape.
// A quantized program may also have them as Paddle's quantizer stores them.
absl::Status ReadParameters(ByteStream& stream, ir::Program& program);

// The same from a file for each parameter, which `open` gives by the parameter's name.
absl::Status ReadSeparateParameters(
    absl::FunctionRef<absl::StatusOr<ByteStream>(std::string_view)> open, ir::Program& program);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WEIGHTS_PDIPARAMS_H_
