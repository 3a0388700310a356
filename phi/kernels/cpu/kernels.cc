#include "proa/phi/kernels/cpu/kernels.h"

#include "proa/phi/kernels/cpu/attention.h"
#include "proa/phi/kernels/cpu/concat.h"
#include "proa/phi/kernels/cpu/conv.h"
#include "proa/phi/kernels/cpu/elementwise.h"
#include "proa/phi/kernels/cpu/layer_norm.h"
#include "proa/phi/kernels/cpu/lstm.h"
#include "proa/phi/kernels/cpu/matmul.h"
#include "proa/phi/kernels/cpu/onednn/kernels.h"
#include "proa/phi/kernels/cpu/pool.h"
#include "proa/phi/kernels/cpu/rearrange.h"
#include "proa/phi/kernels/cpu/reduce.h"
#include "proa/phi/kernels/cpu/resize.h"
#include "proa/phi/kernels/cpu/separable.h"
#include "proa/phi/kernels/cpu/softmax.h"
#include "proa/phi/kernels/cpu/upsampled.h"

namespace proa::phi::cpu {

void RegisterKernels(KernelRegistry& registry) {
  // First, so that it serves only what the others do not take.
  RegisterOneDnnKernels(registry);
  RegisterAttentionKernels(registry);
  RegisterConcatKernels(registry);
  RegisterConvKernels(registry);
  RegisterElementwiseKernels(registry);
  RegisterLayerNormKernels(registry);
  RegisterLstmKernels(registry);
  RegisterMatmulKernels(registry);
  RegisterPoolKernels(registry);
  RegisterRearrangeKernels(registry);
  RegisterReduceKernels(registry);
  RegisterResizeKernels(registry);
  RegisterSeparableKernels(registry);
  RegisterSoftmaxKernels(registry);
  RegisterUpsampledKernels(registry);
}

}  // namespace proa::phi::cpu
