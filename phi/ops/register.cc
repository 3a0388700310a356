#include "proa/phi/ops/register.h"

#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/resample_ops.h"

namespace proa::phi {

void RegisterOps(OpRegistry& registry) {
  RegisterActivationOps(registry);
  RegisterConvOps(registry);
  RegisterCreationOps(registry);
  RegisterElementwiseOps(registry);
  RegisterFusedOps(registry);
  RegisterIndexingOps(registry);
  RegisterLinalgOps(registry);
  RegisterManipulationOps(registry);
  RegisterNormOps(registry);
  RegisterRecurrentOps(registry);
  RegisterReduceOps(registry);
  RegisterResampleOps(registry);
}

}  // namespace proa::phi
