#include "proa/phi/ops/register.h"

#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/backward_ops.h"
#include "proa/phi/ops/blocks_ops.h"
#include "proa/phi/ops/broadcast_ops.h"
#include "proa/phi/ops/composite_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/ctc_ops.h"
#include "proa/phi/ops/deformable_ops.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/ops/random_ops.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/resample_ops.h"
#include "proa/phi/ops/selection_ops.h"
#include "proa/phi/ops/sequence_ops.h"
#include "proa/phi/ops/spectral_ops.h"
#include "proa/phi/ops/unary_ops.h"

namespace proa::phi {

void RegisterOps(OpRegistry& registry) {
  RegisterActivationOps(registry);
  RegisterBackwardOps(registry);
  RegisterBlocksOps(registry);
  RegisterBroadcastOps(registry);
  RegisterCompositeOps(registry);
  RegisterConvOps(registry);
  RegisterCreationOps(registry);
  RegisterCtcOps(registry);
  RegisterDeformableOps(registry);
  RegisterDetectionOps(registry);
  RegisterElementwiseOps(registry);
  RegisterFusedOps(registry);
  RegisterIndexingOps(registry);
  RegisterLinalgOps(registry);
  RegisterLossOps(registry);
  RegisterManipulationOps(registry);
  RegisterNormOps(registry);
  RegisterOptimizerOps(registry);
  RegisterRandomOps(registry);
  RegisterRecurrentOps(registry);
  RegisterReduceOps(registry);
  RegisterResampleOps(registry);
  RegisterSelectionOps(registry);
  RegisterSequenceOps(registry);
  RegisterSpectralOps(registry);
  RegisterUnaryOps(registry);
}

}  // namespace proa::phi
