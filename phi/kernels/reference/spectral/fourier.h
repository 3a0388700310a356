#ifndef PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_
#define PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_

#include <complex>

#include "absl/status/status.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/reference/support/lines.h"

namespace proa::phi::reference {

// Replaces each line of `data` with its discrete Fourier transform, or its unscaled inverse one,
// times `scale`. It takes O(n log n) for any length n.
absl::Status TransformLines(std::complex<double>* data, const Lines& lines, bool forward,
                            double scale, Team& team);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_
