#ifndef PROA_PHI_TESTING_CHAINS_H_
#define PROA_PHI_TESTING_CHAINS_H_

#include <string_view>

#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {

// Throws if the text is malformed.
inline Chain ParseChain(std::string_view text) { return Ok(Chain::Parse(text)); }

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_CHAINS_H_
