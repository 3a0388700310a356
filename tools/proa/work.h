#ifndef PROA_TOOLS_PROA_WORK_H_
#define PROA_TOOLS_PROA_WORK_H_

#include "proa/phi/runtime/kernel_call.h"

namespace proa::cli {

// What a call has to do, going by its shapes alone.
struct Work {
  // The multiplications and additions of its convolutions and matrix products, done directly.
  double flops = 0;
  // Each input read once, and each output written once.
  double bytes = 0;
};

Work WorkOf(const phi::KernelCall& call);

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_WORK_H_
