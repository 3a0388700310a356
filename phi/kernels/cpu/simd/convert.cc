#include "proa/phi/kernels/cpu/simd/convert.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/simd/convert.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE void Convert(const void* source, DType from_type, int64_t count, DType to_type,
                        bool converts, void* target) {
  const auto* from = static_cast<const std::byte*>(source);
  auto* to = static_cast<std::byte*>(target);
  if (count < kGroupLanes) {
    alignas(64) std::array<float, kGroupLanes> padded{};
    std::memcpy(padded.data(), from, count * BytesOf(from_type));
    StoreGroup(LoadGroup(from_type, padded.data()), to_type, converts, padded.data());
    std::memcpy(to, padded.data(), count * BytesOf(to_type));
    return;
  }
  for (int64_t i = 0; i < count; i += kGroupLanes) {
    const int64_t at = std::min(i, count - kGroupLanes);  // The last may overlap the one before.
    StoreGroup(LoadGroup(from_type, from + at * BytesOf(from_type)), to_type, converts,
               to + at * BytesOf(to_type));
  }
}

void WidenRun(const void* from, DType dtype, int64_t count, float* to) {
  Convert(from, dtype, count, DType::kFloat32, false, to);
}

void NarrowRun(const float* from, int64_t count, DType dtype, void* to) {
  const bool converts = dtype == DType::kBFloat16 && UsedExtensions().avx512_bf16;
  Convert(from, DType::kFloat32, count, dtype, converts, to);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(WidenRun);
HWY_EXPORT(NarrowRun);

}  // namespace

void Widen(const void* from, DType dtype, int64_t count, float* to) {
  if (count > 0) HWY_DYNAMIC_DISPATCH(WidenRun)(from, dtype, count, to);
}

void Narrow(const float* from, int64_t count, DType dtype, void* to) {
  if (count > 0) HWY_DYNAMIC_DISPATCH(NarrowRun)(from, count, dtype, to);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
