// The fusions. They apply to float32, and never merge an op whose result is needed elsewhere too.

#ifndef PROA_PASSES_FUSE_FUSE_H_
#define PROA_PASSES_FUSE_FUSE_H_

#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"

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

// Joins matmul, softmax and matmul over [batch, heads, length, features], with a scale and a mask
// between them. It comes before FuseEpilogues, and leaves transposes for Canonicalize to cancel.
Pass FuseAttention(const Target& target);

// Joins a layer norm with an add before it that no epilogue or chain has taken. The sum is still
// there for others to read.
Pass FuseResidualNorm(const Target& target);

// These come after ChannelsLast, in this order.

// The squeeze of squeeze-excite: a depthwise convolution sums its channels as it writes them, and
// the means of a widening pointwise one are worked out from its input's.
Pass FuseSqueeze();

// Joins a depthwise convolution with the pointwise ones before and after it.
Pass FuseSeparable();

// Moves nearest-neighbour enlarging by a power of 2 into the chain or concat that reads it.
Pass FuseUpsampling();

// Has a convolution put its input together a band at a time: from the pieces of a concat, and with
// the gate of squeeze-excite applied.
Pass FuseGathering();

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_FUSE_H_
