#include "proa/phi/kernels/cpu/simd/interleave.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/simd/interleave.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

template <typename Bits, int kRows>
void InterleaveRows(const std::array<const std::byte*, 4>& starts, int64_t runs, int64_t length,
                    int64_t stride, float* to) {
  std::array<const Bits*, kRows> rows{};
  for (int r = 0; r < kRows; ++r) rows[r] = reinterpret_cast<const Bits*>(starts[r]);
  const auto join = [&](int64_t at, float* word, const auto& load) HWY_ATTR {
    auto bits = load(rows[0] + at);
    HWY_UNROLL(4)
    for (int r = 1; r < kRows; ++r)
      bits = hn::Or(bits, hn::ShiftLeftSame(load(rows[r] + at), r * 8 * int{sizeof(Bits)}));
    hn::StoreU(hn::BitCast(kFloats, bits), kFloats, word);
  };
  const auto whole = [](const Bits* from) HWY_ATTR { return LoadBits(from); };
  const auto part = [count = length % kLanes](const Bits* from) HWY_ATTR {
    return hn::PromoteTo(kWords, hn::LoadN(hn::Rebind<Bits, FloatTag>(), from, count));
  };
  for (int64_t run = 0; run < runs; ++run, to += length) {
    int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes) join(run * stride + i, to + i, whole);
    if (i < length) join(run * stride + i, to + i, part);
  }
}

void InterleaveAny(DType dtype, int64_t count, const std::array<const std::byte*, 4>& rows,
                   int64_t runs, int64_t length, int64_t stride, float* to) {
  static constexpr std::array kOfBytes = {InterleaveRows<uint8_t, 1>, InterleaveRows<uint8_t, 2>,
                                          InterleaveRows<uint8_t, 3>, InterleaveRows<uint8_t, 4>};
  static constexpr std::array kOfHalves = {InterleaveRows<uint16_t, 1>,
                                           InterleaveRows<uint16_t, 2>};
  if (runs <= 0) return;
  if (length == stride) length *= std::exchange(runs, 1);
  (dtype == DType::kUint8 ? kOfBytes[count - 1] : kOfHalves[count - 1])(rows, runs, length, stride,
                                                                        to);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(InterleaveAny);

}  // namespace

void InterleaveWords(DType dtype, int64_t count, const std::array<const std::byte*, 4>& rows,
                     int64_t runs, int64_t length, int64_t stride, float* to) {
  HWY_DYNAMIC_DISPATCH(InterleaveAny)(dtype, count, rows, runs, length, stride, to);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
