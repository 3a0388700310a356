#include "proa/phi/ops/register_rules.h"

#include "proa/phi/ops/activation_rules.h"
#include "proa/phi/ops/backward_rules.h"
#include "proa/phi/ops/blocks_rules.h"
#include "proa/phi/ops/broadcast_rules.h"
#include "proa/phi/ops/composite_rules.h"
#include "proa/phi/ops/conv_rules.h"
#include "proa/phi/ops/creation_rules.h"
#include "proa/phi/ops/ctc_rules.h"
#include "proa/phi/ops/deformable_rules.h"
#include "proa/phi/ops/detection_rules.h"
#include "proa/phi/ops/elementwise_rules.h"
#include "proa/phi/ops/fused_rules.h"
#include "proa/phi/ops/indexing_rules.h"
#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/loss_rules.h"
#include "proa/phi/ops/manipulation_rules.h"
#include "proa/phi/ops/norm_rules.h"
#include "proa/phi/ops/optimizer_rules.h"
#include "proa/phi/ops/random_rules.h"
#include "proa/phi/ops/recurrent_rules.h"
#include "proa/phi/ops/reduce_rules.h"
#include "proa/phi/ops/resample_rules.h"
#include "proa/phi/ops/selection_rules.h"
#include "proa/phi/ops/sequence_rules.h"
#include "proa/phi/ops/spectral_rules.h"
#include "proa/phi/ops/unary_rules.h"

namespace proa::phi {

void RegisterRules(RuleRegistry& rules) {
  RegisterActivationRules(rules);
  RegisterBackwardRules(rules);
  RegisterBlocksRules(rules);
  RegisterBroadcastRules(rules);
  RegisterCompositeRules(rules);
  RegisterConvRules(rules);
  RegisterCreationRules(rules);
  RegisterCtcRules(rules);
  RegisterDeformableRules(rules);
  RegisterDetectionRules(rules);
  RegisterElementwiseRules(rules);
  RegisterFusedRules(rules);
  RegisterIndexingRules(rules);
  RegisterLinalgRules(rules);
  RegisterLossRules(rules);
  RegisterManipulationRules(rules);
  RegisterNormRules(rules);
  RegisterOptimizerRules(rules);
  RegisterRandomRules(rules);
  RegisterRecurrentRules(rules);
  RegisterReduceRules(rules);
  RegisterResampleRules(rules);
  RegisterSelectionRules(rules);
  RegisterSequenceRules(rules);
  RegisterSpectralRules(rules);
  RegisterUnaryRules(rules);
}

}  // namespace proa::phi
