#include "proa/phi/kernels/cpu/onednn/kernels.h"

#include "proa/phi/kernels/cpu/onednn/conv.h"
#include "proa/phi/kernels/cpu/onednn/matmul.h"

namespace proa::phi::cpu {

void RegisterOneDnnKernels(KernelRegistry& registry) {
  onednn::RegisterConvKernels(registry);
  onednn::RegisterMatmulKernels(registry);
}

}  // namespace proa::phi::cpu
