#include "proa/phi/kernels/cpu/detection/scans.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/detection/scans.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Adding 0 rounds the product, so that no compiler fuses it with what follows: which boxes survive
// must not depend on the instruction set.
HWY_INLINE Floats Area(Floats across, Floats down, Floats last_pixel) {
  return hn::MulAdd(hn::Add(across, last_pixel), hn::Add(down, last_pixel), Splat(0));
}

float OverlapsOnTarget(const boxes::BoxList<float>& list, const float* box, float last_pixel,
                       float* each) {
  const Floats zero = Splat(0);
  const Floats last = Splat(last_pixel);
  const Floats area = Area(Splat(box[2] - box[0]), Splat(box[3] - box[1]), last);
  Floats greatest = zero;
  ForEachVector(list.size(), [&](int64_t i, auto lanes) HWY_ATTR {
    const Floats left = lanes.Load(&list.edges[0][i]);
    const Floats top = lanes.Load(&list.edges[1][i]);
    const Floats right = lanes.Load(&list.edges[2][i]);
    const Floats bottom = lanes.Load(&list.edges[3][i]);
    const Floats across = hn::Sub(hn::Min(Splat(box[2]), right), hn::Max(Splat(box[0]), left));
    const Floats down = hn::Sub(hn::Min(Splat(box[3]), bottom), hn::Max(Splat(box[1]), top));
    const Floats shared = Area(across, down, last);
    // A NaN edge makes this NaN.
    const Floats either =
        hn::Sub(hn::Add(area, Area(hn::Sub(right, left), hn::Sub(bottom, top), last)), shared);
    const auto meet =
        hn::And(hn::And(hn::Ge(across, zero), hn::Ge(down, zero)), hn::Gt(either, zero));
    const Floats overlap = lanes.ZeroRest(hn::IfThenElseZero(meet, hn::Div(shared, either)));
    if (each != nullptr) lanes.Store(overlap, each + i);
    greatest = AtLeast(greatest, overlap);
  });
  return hn::ReduceMax(kFloats, greatest);
}

void MaximaOnTarget(const float* scores, int64_t count, int64_t block, float* maxima) {
  for (int64_t i = 0; i < count; i += block) {
    *maxima++ = Greatest(scores + i, std::min(block, count - i));
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(OverlapsOnTarget);
HWY_EXPORT(MaximaOnTarget);

}  // namespace

float VectorOverlaps(const boxes::BoxList<float>& list, const float* box, float last_pixel,
                     float* each) {
  return HWY_DYNAMIC_DISPATCH(OverlapsOnTarget)(list, box, last_pixel, each);
}

void BlockMaxima(const float* scores, int64_t count, int64_t block, float* maxima) {
  HWY_DYNAMIC_DISPATCH(MaximaOnTarget)(scores, count, block, maxima);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
