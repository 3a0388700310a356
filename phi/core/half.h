// The two 16-bit floats. They are storage: arithmetic goes through float.

#ifndef PROA_PHI_CORE_HALF_H_
#define PROA_PHI_CORE_HALF_H_

#include <cstdint>

namespace proa::phi {

struct Float16 {
  Float16() = default;
  explicit Float16(float value);  // Rounds to nearest, ties to even.
  explicit operator float() const;

  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);  // Rounds to nearest, ties to even.
  explicit operator float() const;

  uint16_t bits;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_HALF_H_
