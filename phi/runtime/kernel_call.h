#ifndef PROA_PHI_RUNTIME_KERNEL_CALL_H_
#define PROA_PHI_RUNTIME_KERNEL_CALL_H_

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

// One call of one kernel, in a profile.
struct KernelCall {
  const Step* step;
  std::string implementation;
  std::vector<TensorMeta> inputs;
  std::vector<TensorMeta> outputs;
  std::chrono::steady_clock::time_point start;
  std::chrono::nanoseconds duration;
  std::string_view op_name;  // Unlike the step, it outlives the plan.
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_KERNEL_CALL_H_
