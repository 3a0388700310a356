// Ops of Paddle 1 that Paddle 2 replaced by others, often of the same name with "_v2".

#ifndef PROA_FRONTEND_FORMATS_LEGACY_PADDLE1_OPS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_PADDLE1_OPS_H_

#include <string_view>

#include "proa/frontend/formats/legacy/compositions.h"

namespace proa::formats {

// Null if it is not one of those.
Composition FindPaddle1Op(std::string_view legacy_name);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_PADDLE1_OPS_H_
