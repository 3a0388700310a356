#include "proa/phi/kernels/reference/spectral/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

namespace proa::phi::reference {
namespace {

using Complex = Fourier::Complex;

// Without the checks for infinities that make std::complex's product slow.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

int64_t RoomFor(uint64_t size) {
  return static_cast<int64_t>(std::has_single_bit(size) ? size : std::bit_ceil(2 * size - 1));
}

}  // namespace

Fourier::Fourier(int64_t size, bool forward) : size_(size), room_(RoomFor(size)) {
  const auto root = [&](int64_t k, int64_t n) {
    const double turns = static_cast<double>(forward ? -k : k) / static_cast<double>(n);
    return std::polar(1.0, 2 * std::numbers::pi * turns);
  };
  roots_.resize(room_ / 2);
  for (int64_t k = 0; k < room_ / 2; ++k) roots_[k] = root(k, room_);
  if (room_ == size) return;
  chirp_.resize(size);
  filter_.resize(room_);
  // The square is kept within one turn, where it is exact.
  for (int64_t k = 0, square = 0; k < size; square = (square + 2 * k + 1) % (2 * size), ++k) {
    chirp_[k] = root(square, 2 * size);
    filter_[k] = filter_[(room_ - k) % room_] = std::conj(chirp_[k]) / static_cast<double>(room_);
  }
  Butterflies(filter_.data());
}

void Fourier::Apply(Complex* line) const {
  if (room_ == size_) {
    Butterflies(line);
    return;
  }
  for (int64_t k = 0; k < size_; ++k) line[k] = Times(line[k], chirp_[k]);
  std::fill(line + size_, line + room_, 0);
  Butterflies(line);
  // Between two conjugations, the same transform is its own inverse.
  for (int64_t k = 0; k < room_; ++k) line[k] = std::conj(Times(line[k], filter_[k]));
  Butterflies(line);
  for (int64_t k = 0; k < size_; ++k) line[k] = Times(std::conj(line[k]), chirp_[k]);
}

void Fourier::Butterflies(Complex* line) const {
  for (int64_t i = 1, reversed = 0; i < room_; ++i) {
    int64_t bit = room_ / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(line[i], line[reversed]);
  }
  for (int64_t half = 1; half < room_; half *= 2) {
    const int64_t step = room_ / (2 * half);
    for (Complex* group = line; group < line + room_; group += 2 * half) {
      for (int64_t k = 0; k < half; ++k) {
        const Complex odd = Times(group[half + k], roots_[k * step]);
        group[half + k] = group[k] - odd;
        group[k] += odd;
      }
    }
  }
}

}  // namespace proa::phi::reference
