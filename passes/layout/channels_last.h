#ifndef PROA_PASSES_LAYOUT_CHANNELS_LAST_H_
#define PROA_PASSES_LAYOUT_CHANNELS_LAST_H_

#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"

namespace proa::passes {

// Runs convolutions with channels last, where a pixel's channels fill a vector, if the target has a
// tuned kernel for that. The ops after them that work in either layout follow suit, so a
// transfer_layout is left only where an image enters or leaves such a stretch. Constant folding and
// CSE tidy up afterwards.
Pass ChannelsLast(const Target& target);

}  // namespace proa::passes

#endif  // PROA_PASSES_LAYOUT_CHANNELS_LAST_H_
