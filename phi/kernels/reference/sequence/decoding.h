#ifndef PROA_PHI_KERNELS_REFERENCE_SEQUENCE_DECODING_H_
#define PROA_PHI_KERNELS_REFERENCE_SEQUENCE_DECODING_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// viterbi_decode, crf_decoding, gather_tree and sequence_ctc_align.
void RegisterDecodingKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SEQUENCE_DECODING_H_
