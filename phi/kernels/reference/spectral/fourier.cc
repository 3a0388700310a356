#include "proa/phi/kernels/reference/spectral/fourier.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>
#include <vector>

#include "proa/phi/core/status.h"
#include "unsupported/Eigen/FFT"

namespace proa::phi::reference {
namespace {

using Complex = std::complex<double>;

bool HasLargePrimeFactor(int64_t size) {
  constexpr int64_t kLargestSmallPrime = 23;
  for (int64_t factor = 2; factor <= kLargestSmallPrime; ++factor) {
    while (size % factor == 0) size /= factor;
  }
  return size > 1;
}

// Eigen's FFT of one size, for one thread. That takes quadratic time in a prime factor, so a size
// with a large one becomes a convolution whose size is a power of two (Bluestein, 1970).
class Fourier {
 public:
  Fourier(int64_t size, bool forward) : size_(size), forward_(forward) {
    fft_.SetFlag(Eigen::FFT<double>::Unscaled);
    const bool convolves = HasLargePrimeFactor(size);
    buffer_.resize(convolves ? std::bit_ceil<uint64_t>(2 * size - 1) : size);
    spare_.resize(buffer_.size());
    if (convolves) {
      const double angle = (forward ? -1 : 1) * std::numbers::pi / static_cast<double>(size);
      const int64_t room = std::ssize(buffer_);
      for (int64_t k = 0; k < size; ++k) {
        // The square is kept within one turn, where it is exact.
        chirp_.push_back(std::polar(1.0, angle * static_cast<double>(k * k % (2 * size))));
        buffer_[k] = buffer_[(room - k) % room] = std::conj(chirp_[k]) / static_cast<double>(room);
      }
      Transform(!forward);
      filter_ = buffer_;
    }
    // Eigen allocates its plan on first use, which must not be in a task, since it may throw.
    Transform(forward);
  }

  void Apply(Complex* line, int64_t stride, double scale) {
    for (int64_t k = 0; k < size_; ++k) buffer_[k] = line[k * stride];
    if (!chirp_.empty()) {
      std::fill(buffer_.begin() + size_, buffer_.end(), 0);
      MultiplyBy(chirp_);
      Transform(!forward_);
      MultiplyBy(filter_);
    }
    Transform(forward_);
    MultiplyBy(chirp_);
    for (int64_t k = 0; k < size_; ++k) line[k * stride] = buffer_[k] * scale;
  }

 private:
  void MultiplyBy(const std::vector<Complex>& factors) {
    for (size_t k = 0; k < factors.size(); ++k) buffer_[k] *= factors[k];
  }

  void Transform(bool forward) {
    if (buffer_.size() == 1) return;  // Eigen needs two elements or more.
    if (forward) {
      fft_.fwd(spare_.data(), buffer_.data(), std::ssize(buffer_));
    } else {
      fft_.inv(spare_.data(), buffer_.data(), std::ssize(buffer_));
    }
    buffer_.swap(spare_);
  }

  int64_t size_;
  bool forward_;
  Eigen::FFT<double> fft_;
  std::vector<Complex> buffer_;
  std::vector<Complex> spare_;
  std::vector<Complex> chirp_;   // Empty unless this is a convolution.
  std::vector<Complex> filter_;  // The scaled transform of the chirp's conjugate.
};

}  // namespace

absl::Status TransformLines(Complex* data, const Lines& lines, bool forward, double scale,
                            Team& team) {
  // Eigen counts in int, and a convolution is up to four times as long as its line.
  constexpr int64_t kMaxSize = int64_t{1} << 28;
  constexpr int64_t kElementsPerTask = 2048;
  if (lines.size == 0 || lines.count() == 0) return absl::OkStatus();
  if (lines.size > kMaxSize) {
    return Unsupported("cannot transform ", lines.size, " elements; the limit is ", kMaxSize);
  }
  std::vector<Fourier> transforms(std::min<int64_t>(team.size(), lines.count()),
                                  Fourier(lines.size, forward));
  team.ParallelFor(lines.count(), 1 + (kElementsPerTask / lines.size),
                   [&](int64_t begin, int64_t end, int task) {
                     for (int64_t line = begin; line < end; ++line) {
                       transforms[task].Apply(data + lines.start(line), lines.stride, scale);
                     }
                   });
  return absl::OkStatus();
}

}  // namespace proa::phi::reference
