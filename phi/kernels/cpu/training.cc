#include "proa/phi/kernels/cpu/training.h"

#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/optimizer/register.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/kernels/cpu/reduce/register.h"

namespace proa::phi::cpu {

void RegisterTrainingKernels(KernelRegistry& registry) {
  RegisterActivationGradKernels(registry);
  RegisterBatchNormKernels(registry);
  RegisterCrossEntropyKernels(registry);
  RegisterNchwConvKernels(registry);
  RegisterLayerNormGradKernels(registry);
  RegisterOptimizerKernels(registry);
  RegisterNchwPoolKernels(registry);
  RegisterSumToKernels(registry);
}

}  // namespace proa::phi::cpu
