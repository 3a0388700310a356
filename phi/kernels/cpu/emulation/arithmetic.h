// What the emulated instructions compute, with AVX2 and FMA.

#ifndef PROA_PHI_KERNELS_CPU_EMULATION_ARITHMETIC_H_
#define PROA_PHI_KERNELS_CPU_EMULATION_ARITHMETIC_H_

#include <array>
#include <cstdint>

namespace proa::phi::cpu::emulation {

// The bits of a zmm register, or of a tile's row.
using Vector = std::array<uint32_t, 16>;

// Adds to each lane the four products of a's unsigned and b's signed bytes, wrapping around.
void AddByteProducts(Vector& sums, const Vector& a, const Vector& b);

// Adds to each float the product of one half of the lanes of `a` and `b`, as bfloat16. A NaN in `a`
// wins over one in `b`, and that over one in `sums`. Rounding and denormals follow MXCSR.
enum class Half : uint8_t { kLow, kHigh };
void AddBfloat16Products(Vector& sums, const Vector& a, const Vector& b, Half half);

// Lane by lane, as floats. Rounding and denormals follow MXCSR.
void AddFloats(Vector& sums, const Vector& addends);

// The floats of `low` and then of `high` as bfloat16: to nearest even, with denormals as zero.
Vector ToBfloat16(const Vector& low, const Vector& high);

}  // namespace proa::phi::cpu::emulation

#endif  // PROA_PHI_KERNELS_CPU_EMULATION_ARITHMETIC_H_
