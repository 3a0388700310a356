#ifndef PROA_TOOLS_PROA_SUGGEST_H_
#define PROA_TOOLS_PROA_SUGGEST_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace proa::cli {

// " (did you mean 'image'?)" if one of `names` is spelt much like `typed`, and otherwise empty.
std::string Suggestion(std::string_view typed, absl::Span<const std::string> names);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_SUGGEST_H_
