#include "proa/phi/kernels/cpu/kernels.h"

#include "proa/phi/kernels/cpu/attention/register.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/detection/register.h"
#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/gemm/register.h"
#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/norm/softmax.h"
#include "proa/phi/kernels/cpu/onednn/kernels.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/kernels/cpu/simd/extensions.h"

namespace proa::phi::cpu {

void RegisterKernels(KernelRegistry& registry) {
  RegisterOneDnnKernels(registry);
  RegisterAnyAllKernels(registry);
  RegisterAttentionKernels(registry);
  RegisterConcatKernels(registry);
  RegisterConvBlockKernels(registry);
  RegisterConvKernels(registry);
  RegisterElementwiseKernels(registry);
  RegisterExtremeKernels(registry);
  RegisterFillKernels(registry);
  RegisterGatherKernels(registry);
  RegisterGridSampleKernels(registry);
  RegisterGroupNormKernels(registry);
  RegisterIndexedPoolKernels(registry);
  RegisterInterpolationKernels(registry);
  RegisterLayerNormKernels(registry);
  RegisterMatmulKernels(registry);
  RegisterNearestKernels(registry);
  RegisterPadKernels(registry);
  RegisterPoolKernels(registry);
  RegisterRearrangeKernels(registry);
  RegisterReduceKernels(registry);
  RegisterRetypeKernels(registry);
  RegisterRnnKernels(registry);
  RegisterRoiAlignKernels(registry);
  RegisterSoftmaxKernels(registry);
  RegisterSortKernels(registry);
  RegisterSuppressionKernels(registry);
  RegisterUnfoldKernels(registry);
  RegisterViterbiKernels(registry);
  RegisterYoloBoxKernels(registry);
}

bool HasVnni() { return UsedExtensions().avx512_vnni || UsedExtensions().avx_vnni; }

bool HasBfloat16() { return UsedExtensions().avx512_bf16; }

}  // namespace proa::phi::cpu
