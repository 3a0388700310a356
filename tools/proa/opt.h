#ifndef PROA_TOOLS_PROA_OPT_H_
#define PROA_TOOLS_PROA_OPT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace proa::cli {

struct OptOptions {
  std::string model;
  std::vector<std::string> passes;  // The pipeline of `opt_level` if there are none.
  int opt_level = 0;
  bool list = false;
  std::string print_after;
  bool verify_each = false;
  bool time = false;
  std::string output;  // Standard output if empty.
  std::string draw;    // A file to write, unless empty.
};

// `proa opt`.
absl::Status Opt(const OptOptions& options);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_OPT_H_
