#ifndef PROA_PHI_KERNELS_CPU_RNN_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_RNN_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// rnn in float32, with constant weights.
void RegisterRnnKernels(KernelRegistry& registry);
// viterbi_decode in float32.
void RegisterViterbiKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_RNN_REGISTER_H_
