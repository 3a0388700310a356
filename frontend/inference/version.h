#ifndef PROA_FRONTEND_INFERENCE_VERSION_H_
#define PROA_FRONTEND_INFERENCE_VERSION_H_

#include <string_view>

namespace proa::inference {

// proa's own version, not that of a Paddle release.
constexpr std::string_view GetVersion() { return "0.1.0"; }

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_VERSION_H_
