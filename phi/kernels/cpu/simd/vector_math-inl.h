// Float32 vector functions for Highway kernels. Include it after hwy/foreach_target.h.
//
// Each is within 1e-6 of the true value relative to 1 + |value|, gives NaN for NaN, and gives at
// the infinities what its formula does in scalar arithmetic.

#if defined(PROA_PHI_KERNELS_CPU_SIMD_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_SIMD_VECTOR_MATH_INL_H_
#undef PROA_PHI_KERNELS_CPU_SIMD_VECTOR_MATH_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_SIMD_VECTOR_MATH_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }

// The two ways to reach a vector's elements in memory; ForEachVector passes one to its body.
struct WholeVector {
  HWY_INLINE Floats Load(const float* from) const { return hn::LoadU(kFloats, from); }
  HWY_INLINE Floats LoadOr(Floats /*rest*/, const float* from) const { return Load(from); }
  HWY_INLINE void Store(Floats v, float* to) const { hn::StoreU(v, kFloats, to); }
  HWY_INLINE Floats ZeroRest(Floats v) const { return v; }
};
struct PartialVector {
  HWY_INLINE Floats Load(const float* from) const { return hn::LoadN(kFloats, from, count); }
  HWY_INLINE Floats LoadOr(Floats rest, const float* from) const {
    return hn::LoadNOr(rest, kFloats, from, count);
  }
  HWY_INLINE void Store(Floats v, float* to) const { hn::StoreN(v, kFloats, to, count); }
  HWY_INLINE Floats ZeroRest(Floats v) const {
    return hn::IfThenElseZero(hn::FirstN(kFloats, count), v);
  }

  size_t count;
};

// Calls body(offset, lanes) over [0, count), touching nothing beyond it.
template <typename Body>
HWY_INLINE void ForEachVector(int64_t count, Body body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, WholeVector{});
  if (i < count) body(i, PartialVector{static_cast<size_t>(count - i)});
}

// sum += a * b, in the sum's own register. Left to itself, GCC moves a tile's sums from one
// register to another, and with only 16 it spills some.
HWY_INLINE void AddProduct(Floats a, Floats b, Floats& sum) {
#if HWY_TARGET == HWY_AVX2
  asm("vfmadd231ps %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// Unlike hn::Max and hn::Min, these give x if either is NaN. That is free on x86, whose
// instructions give their second operand when the two are unordered.
HWY_INLINE Floats AtLeast(Floats x, Floats low) {
  if constexpr (HWY_TARGET <= HWY_SSE2) return hn::Max(low, x);
  return hn::IfThenElse(hn::Lt(x, low), low, x);
}
HWY_INLINE Floats AtMost(Floats x, Floats high) {
  if constexpr (HWY_TARGET <= HWY_SSE2) return hn::Min(high, x);
  return hn::IfThenElse(hn::Gt(x, high), high, x);
}
HWY_INLINE Floats Clip(Floats x, Floats low, Floats high) { return AtMost(AtLeast(x, low), high); }

// NaN if either is.
HWY_INLINE Floats Maximum(Floats a, Floats b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtLeast(a, b));
}
HWY_INLINE Floats Minimum(Floats a, Floats b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtMost(a, b));
}

// Combines term(offset, lanes) over [begin, end), in four chains so that latency does not bound it.
template <typename Combine, typename Term>
HWY_INLINE Floats Fold(int64_t begin, int64_t end, Floats identity, Combine combine, Term term) {
  Floats a = identity;
  Floats b = identity;
  Floats c = identity;
  Floats d = identity;
  int64_t i = begin;
  for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
    a = combine(a, term(i, WholeVector{}));
    b = combine(b, term(i + kLanes, WholeVector{}));
    c = combine(c, term(i + 2 * kLanes, WholeVector{}));
    d = combine(d, term(i + 3 * kLanes, WholeVector{}));
  }
  for (; i + kLanes <= end; i += kLanes) a = combine(a, term(i, WholeVector{}));
  if (i < end) b = combine(b, term(i, PartialVector{static_cast<size_t>(end - i)}));
  return combine(combine(a, b), combine(c, d));
}

// The sum of term(offset, lanes) over [0, count). Its rounding error does not grow with the count.
template <typename Term>
HWY_INLINE double Sum(int64_t count, Term term) {
  constexpr int64_t kChunk = 128 * kLanes;
  const auto add = [](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); };
  const auto held = [&](int64_t i, auto lanes) HWY_ATTR { return lanes.ZeroRest(term(i, lanes)); };
  double sum = 0;
  for (int64_t i = 0; i < count; i += kChunk) {
    sum += hn::ReduceSum(kFloats, Fold(i, std::min(count, i + kChunk), Splat(0), add, held));
  }
  return sum;
}

// The greatest element that is not NaN, or minus infinity.
HWY_INLINE float Greatest(const float* x, int64_t count) {
  const Floats lowest = Splat(-std::numeric_limits<float>::infinity());
  const auto greater = [](Floats a, Floats b) HWY_ATTR { return AtLeast(a, b); };
  const auto load = [&](int64_t i, auto lanes) HWY_ATTR { return lanes.LoadOr(lowest, x + i); };
  return hn::ReduceMax(kFloats, Fold(0, count, lowest, greater, load));
}

// The coefficients start with the constant term.
template <typename... Rest>
HWY_INLINE Floats Polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(first);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(first));
  }
}

namespace internal {

using Ints = hn::Vec<hn::RebindToSigned<FloatTag>>;

// Adding it rounds a small float to an integer, which it leaves in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

HWY_INLINE Ints BitsOf(Floats x) { return hn::BitCast(hn::RebindToSigned<FloatTag>(), x); }

// 2^n, from the low bits of n in [-126, 127].
HWY_INLINE Floats PowerOfTwo(Ints n) {
  return hn::BitCast(kFloats, hn::Add(hn::ShiftLeft<23>(n), BitsOf(Splat(1))));
}

// exp(x) = fraction * 2^(rounded - kRounder).
struct SplitExp {
  Floats fraction;
  Floats rounded;
};

HWY_INLINE SplitExp Split(Floats x) {
  const Floats rounded = hn::MulAdd(x, Splat(1.44269504F), Splat(kRounder));
  const Floats n = hn::Sub(rounded, Splat(kRounder));
  // ln 2 in two parts, the first short enough that its product with n is exact.
  const Floats r = hn::MulAdd(n, Splat(2.12194440e-4F), hn::NegMulAdd(n, Splat(0.693359375F), x));
  return {Polynomial(r, 1, 0.999999531F, 0.499991396F, 0.166681158F, 0.0418989317F, 0.0082615468F),
          rounded};
}

// The chance that a standard normal variable exceeds a >= 0. Its logarithm is smooth enough for
// one polynomial, fitted to the absolute error. Past 6 it is under 1e-9, and counts as 0.
HWY_INLINE Floats NormalTail(Floats a) {
  const Floats log2 =
      Polynomial(AtMost(a, Splat(6)), -1, -1.15110885F, -0.45916721F, -0.0526433861F, 0.0073015706F,
                 -3.33829882e-4F, -1.00305588e-4F, 2.06838614e-5F, -1.2439791e-6F);
  const Floats rounded = hn::Add(log2, Splat(kRounder));
  const Floats fraction =
      Polynomial(hn::Sub(log2, hn::Sub(rounded, Splat(kRounder))), 1, 0.693146855F, 0.240222373F,
                 0.0555089347F, 0.00967174403F, 0.00132186978F);
  return hn::IfThenZeroElse(hn::Gt(a, Splat(6)), hn::Mul(fraction, PowerOfTwo(BitsOf(rounded))));
}

// log((1 + s) / (1 - s)), for s up to 1/3 in size.
HWY_INLINE Floats LogOfRatio(Floats s) {
  return hn::Mul(s, Polynomial(hn::Mul(s, s), 2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11,
                               2.0F / 13));
}

}  // namespace internal

HWY_INLINE Floats Exp(Floats x) {
  using internal::BitsOf, internal::PowerOfTwo;
  const auto [fraction, rounded] = internal::Split(Clip(x, Splat(-105), Splat(89)));
  // In two factors, so that the product overflows and underflows where exp does.
  const internal::Ints n = hn::Sub(BitsOf(rounded), BitsOf(Splat(internal::kRounder)));
  const internal::Ints half = hn::ShiftRight<1>(n);
  return hn::Mul(hn::Mul(fraction, PowerOfTwo(half)), PowerOfTwo(hn::Sub(n, half)));
}

// Cheaper than Exp, for x <= 0. It gives 0 below -87, and so never a denormal.
HWY_INLINE Floats ExpOfNegative(Floats x) {
  const auto [fraction, rounded] = internal::Split(AtLeast(x, Splat(-87)));
  return hn::IfThenZeroElse(hn::Lt(x, Splat(-87)),
                            hn::Mul(fraction, internal::PowerOfTwo(internal::BitsOf(rounded))));
}

HWY_INLINE Floats Log(Floats x) {
  using internal::BitsOf;
  const auto is_denormal = hn::Lt(x, Splat(std::numeric_limits<float>::min()));
  const internal::Ints bits = BitsOf(hn::IfThenElse(is_denormal, hn::Mul(x, Splat(0x1p24F)), x));
  // x = fraction * 2^power, with the fraction between the roots of 1/2 and 2.
  const internal::Ints power = hn::ShiftRight<23>(hn::Sub(bits, BitsOf(Splat(0.707106781F))));
  const Floats fraction = hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(power)));
  const Floats log = hn::MulAdd(
      hn::Sub(hn::ConvertTo(kFloats, power), hn::IfThenElseZero(is_denormal, Splat(24))),
      Splat(0.693147181F),
      internal::LogOfRatio(hn::Div(hn::Sub(fraction, Splat(1)), hn::Add(fraction, Splat(1)))));
  // The root of any other x is infinity or NaN, as its logarithm is.
  return hn::IfThenElse(
      hn::And(hn::Gt(x, Splat(0)), hn::IsFinite(x)), log,
      hn::IfThenElse(hn::Eq(x, Splat(0)), hn::Neg(hn::Inf(kFloats)), hn::Sqrt(x)));
}

HWY_INLINE Floats Softplus(Floats x, Floats beta, Floats threshold) {
  const Floats z = hn::Mul(x, beta);
  const Floats e = ExpOfNegative(hn::Neg(hn::Abs(z)));
  const Floats soft =
      hn::Add(AtLeast(z, Splat(0)), internal::LogOfRatio(hn::Div(e, hn::Add(Splat(2), e))));
  return hn::IfThenElse(hn::Gt(z, threshold), x, hn::Div(soft, beta));
}

// With e = exp(-|x|), tanh(softplus(x)) is a ratio of polynomials in e on each side of 0.
HWY_INLINE Floats Mish(Floats x, Floats threshold) {
  const Floats e = ExpOfNegative(hn::Neg(hn::Abs(x)));
  const Floats square = hn::Mul(e, e);
  const auto is_positive = hn::Gt(x, Splat(0));
  const Floats above = hn::MulAdd(Splat(2), e, hn::IfThenElse(is_positive, Splat(1), square));
  const Floats below = hn::MulAdd(Splat(2), hn::IfThenElse(is_positive, square, Splat(1)), above);
  // Past the threshold softplus(x) is x.
  const auto is_past = hn::Gt(x, threshold);
  return hn::Mul(hn::IfThenElse(is_past, hn::Abs(x), x),
                 hn::Div(hn::IfThenElse(is_past, hn::Sub(Splat(1), square), above),
                         hn::IfThenElse(is_past, hn::Add(Splat(1), square), below)));
}

HWY_INLINE Floats Elu(Floats x, Floats alpha) {
  // exp(x) - 1 cancels near 0, where the Taylor series is short.
  const Floats series = hn::Mul(
      x, Polynomial(x, 1, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040));
  const Floats far = hn::Sub(ExpOfNegative(AtMost(x, Splat(0))), Splat(1));
  return hn::IfThenElse(hn::Gt(x, Splat(0)), x,
                        hn::Mul(alpha, hn::IfThenElse(hn::Gt(x, Splat(-0.4F)), series, far)));
}

HWY_INLINE Floats Sigmoid(Floats x) {
  const Floats e = ExpOfNegative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Gt(x, Splat(0)), Splat(1), e), hn::Add(Splat(1), e));
}

HWY_INLINE Floats Swish(Floats x) { return hn::Mul(x, Sigmoid(x)); }

HWY_INLINE Floats Tanh(Floats x) {
  const Floats a = hn::Abs(x);
  const Floats e = ExpOfNegative(hn::Mul(a, Splat(-2)));
  const Floats far = hn::Div(hn::Sub(Splat(1), e), hn::Add(Splat(1), e));
  // 1 - e cancels near 0, where the Taylor series is short.
  const Floats series =
      Polynomial(hn::Mul(a, a), 1, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(a, Splat(0.3F)), hn::Mul(a, series), far), x);
}

HWY_INLINE Floats Erf(Floats x) {
  const Floats a = hn::Abs(x);
  const Floats far =
      hn::NegMulAdd(Splat(2), internal::NormalTail(hn::Mul(a, Splat(1.41421356F))), Splat(1));
  const Floats series = Polynomial(hn::Mul(a, a), 1.12837917F, -0.376126389F, 0.112837917F,
                                   -0.0268661706F, 0.00522397763F);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(a, Splat(0.4F)), hn::Mul(a, series), far), x);
}

HWY_INLINE Floats Gelu(Floats x) {
  const Floats tail = internal::NormalTail(hn::Abs(x));
  return hn::Mul(x, hn::IfThenElse(hn::Gt(x, Splat(0)), hn::Sub(Splat(1), tail), tail));
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
HWY_INLINE Floats GeluTanh(Floats x) {
  constexpr float kScale = 1.59576912F;  // 2 sqrt(2 / pi)
  return hn::Mul(x, Sigmoid(hn::Mul(x, Polynomial(hn::Mul(x, x), kScale, kScale * 0.044715F))));
}

HWY_INLINE Floats Relu(Floats x) { return AtLeast(x, Splat(0)); }

HWY_INLINE Floats Prelu(Floats x, Floats slope) {
  return hn::IfThenElse(hn::Gt(x, Splat(0)), x, hn::Mul(x, slope));
}

HWY_INLINE Floats Hardsigmoid(Floats x, Floats slope, Floats offset) {
  return Clip(hn::MulAdd(x, slope, offset), Splat(0), Splat(1));
}

HWY_INLINE Floats Hardswish(Floats x) {
  return hn::Mul(x, Hardsigmoid(x, Splat(1.0F / 6), Splat(0.5F)));
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_SIMD_VECTOR_MATH_INL_H_
