// The elementwise ops that change the dtype: cast, and the comparisons. They are bound by memory,
// so the compiler's own vectors are enough, but for float16 and bfloat16, of which it has none.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>

#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/elementwise/retype.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<uint16_t, FloatTag> kHalfBits;
constexpr hn::Rebind<hwy::float16_t, FloatTag> kFloat16s;
constexpr hn::RebindToUnsigned<FloatTag> kFloatBits;
using HalfBits = hn::Vec<decltype(kHalfBits)>;

// Each gives the very bits that phi/core/half.h does, for NaN too.

HWY_INLINE Floats FromFloat16(HalfBits bits) {
  const auto wide = hn::PromoteTo(kFloatBits, bits);
  const auto sign = hn::ShiftLeft<16>(hn::And(wide, hn::Set(kFloatBits, 0x8000)));
  const auto magnitude = hn::And(wide, hn::Set(kFloatBits, 0x7fff));
  const auto infinity = hn::Set(kFloatBits, 0x7c00);
  // Without F16C, Highway's conversion takes the infinities and NaN for large numbers.
  const auto special = hn::IfThenElse(hn::Eq(magnitude, infinity), hn::Set(kFloatBits, 0x7f800000),
                                      hn::Set(kFloatBits, 0x7fc00000));
  const auto finite = hn::BitCast(kFloatBits, hn::PromoteTo(kFloats, hn::BitCast(kFloat16s, bits)));
  return hn::BitCast(kFloats,
                     hn::IfThenElse(hn::Lt(magnitude, infinity), finite, hn::Or(sign, special)));
}

HWY_INLINE HalfBits ToFloat16(Floats x) {
  const HalfBits bits = hn::BitCast(kHalfBits, hn::DemoteTo(kFloat16s, x));
  const auto is_nan = hn::Gt(hn::And(bits, hn::Set(kHalfBits, 0x7fff)), hn::Set(kHalfBits, 0x7c00));
  const HalfBits sign = hn::And(bits, hn::Set(kHalfBits, 0x8000));
  return hn::IfThenElse(is_nan, hn::Or(sign, hn::Set(kHalfBits, 0x7e00)), bits);
}

HWY_INLINE Floats FromBFloat16(HalfBits bits) {
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kFloatBits, bits)));
}

// In integers, since the instruction for it flushes denormals to 0.
HWY_INLINE HalfBits ToBFloat16(Floats x) {
  const auto bits = hn::BitCast(kFloatBits, x);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kFloatBits, 1));
  const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(kFloatBits, 0x7fff)));
  const auto is_nan = hn::RebindMask(kFloatBits, hn::IsNaN(x));
  return hn::TruncateTo(kHalfBits, hn::IfThenElse(is_nan, hn::Set(kFloatBits, 0x7fc0), rounded));
}

void WidenRun(DType from, const uint16_t* x, int64_t count, float* out) {
  const auto widen = [from](HalfBits bits) HWY_ATTR {
    return from == DType::kFloat16 ? FromFloat16(bits) : FromBFloat16(bits);
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(widen(hn::LoadU(kHalfBits, x + i)), kFloats, out + i);
  hn::StoreN(widen(hn::LoadN(kHalfBits, x + i, count - i)), kFloats, out + i, count - i);
}

void NarrowRun(DType to, const float* x, int64_t count, uint16_t* out) {
  const auto narrow = [to](Floats floats) HWY_ATTR {
    return to == DType::kFloat16 ? ToFloat16(floats) : ToBFloat16(floats);
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(narrow(hn::LoadU(kFloats, x + i)), kHalfBits, out + i);
  hn::StoreN(narrow(hn::LoadN(kFloats, x + i, count - i)), kHalfBits, out + i, count - i);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(WidenRun);
HWY_EXPORT(NarrowRun);

using CastTypes = TypeList<bool, uint8_t, int32_t, int64_t, float>;
using ComparedTypes = TypeList<int32_t, int64_t, float>;

// The compiler vectorizes a loop of a fixed length, into an array that nothing else can point to.
constexpr int64_t kRun = 32;

// out[i] = element(i).
template <typename T, typename Element>
void Generate(const KernelArgs& args, Element element) {
  T* out = args.outputs[0].as<T>();
  const auto write = [=](int64_t begin, int64_t end, int) {
    for (; begin + kRun <= end; begin += kRun) {
      std::array<T, kRun> run;
      for (int64_t i = 0; i < kRun; ++i) run[i] = element(begin + i);
      std::ranges::copy(run, out + begin);
    }
    for (; begin < end; ++begin) out[begin] = element(begin);
  };
  args.team.ParallelFor(args.outputs[0].numel(), GrainFor(2), write);
}

template <typename From>
class Cast final : public UnshapedKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    bool found = false;
    ForEachType(CastTypes{},
                [&]<typename To>() { found |= args.outputs[0].meta.dtype == kDTypeOf<To>; });
    return found;
  }

  absl::Status Run(const KernelArgs& args) const override {
    // A bool is a byte of 0 or 1, and the compiler has vectors only of bytes.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
    const auto* x = static_cast<const Stored*>(args.inputs[0].data);
    ForEachType(CastTypes{}, [&]<typename To>() {
      if (args.outputs[0].dtype == kDTypeOf<To>)
        Generate<To>(args, [x](int64_t i) { return Convert<To>(x[i]); });
    });
    return absl::OkStatus();
  }
};

class Widen final : public UnshapedKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    return args.outputs[0].meta.dtype == DType::kFloat32;
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[0];
    const auto run = HWY_DYNAMIC_POINTER(WidenRun);
    args.team.ParallelFor(x.numel(), GrainFor(2), [&](int64_t begin, int64_t end, int) {
      run(x.dtype, static_cast<const uint16_t*>(x.data) + begin, end - begin,
          args.outputs[0].as<float>() + begin);
    });
    return absl::OkStatus();
  }
};

class Narrow final : public UnshapedKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const DType dtype = args.outputs[0].meta.dtype;
    return dtype == DType::kFloat16 || dtype == DType::kBFloat16;
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[0];
    const auto run = HWY_DYNAMIC_POINTER(NarrowRun);
    args.team.ParallelFor(out.numel(), GrainFor(2), [&](int64_t begin, int64_t end, int) {
      run(out.dtype, args.inputs[0].as<const float>() + begin, end - begin,
          static_cast<uint16_t*>(out.data) + begin);
    });
    return absl::OkStatus();
  }
};

// With a number, such as a threshold.
template <typename T, typename Predicate>
class Compare final : public UnshapedKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const TensorMeta& y = args.inputs[1].meta;
    return y.dtype == kDTypeOf<T> && y.numel() == 1;
  }

  absl::Status Run(const KernelArgs& args) const override {
    Generate<bool>(args, [x = args.inputs[0].as<const T>(), y = *args.inputs[1].as<const T>()](
                             int64_t i) { return Predicate()(x[i], y); });
    return absl::OkStatus();
  }
};

template <typename Attrs, typename T, typename Kernel>
void Register(KernelRegistry& registry, Priority priority = Priority::kDefault) {
  registry.Add(Attrs::kDef,
               {.key = {.backend = Backend::kCpu, .dtype = kDTypeOf<T>},
                .accepts = Kernel::Accepts,
                .prepare = [](const PrepareArgs&) { return std::make_unique<Kernel>(); },
                .priority = priority});
}

}  // namespace

void RegisterRetypeKernels(KernelRegistry& registry) {
  ForEachType(CastTypes{}, [&]<typename T>() { Register<CastAttrs, T, Cast<T>>(registry); });
  Register<CastAttrs, Float16, Widen>(registry);
  Register<CastAttrs, BFloat16, Widen>(registry);
  Register<CastAttrs, float, Narrow>(registry, Priority::kGeneral);
  ForEachType(ComparedTypes{}, [&]<typename T>() {
    Register<EqualAttrs, T, Compare<T, std::equal_to<>>>(registry);
    Register<NotEqualAttrs, T, Compare<T, std::not_equal_to<>>>(registry);
    Register<LessThanAttrs, T, Compare<T, std::less<>>>(registry);
    Register<LessEqualAttrs, T, Compare<T, std::less_equal<>>>(registry);
    Register<GreaterThanAttrs, T, Compare<T, std::greater<>>>(registry);
    Register<GreaterEqualAttrs, T, Compare<T, std::greater_equal<>>>(registry);
  });
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
