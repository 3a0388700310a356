#ifndef PROA_FRONTEND_FORMATS_PIR_PADDLE_FORMS_H_
#define PROA_FRONTEND_FORMATS_PIR_PADDLE_FORMS_H_

#include "absl/status/status.h"
#include "proa/ir/core/program.h"

namespace proa::formats {

// Whether this is a use of a composite op that Paddle's kernel does not take, and which must
// therefore be saved decomposed.
bool NeedsDecomposingForPaddle(const ir::Operation& operation);

// Rewrites the uses of Paddle's ops that are valid here, but that Paddle refuses or gets wrong.
absl::Status ToPaddleForms(ir::Program& program);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_PADDLE_FORMS_H_
