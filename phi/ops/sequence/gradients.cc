// Packed batches come only from the models that Paddle 1 saved for inference. A gradient through
// one is an error, where `gradient: none` would silently make it zero.

#include "proa/phi/core/status.h"
#include "proa/phi/ops/sequence_rules.h"
#include "proa/phi/ops/support/error.h"

namespace proa::phi {
namespace {

[[noreturn]] void Refuse() {
  throw Error(Unsupported("Paddle 1's ops on sequences with a LoD have no gradient"));
}

}  // namespace

void SequencePadGradient(const SequencePadAttrs& attrs, GradientContext& context) { Refuse(); }
void SequenceUnpadGradient(const SequenceUnpadAttrs& attrs, GradientContext& context) { Refuse(); }
void SequencePoolGradient(const SequencePoolAttrs& attrs, GradientContext& context) { Refuse(); }
void SequenceLstmGradient(const SequenceLstmAttrs& attrs, GradientContext& context) { Refuse(); }
void SequenceGruGradient(const SequenceGruAttrs& attrs, GradientContext& context) { Refuse(); }

}  // namespace proa::phi
