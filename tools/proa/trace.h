#ifndef PROA_TOOLS_PROA_TRACE_H_
#define PROA_TOOLS_PROA_TRACE_H_

#include <string>

#include "absl/types/span.h"
#include "proa/phi/runtime/kernel_call.h"

namespace proa::cli {

// One run in Chrome's trace event format, which Perfetto and chrome://tracing open.
std::string ChromeTrace(absl::Span<const phi::KernelCall> calls);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_TRACE_H_
