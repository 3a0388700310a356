#ifndef PROA_PHI_KERNELS_REFERENCE_LINALG_KERNELS_H_
#define PROA_PHI_KERNELS_REFERENCE_LINALG_KERNELS_H_

#include "proa/phi/ops/geometry/matmul_dims.h"

namespace proa::phi::reference {

// T is one of NumberTypes. Integers wrap.
template <typename T>
void MultiplyMatrices(const MatmulDims& dims, const T* x, const T* y, T* out);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_LINALG_KERNELS_H_
