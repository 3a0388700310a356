#ifndef PROA_PHI_KERNELS_CPU_REDUCE_AXIS_RUN_H_
#define PROA_PHI_KERNELS_CPU_REDUCE_AXIS_RUN_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/reduce/axis_sum.h"

namespace proa::phi::cpu {

// The neighbouring axes [begin, end), which a reduction can take as one.
struct AxisRun {
  // Of an op whose inputs are a tensor and its axes. Nothing unless those are constants, and stand
  // side by side.
  static std::optional<AxisRun> Of(const PrepareArgs& args);

  AxisSum::Extents ExtentsOf(absl::Span<const int64_t> shape) const {
    return {Product(shape.first(begin)), Product(shape.subspan(begin, end - begin)),
            Product(shape.subspan(end))};
  }

  int64_t begin;
  int64_t end;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_REDUCE_AXIS_RUN_H_
