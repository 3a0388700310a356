// The mean and variance of a run of floats. Include it after hwy/foreach_target.h.

#if defined(PROA_PHI_KERNELS_CPU_NORM_MOMENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_NORM_MOMENTS_INL_H_
#undef PROA_PHI_KERNELS_CPU_NORM_MOMENTS_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_NORM_MOMENTS_INL_H_
#endif

#include <cmath>
#include <cstdint>

#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

// The mean is the sum of two floats, so that it can be large beside the spread around it.
struct Moments {
  HWY_INLINE Floats Centered(Floats x) const {
    return hn::Sub(hn::Sub(x, Splat(high)), Splat(low));
  }

  float high;
  float low;
  float variance;
};

HWY_INLINE Moments MomentsOf(const float* x, int64_t length) {
  // Summing distances from one element keeps the digits that a large mean would swamp.
  const float pivot = length > 0 && std::isfinite(x[0]) ? x[0] : 0;
  const double distance = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
    return hn::Sub(lanes.Load(x + i), Splat(pivot));
  });
  const double mean = pivot + distance / static_cast<double>(length);
  const auto high = static_cast<float>(mean);
  Moments moments = {high, static_cast<float>(mean - high), 0};
  const double squares = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats v = moments.Centered(lanes.Load(x + i));
    return hn::Mul(v, v);
  });
  moments.variance = static_cast<float>(squares / static_cast<double>(length));
  return moments;
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_NORM_MOMENTS_INL_H_
