#include "proa/phi/kernels/cpu/gemm/finishing_pass.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "proa/phi/core/allocator.h"
#include "proa/phi/kernels/cpu/simd/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/gemm/finishing_pass.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

static_assert(kGroupLanes <= FinishingPass::kSlack);

// The parts of a stage.
enum Part : uint8_t { kMaps = 1, kAdds = 2, kClamps = 4, kAllParts = 7 };

int PartsOf(const FoldedChain::Stage& stage) {
  return (stage.scale.empty() ? 0 : kMaps) | (stage.residual_scale.empty() ? 0 : kAdds) |
         (stage.low.empty() && stage.high.empty() ? 0 : kClamps);
}

template <int kParts>
HWY_INLINE void Apply(const FinishingPass::Tables& tables, int64_t channel, DType dtype,
                      const std::byte* residual, Group& x) {
  const auto at = [channel](const float* table, int i) HWY_ATTR
      __attribute__((always_inline)) { return hn::LoadU(kFloats, table + channel + i * kLanes); };
  if constexpr ((kParts & kMaps) != 0)
    x = Each([&](int i)
                 HWY_ATTR { return hn::MulAdd(x[i], at(tables.scale, i), at(tables.shift, i)); });
  if constexpr ((kParts & kAdds) != 0) {
    if (tables.residual_scale != nullptr) {
      const Group other = LoadGroup(dtype, residual);
      x = Each([&](int i)
                   HWY_ATTR { return hn::MulAdd(other[i], at(tables.residual_scale, i), x[i]); });
    }
  }
  if constexpr ((kParts & kClamps) != 0)
    x = Each([&](int i) HWY_ATTR { return Clip(x[i], at(tables.low, i), at(tables.high, i)); });
}

HWY_INLINE Floats Unchanged(Floats x) { return x; }

// Each row has at least a group. It copies its arguments, which a store of bytes could alias. With
// an undefined kDType, it takes the plan's.
template <int kFirst, Floats (*kActivation)(Floats), int kSecond, DType kDType>
HWY_FLATTEN void FinishGroups(const FinishingPass::Plan& shared, const FinishingPass::Rows& given) {
  const FinishingPass::Plan plan = shared;
  FinishingPass::Rows rows = given;
  const DType dtype = kDType == DType::kUndefined ? plan.dtype : kDType;
  const int64_t residual_size = rows.residual == nullptr ? 0 : BytesOf(rows.residual_dtype);
  const int64_t channels = plan.channels;
  const int64_t step = channels > kGroupLanes ? kGroupLanes : kGroupLanes % channels;
  // The last group may overlap the one before.
  const int64_t last = rows.count - kGroupLanes;
  const int64_t last_channel = (rows.channel + last) % channels;
  for (; rows.rows > 0; --rows.rows) {
    for (int64_t next = 0, channel = rows.channel; next < rows.count; next += kGroupLanes) {
      const int64_t at = std::min(next, last);
      channel = next > last ? last_channel : channel;
      Group x = LoadGroup(DType::kFloat32, rows.sums + at);
      if (plan.integers)
        x = Each([&](int i) HWY_ATTR { return hn::ConvertTo(kFloats, hn::BitCast(kInts, x[i])); });
      const std::byte* residual = rows.residual + at * residual_size;
      Apply<kFirst>(plan.first, channel, rows.residual_dtype, residual, x);
      x = Each([&](int i) HWY_ATTR { return kActivation(x[i]); });
      Apply<kSecond>(plan.second, channel, rows.residual_dtype, residual, x);
      StoreGroup(x, dtype, plan.converts, rows.out + at * BytesOf(dtype));
      channel += step - (channel + step >= channels ? channels : 0);
    }
    rows.sums += rows.count;
    rows.residual += rows.residual_stride;
    rows.out += rows.stride;
  }
}

template <int kFirst, Floats (*kActivation)(Floats), int kSecond>
auto* FinishOfType(DType dtype) {
  // SSE2 is only a fallback, so its special cases are not worth their compile time.
  if constexpr (kLanes >= 8 && kFirst != kAllParts) {
    if (dtype == DType::kUint8) return &FinishGroups<kFirst, kActivation, kSecond, DType::kUint8>;
  }
  return &FinishGroups<kFirst, kActivation, kSecond, DType::kUndefined>;
}

template <Floats (*kActivation)(Floats)>
auto* FinishAround(int first, int second, DType dtype) {
  if (first == kMaps && second == kMaps) return FinishOfType<kMaps, kActivation, kMaps>(dtype);
  return FinishOfType<kAllParts, kActivation, kAllParts>(dtype);
}

// A table that would change nothing still takes time, so the usual chains have loops of their own.
auto* FinishFor(const FoldedChain& folded, DType dtype) {
  using enum Chain::Opcode;
  const int first = PartsOf(folded.first) | kMaps;
  const int second = PartsOf(folded.second) | kMaps;
  if (folded.activation == kHardswish) return FinishAround<Hardswish>(first, second, dtype);
  if (folded.activation == kSwish) return FinishAround<Swish>(first, second, dtype);
  if (folded.activation == kGelu) return FinishAround<Gelu>(first, second, dtype);
  if (folded.activation == kGeluTanh) return FinishAround<GeluTanh>(first, second, dtype);
  if (PartsOf(folded.second) != 0) return FinishOfType<kAllParts, Unchanged, kAllParts>(dtype);
  if (first == kMaps) return FinishOfType<kMaps, Unchanged, 0>(dtype);
  if (first == (kMaps | kAdds)) return FinishOfType<kMaps | kAdds, Unchanged, 0>(dtype);
  if (first == (kMaps | kClamps)) return FinishOfType<kMaps | kClamps, Unchanged, 0>(dtype);
  return FinishOfType<kAllParts, Unchanged, 0>(dtype);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(FinishFor);

}  // namespace

FinishingPass::FinishingPass(const FoldedChain& folded, int64_t channels, bool integers,
                             DType dtype)
    : residual_(folded.residual), finish_(HWY_DYNAMIC_DISPATCH(FinishFor)(folded, dtype)) {
  constexpr int64_t kTables = 2 * sizeof(Tables) / sizeof(float*);
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const size_t stride = AlignUp((channels + kSlack) * sizeof(float)) / sizeof(float);
  tables_.resize(kTables * stride + kAlignment / sizeof(float));
  const auto address = reinterpret_cast<uintptr_t>(tables_.data());
  const size_t skipped = (AlignUp(address) - address) / sizeof(float);
  float* next = tables_.data() + skipped;
  const auto lay = [&](const std::vector<float>& numbers, float neutral) {
    for (int64_t i = 0; i < channels; ++i) next[i] = numbers.empty() ? neutral : numbers[i];
    for (int64_t i = 0; i < kSlack; ++i) next[channels + i] = next[i];
    return std::exchange(next, next + stride);
  };
  const auto tables_of = [&](const FoldedChain::Stage& stage) {
    return Tables{lay(stage.scale, 1), lay(stage.shift, -0.0F),
                  stage.residual_scale.empty() ? nullptr : lay(stage.residual_scale, 0),
                  lay(stage.low, -kInfinity), lay(stage.high, kInfinity)};
  };
  plan_ = {tables_of(folded.first),
           tables_of(folded.second),
           channels,
           integers,
           dtype,
           dtype == DType::kBFloat16 && UsedExtensions().avx512_bf16};
}

void FinishingPass::Run(const Rows& rows) const {
  if (rows.count >= kSlack) return finish_(plan_, rows);
  alignas(64) std::array<std::byte, kSlack * sizeof(float)> residual{};
  alignas(64) std::array<std::byte, kSlack * sizeof(float)> out{};
  Rows padded = rows;
  padded.rows = 1;
  padded.count = kSlack;
  padded.residual = residual.data();
  padded.out = out.data();
  padded.residual_stride = padded.stride = 0;
  for (int64_t row = 0; row < rows.rows; ++row, padded.sums += rows.count) {
    if (rows.residual != nullptr) {
      std::memcpy(residual.data(), rows.residual + row * rows.residual_stride,
                  rows.count * BytesOf(rows.residual_dtype));
    }
    finish_(plan_, padded);
    std::memcpy(rows.out + row * rows.stride, out.data(), rows.count * BytesOf(plan_.dtype));
  }
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
