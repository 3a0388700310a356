// Passes that give products and tensors narrow types. They come after ChannelsLast, and before any
// block is made. Each changes an op only if the target has a tuned kernel for the result.

#ifndef PROA_PASSES_PRECISION_PRECISION_H_
#define PROA_PASSES_PRECISION_PRECISION_H_

#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"

namespace proa::passes {

// Finds the products whose factors both hold 8-bit levels, times constant scales, and has them
// multiply the levels themselves.
//
// Until here a quantized model is plain float32 arithmetic around round_to_range, and its weights
// are folded like any others. So the pass knows none of the forms in which Paddle saves one. It
// recovers the levels from the weights' values, which proves that nothing is lost.
Pass UseIntegers(const Target& target);

// If the target's precision is bfloat16, rounds the factors of products with constant weights to
// that. Sums and all other arithmetic stay float32.
Pass UseBfloat16(const Target& target);

// Has each narrow tensor written by the op that computes it, and read by the ops that use it, with
// no float32 copy between them.
Pass FuseConversions(const Target& target);

}  // namespace proa::passes

#endif  // PROA_PASSES_PRECISION_PRECISION_H_
