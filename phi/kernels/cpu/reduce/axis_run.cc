#include "proa/phi/kernels/cpu/reduce/axis_run.h"

#include <algorithm>

namespace proa::phi::cpu {

// The shape rule has checked that the axes are distinct.
std::optional<AxisRun> AxisRun::Of(const PrepareArgs& args) {
  const TensorMeta& x = args.inputs[0].meta;
  if (!x.ranked || x.rank() == 0) return std::nullopt;
  Shape axes;
  for (const StaticOperand& operand : args.inputs.list(1)) {
    if (!operand.constant.defined()) return std::nullopt;
    for (int64_t i = 0; i < operand.constant.numel(); ++i) {
      const auto axis = operand.constant.view().ScalarAt(i).as<int64_t>();
      if (axis < -x.rank() || axis >= x.rank()) return std::nullopt;
      axes.push_back(axis < 0 ? axis + x.rank() : axis);
    }
  }
  if (axes.empty()) return AxisRun{0, x.rank()};
  const auto [first, last] = std::ranges::minmax(axes);
  if (last - first + 1 != std::ssize(axes)) return std::nullopt;
  return AxisRun{first, last + 1};
}

}  // namespace proa::phi::cpu
