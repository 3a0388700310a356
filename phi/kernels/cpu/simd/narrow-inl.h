// Loads and stores of uint8 and bfloat16 as vectors of floats. Include it after
// hwy/foreach_target.h.

#if defined(PROA_PHI_KERNELS_CPU_SIMD_NARROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_SIMD_NARROW_INL_H_
#undef PROA_PHI_KERNELS_CPU_SIMD_NARROW_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_SIMD_NARROW_INL_H_
#endif

#include <cstddef>
#include <cstdint>

#include "hwy/highway.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/kernels/cpu/simd/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

// Four vectors of floats narrow to one of bytes, so these work on groups of four. They are no
// array, which GCC would keep in memory.
struct Group {
  HWY_INLINE Floats operator[](int i) const { return i == 0 ? a : i == 1 ? b : i == 2 ? c : d; }

  Floats a, b, c, d;
};
inline constexpr int64_t kGroupLanes = 4 * kLanes;

// Each element's bits, in the low end of a lane.
template <typename Bits>
HWY_INLINE auto LoadBits(const Bits* from) {
  return hn::PromoteTo(kWords, hn::LoadU(hn::Rebind<Bits, FloatTag>(), from));
}

// The group of vector(0) to vector(3).
template <typename Function>
HWY_INLINE HWY_FLATTEN Group Each(const Function& vector) {
  return {vector(0), vector(1), vector(2), vector(3)};
}

HWY_INLINE Group LoadGroup(DType dtype, const void* from) {
  if (dtype == DType::kUint8) {
    return Each([bytes = static_cast<const uint8_t*>(from)](int i) HWY_ATTR {
      return hn::ConvertTo(kFloats, hn::BitCast(kInts, LoadBits(bytes + i * kLanes)));
    });
  }
  if (dtype == DType::kBFloat16) {
    return Each([halves = static_cast<const uint16_t*>(from)](int i) HWY_ATTR {
      return hn::BitCast(kFloats, hn::ShiftLeft<16>(LoadBits(halves + i * kLanes)));
    });
  }
  return Each([floats = static_cast<const float*>(from)](int i)
                  HWY_ATTR { return hn::LoadU(kFloats, floats + i * kLanes); });
}

HWY_INLINE HWY_FLATTEN void StoreBytes(const Group& group, uint8_t* to) {
  // x86 converts NaN, and whatever is out of range, to the least integer, which saturates to 0.
  const auto level = [&](int i) HWY_ATTR { return AtMost(group[i], Splat(255)).raw; };
#if HWY_TARGET <= HWY_AVX3
  const auto pair = [&](int i) HWY_ATTR {
    return _mm512_packs_epi32(_mm512_cvtps_epi32(level(i)), _mm512_cvtps_epi32(level(i + 1)));
  };
  // Packing works within each 128 bits.
  const auto order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, _mm512_packus_epi16(pair(0), pair(2))));
#elif HWY_TARGET == HWY_AVX2
  const auto pair = [&](int i) HWY_ATTR {
    return _mm256_packs_epi32(_mm256_cvtps_epi32(level(i)), _mm256_cvtps_epi32(level(i + 1)));
  };
  const auto order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_permutevar8x32_epi32(_mm256_packus_epi16(pair(0), pair(2)), order));
#else
  const hn::Rebind<uint8_t, FloatTag> quarter;
  for (int i = 0; i < 4; ++i) {
    const Floats x = hn::IfThenElseZero(hn::Gt(group[i], Splat(0)), Floats{level(i)});
    hn::StoreU(hn::DemoteTo(quarter, hn::NearestInt(x)), quarter, to + i * kLanes);
  }
#endif
}

// `converts` says that the CPU has AVX512-BF16, which also flushes denormals.
HWY_INLINE void StoreBfloat16(const Group& group, bool converts, hwy::bfloat16_t* to) {
  const hn::Repartition<hwy::bfloat16_t, FloatTag> halves;
  HWY_UNROLL(2)
  for (int i = 0; i < 4; i += 2, to += 2 * kLanes) {
    if constexpr (kLanes == 16) {
      if (converts) {
        Floats both;
        asm volatile("vcvtne2ps2bf16 %1, %2, %0"
                     : "=v"(both.raw)
                     : "v"(group[i].raw), "v"(group[i + 1].raw));
        hn::StoreU(hn::BitCast(halves, both), halves, to);
        continue;
      }
    }
    hn::StoreU(hn::OrderedDemote2To(halves, group[i], group[i + 1]), halves, to);
  }
}

// Rounds as the steps of a Chain do.
HWY_INLINE void StoreGroup(const Group& group, DType dtype, bool converts, void* to) {
  if (dtype == DType::kUint8) return StoreBytes(group, static_cast<uint8_t*>(to));
  if (dtype == DType::kBFloat16)
    return StoreBfloat16(group, converts, static_cast<hwy::bfloat16_t*>(to));
  HWY_UNROLL(4)
  for (int i = 0; i < 4; ++i) hn::StoreU(group[i], kFloats, static_cast<float*>(to) + i * kLanes);
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_SIMD_NARROW_INL_H_
