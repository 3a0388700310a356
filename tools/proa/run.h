#ifndef PROA_TOOLS_PROA_RUN_H_
#define PROA_TOOLS_PROA_RUN_H_

#include <string>

#include "absl/status/status.h"
#include "proa/tools/proa/session.h"

namespace proa::cli {

struct RunOptions {
  SessionOptions session;
  std::string output_dir;  // Nothing is written if it is empty.
};

// `proa run`.
absl::Status Run(const RunOptions& options);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_RUN_H_
