#include "proa/phi/core/kernel.h"

namespace proa::phi {

Shape BindArgs::ints(int input) const {
  Shape joined;
  for (const TensorView& tensor : inputs.list(input)) {
    for (int64_t i = 0; i < tensor.numel(); ++i) joined.push_back(tensor.ScalarAt(i).as<int64_t>());
  }
  return joined;
}

}  // namespace proa::phi
