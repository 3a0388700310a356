#ifndef PROA_TOOLS_PROA_QUANTIZE_H_
#define PROA_TOOLS_PROA_QUANTIZE_H_

#include <string>

#include "absl/status/status.h"

namespace proa::cli {

struct QuantizeOptions {
  std::string model;
  std::string samples;
  std::string output_dir;
  double max_error = 0;
  int threads = 1;
  bool json = false;
};

// `proa quantize`.
absl::Status Quantize(const QuantizeOptions& options);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_QUANTIZE_H_
