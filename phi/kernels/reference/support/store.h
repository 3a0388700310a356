// Writes to a tensor whose dtype is known only at run time. Values change type by Convert.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_STORE_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_STORE_H_

#include <cstdint>

#include "proa/phi/core/scalar.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi::reference {

void Store(const Scalar& value, const TensorView& out, int64_t index);

// Each element of `x`, to an `out` that has as many. With one dtype, they may be one buffer.
void StoreAll(const TensorView& x, const TensorView& out);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_STORE_H_
