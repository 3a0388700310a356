#ifndef PROA_TOOLS_PROA_COMMAND_LINE_H_
#define PROA_TOOLS_PROA_COMMAND_LINE_H_

#include "absl/status/status.h"

namespace proa::cli {

// Parses the arguments and runs the command that they name, or prints the help that they ask for.
absl::Status Dispatch(int argc, const char* const* argv);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_COMMAND_LINE_H_
