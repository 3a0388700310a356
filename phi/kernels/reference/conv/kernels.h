#ifndef PROA_PHI_KERNELS_REFERENCE_CONV_KERNELS_H_
#define PROA_PHI_KERNELS_REFERENCE_CONV_KERNELS_H_

#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::reference {

// The convolution, or its transpose, of an op whose inputs are an image, a filter and, if it is
// transposed, the output's size. T is float or double.
template <typename T>
void Convolve(const ConvSpec& spec, const KernelArgs& args, T* out);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_CONV_KERNELS_H_
