// The fusions. They apply to float32, and never merge an op whose result is needed elsewhere too.

#ifndef PROA_PASSES_FUSE_FUSE_H_
#define PROA_PASSES_FUSE_FUSE_H_

#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Rewrites inference batch_norm and prelu, where their parameters are constants, as elementwise ops
// that broadcast. The passes below then need no case for either.
Pass ExpandChannelOps();

// Folds constant scales and shifts, each one number or one for each channel, into the weights and
// bias of the convolution or matmul before them.
Pass FoldAffine();

// Moves any elementwise work that follows a convolution or matmul into its epilogue.
Pass FuseEpilogues();

// Joins elementwise ops into chains.
Pass FuseElementwise();

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_FUSE_H_
