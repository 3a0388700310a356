// The fusions. Each makes an op only if the target has a kernel that accepts it, and never merges
// an op whose result is needed elsewhere too.

#ifndef PROA_PASSES_FUSE_FUSE_H_
#define PROA_PASSES_FUSE_FUSE_H_

#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"

namespace proa::passes {

// Rewrites inference batch_norm and prelu, where their parameters are constants, as elementwise ops
// that broadcast. The passes below then need no case for either.
Pass ExpandChannelOps(const Target& target);

// Makes Paddle's three ops for padding an image one, which works in either layout. Zeros before a
// convolution become its own padding.
Pass FoldPadding(const Target& target);

// Folds constant scales and shifts, each one number or one for each channel, into the weights and
// bias of the convolution or matmul before them.
Pass FoldAffine(const Target& target);

// Adds up the filters of two convolutions of one image whose results are added, if the windows of
// one lie within those of the other.
Pass MergeBranches(const Target& target);

// Moves any elementwise work that follows a convolution or matmul into its epilogue.
Pass FuseEpilogues(const Target& target);
// Its pattern, for one elementwise op.
absl::StatusOr<bool> MoveIntoEpilogue(const Target& target, ir::Operation* user,
                                      ir::Rewriter& rewriter);

// Joins elementwise ops into chains.
Pass FuseElementwise(const Target& target);

// Joins matmul, softmax and matmul, with any scales and masks between them. A causal mask is not
// built at all, nor are the copies of keys and values that several heads share. It comes before
// FuseEpilogues, and leaves transposes for Canonicalize to cancel.
Pass FuseAttention(const Target& target);

// Joins a layer norm with an add before it that no epilogue or chain has taken. The sum is still
// there for others to read.
Pass FuseResidualNorm(const Target& target);

// Works out the means of a widening pointwise convolution's channels from those of its input. It
// comes after ChannelsLast.
Pass HoistChannelMean(const Target& target);

// These make and grow convolution blocks. They come after ChannelsLast.

// A sink: a block sums its channels as it writes them, for a mean such as squeeze-excite's.
Pass FuseChannelMean(const Target& target);

// Stages: joins a depthwise convolution with the pointwise ones before and after it.
Pass FuseSeparable(const Target& target);

// A source: the chain, concat or convolution that reads a nearest-neighbour enlargement by a power
// of 2 reads the small image instead.
Pass FuseUpsampling(const Target& target);

// A source: a convolution reads the pieces of a concat where they lie, and applies the gate of
// squeeze-excite, so that neither result is stored.
Pass FuseConcatConv(const Target& target);

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_FUSE_H_
