#ifndef PROA_TOOLS_PROA_INSPECT_H_
#define PROA_TOOLS_PROA_INSPECT_H_

#include <string>

#include "absl/status/status.h"

namespace proa::cli {

struct InspectOptions {
  std::string model;
  bool parameters = false;  // List each, and not only their total.
  std::string device = "cpu";
};

// `proa inspect`. A model with unsupported ops is no error.
absl::Status Inspect(const InspectOptions& options);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_INSPECT_H_
