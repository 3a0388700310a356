#ifndef PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_
#define PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_

#include <complex>
#include <cstdint>
#include <vector>

namespace proa::phi::reference {

// The unscaled discrete Fourier transform of one size, in O(n log n) for any n: by halving if n is
// a power of two, and otherwise as a convolution of such a size (Bluestein, 1970). Thread-safe.
class Fourier {
 public:
  using Complex = std::complex<double>;

  Fourier(int64_t size, bool forward);

  // The elements that Apply needs room for.
  int64_t room() const { return room_; }
  // Transforms the first `size` elements in place.
  void Apply(Complex* line) const;

 private:
  // The transform of size room().
  void Butterflies(Complex* line) const;

  int64_t size_;
  int64_t room_;
  std::vector<Complex> roots_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;  // The scaled transform of the chirp's conjugate.
};

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SPECTRAL_FOURIER_H_
