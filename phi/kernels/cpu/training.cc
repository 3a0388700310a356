#include "proa/phi/kernels/cpu/training.h"

#include "proa/phi/kernels/cpu/activation_grad.h"
#include "proa/phi/kernels/cpu/batch_norm.h"
#include "proa/phi/kernels/cpu/cross_entropy.h"
#include "proa/phi/kernels/cpu/fed_conv.h"
#include "proa/phi/kernels/cpu/layer_norm_grad.h"
#include "proa/phi/kernels/cpu/optimizer.h"
#include "proa/phi/kernels/cpu/planar_pool.h"
#include "proa/phi/kernels/cpu/sum_to.h"

namespace proa::phi::cpu {

void RegisterTrainingKernels(KernelRegistry& registry) {
  RegisterActivationGradKernels(registry);
  RegisterBatchNormKernels(registry);
  RegisterCrossEntropyKernels(registry);
  RegisterFedConvKernels(registry);
  RegisterLayerNormGradKernels(registry);
  RegisterOptimizerKernels(registry);
  RegisterPlanarPoolKernels(registry);
  RegisterSumToKernels(registry);
}

}  // namespace proa::phi::cpu
