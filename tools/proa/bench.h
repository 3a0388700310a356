#ifndef PROA_TOOLS_PROA_BENCH_H_
#define PROA_TOOLS_PROA_BENCH_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proa/tools/proa/session.h"

namespace proa::cli {

struct BenchOptions {
  SessionOptions session;
  std::vector<std::string> shapes;  // Each NAME=1x3x640x640.
  int warmup = 2;
  int runs = 0;     // For about two seconds if 0.
  int callers = 0;  // Threads that call at once, for the throughput; that is left out if 0.
  bool profile = false;
  int top = 25;
  std::string trace;  // A file to write, unless empty.
};

// `proa bench`.
absl::Status Bench(const BenchOptions& options);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_BENCH_H_
