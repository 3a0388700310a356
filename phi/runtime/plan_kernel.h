#ifndef PROA_PHI_RUNTIME_PLAN_KERNEL_H_
#define PROA_PHI_RUNTIME_PLAN_KERNEL_H_

#include <memory>
#include <vector>

#include "proa/phi/core/kernel.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

// One tensor among the outputs of an op.
struct OutputPlace {
  int output;
  int member;  // Of a list; otherwise 0.
};

// A plan for the CPU as the bound kernel of one op. It takes all of the op's inputs, where they
// lie, and its results are copied to `places`. `resizes` is for a data-dependent op.
std::shared_ptr<const BoundKernel> AsKernel(std::shared_ptr<const Plan> plan,
                                            std::vector<OutputPlace> places, bool resizes);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_PLAN_KERNEL_H_
