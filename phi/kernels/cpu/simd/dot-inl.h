// Dot products of words. A word is four bytes: one float32, two bfloat16 or four 8-bit integers.
// Each Dot adds, in every lane, the product of two words to a sum. Words and int32 sums travel as
// the bits of floats, so that one microkernel serves every type. Include it after
// hwy/foreach_target.h.
//
// The instructions of Extensions are written as assembly, so that they need no Highway target of
// their own. It also keeps GCC from moving the sums between registers.

#if defined(PROA_PHI_KERNELS_CPU_SIMD_DOT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_SIMD_DOT_INL_H_
#undef PROA_PHI_KERNELS_CPU_SIMD_DOT_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_SIMD_DOT_INL_H_
#endif

#include <cstdint>
#include <cstring>

#include "hwy/highway.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/kernels/cpu/simd/extensions.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

inline constexpr hn::Repartition<uint8_t, FloatTag> kBytes;
inline constexpr hn::Repartition<int8_t, FloatTag> kSignedBytes;
inline constexpr hn::Repartition<int16_t, FloatTag> kShorts;
inline constexpr hn::RebindToSigned<FloatTag> kInts;
inline constexpr hn::RebindToUnsigned<FloatTag> kWords;

// A tensor of bytes may be aligned to no more than a byte.
HWY_INLINE Floats SplatWord(const float* word) {
  float bits = 0;
  std::memcpy(&bits, word, sizeof(bits));
  return Splat(bits);
}

// kIsOneInstruction says that it needs no registers for parts of its operands.
struct FloatDot {
  static constexpr bool kIsOneInstruction = true;
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) { AddProduct(x, weights, sum); }
};

// The next three multiply unsigned bytes of x by signed bytes of the weights.

struct VnniDot {
  static constexpr bool kIsOneInstruction = true;
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) {
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the assembly.
    if constexpr (kLanes == 16) {
      asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
    } else {
      asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(weights.raw));
    }
  }
};

// Sums each pair of neighbours in 16 bits, which saturate. So it is exact only if the two weights
// of a pair never add up to more than 128 in size.
struct BytePairDot {
  static constexpr bool kIsOneInstruction = false;
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) {
    const auto pairs = hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(kBytes, x),
                                                  hn::BitCast(kSignedBytes, weights));
    sum = hn::BitCast(kFloats, hn::Add(hn::BitCast(kInts, sum),
                                       hn::WidenMulPairwiseAdd(kInts, pairs, hn::Set(kShorts, 1))));
  }
};

// Widens the even and the odd bytes to 16 bits first, and is exact for any weights.
struct SplitByteDot {
  static constexpr bool kIsOneInstruction = false;
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) {
    const hn::RebindToUnsigned<decltype(kShorts)> halves;
    const auto a = hn::BitCast(halves, x);
    const auto b = hn::BitCast(kShorts, weights);
    const auto even =
        hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, hn::And(a, hn::Set(halves, 0xFF))),
                                hn::ShiftRight<8>(hn::ShiftLeft<8>(b)));
    const auto odd = hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, hn::ShiftRight<8>(a)),
                                             hn::ShiftRight<8>(b));
    sum = hn::BitCast(kFloats, hn::Add(hn::BitCast(kInts, sum), hn::Add(even, odd)));
  }
};

struct Bfloat16Dot {
  static constexpr bool kIsOneInstruction = true;
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
  }
};

// The same sums, in the same order, from two multiply-adds.
struct SplitBfloat16Dot {
  static constexpr bool kIsOneInstruction = false;
  static HWY_INLINE Floats Even(Floats v) {
    return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kWords, v)));
  }
  static HWY_INLINE Floats Odd(Floats v) {
    return hn::And(v, hn::BitCast(kFloats, hn::Set(kWords, 0xFFFF0000)));
  }
  static HWY_INLINE void Add(Floats x, Floats weights, Floats& sum) {
    sum = hn::MulAdd(Even(x), Even(weights), hn::MulAdd(Odd(x), Odd(weights), sum));
  }
};

// Gives choose(dot), for the best Dot that the CPU has.
template <typename Choose>
auto WithBfloat16Dot(Choose choose) {
  if constexpr (kLanes == 16) {
    if (UsedExtensions().avx512_bf16) return choose(Bfloat16Dot{});
  }
  return choose(SplitBfloat16Dot{});
}

// The same for an x of uint8 or bfloat16. `small_pairs` says whether the weights suit BytePairDot.
template <typename Choose>
auto WithDot(DType dtype, bool small_pairs, Choose choose) {
  if (dtype == DType::kBFloat16) return WithBfloat16Dot(choose);
  const Extensions has = UsedExtensions();
  if constexpr (kLanes >= 8) {
    if (kLanes == 16 ? has.avx512_vnni : has.avx_vnni) return choose(VnniDot{});
    if (small_pairs) return choose(BytePairDot{});
  }
  return choose(SplitByteDot{});
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_SIMD_DOT_INL_H_
