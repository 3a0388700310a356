#include "proa/phi/core/half.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace proa::phi {
namespace {

// Drops the low `count` bits, rounding to nearest and ties to even.
uint32_t RoundOff(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

uint32_t HalfMagnitude(float magnitude) {
  if (std::isnan(magnitude)) return 0x7e00;
  if (magnitude >= 65520.0F) return 0x7c00;
  if (magnitude < 0x1p-14F) return static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  return RoundOff(std::bit_cast<uint32_t>(magnitude) - ((127U - 15) << 23), 13);
}

}  // namespace

Float16::Float16(float value)
    : bits((std::signbit(value) ? 0x8000 : 0) | HalfMagnitude(std::fabs(value))) {}

Float16::operator float() const {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude = std::numeric_limits<float>::infinity();
  if (exponent == 0) {
    magnitude = static_cast<float>(fraction) * 0x1p-24F;
  } else if (exponent < 31) {
    magnitude = std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  } else if (fraction != 0) {
    magnitude = std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value)
    : bits(std::isnan(value) ? 0x7fc0 : RoundOff(std::bit_cast<uint32_t>(value), 16)) {}

BFloat16::operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

}  // namespace proa::phi
