// A program on //phi and nothing else, for layers_test.

#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/reference/kernels.h"

int main() {
  proa::phi::KernelRegistry kernels;
  proa::phi::reference::RegisterKernels(kernels);
  proa::phi::cpu::RegisterKernels(kernels);
}
