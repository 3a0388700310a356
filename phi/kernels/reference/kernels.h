// The reference kernels: plain, single-threaded C++ for every op, and the oracle for all others.

#ifndef PROA_PHI_KERNELS_REFERENCE_KERNELS_H_
#define PROA_PHI_KERNELS_REFERENCE_KERNELS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// Every family's. To link less, call one of those below, and depend on that family's target.
void RegisterKernels(KernelRegistry& registry);

void RegisterActivationKernels(KernelRegistry& registry);
void RegisterBackwardKernels(KernelRegistry& registry);
void RegisterBroadcastKernels(KernelRegistry& registry);
void RegisterConvKernels(KernelRegistry& registry);
void RegisterCreationKernels(KernelRegistry& registry);
void RegisterCtcKernels(KernelRegistry& registry);
void RegisterDeformableKernels(KernelRegistry& registry);
void RegisterDetectionKernels(KernelRegistry& registry);
void RegisterElementwiseKernels(KernelRegistry& registry);
void RegisterFusedKernels(KernelRegistry& registry);
void RegisterIndexingKernels(KernelRegistry& registry);
void RegisterLinalgKernels(KernelRegistry& registry);
void RegisterLossKernels(KernelRegistry& registry);
void RegisterManipulationKernels(KernelRegistry& registry);
void RegisterNormKernels(KernelRegistry& registry);
void RegisterOptimizerKernels(KernelRegistry& registry);
void RegisterRandomKernels(KernelRegistry& registry);
void RegisterRecurrentKernels(KernelRegistry& registry);
void RegisterReduceKernels(KernelRegistry& registry);
void RegisterResampleKernels(KernelRegistry& registry);
void RegisterSelectionKernels(KernelRegistry& registry);
void RegisterSequenceKernels(KernelRegistry& registry);
void RegisterSpectralKernels(KernelRegistry& registry);
void RegisterUnaryKernels(KernelRegistry& registry);

// Gives `backend` a kernel for each composite op, which runs the op's decomposition on the kernels
// that are in the registry by now: that back end's, or else the reference ones.
void RegisterCompositeKernels(KernelRegistry& registry, Backend backend);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_KERNELS_H_
