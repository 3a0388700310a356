// What batch_norm's gradient and decomposition share.

#ifndef PROA_PHI_OPS_NORM_BATCH_NORM_H_
#define PROA_PHI_OPS_NORM_BATCH_NORM_H_

#include "proa/phi/ops/norm_ops.h"

namespace proa::phi::batch_norm {

inline bool UsesRunningStatistics(const BatchNormAttrs& attrs) {
  return attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics);
}

}  // namespace proa::phi::batch_norm

#endif  // PROA_PHI_OPS_NORM_BATCH_NORM_H_
