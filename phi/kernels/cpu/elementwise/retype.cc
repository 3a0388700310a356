// The elementwise ops that change the dtype: cast, and the comparisons. They are bound by memory,
// so the compiler's own vectors are enough.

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

namespace proa::phi::cpu {
namespace {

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
void Register(KernelRegistry& registry) {
  registry.Add(Attrs::kDef,
               {.key = {.backend = Backend::kCpu, .dtype = kDTypeOf<T>},
                .accepts = Kernel::Accepts,
                .prepare = [](const PrepareArgs&) { return std::make_unique<Kernel>(); }});
}

}  // namespace

void RegisterRetypeKernels(KernelRegistry& registry) {
  ForEachType(CastTypes{}, [&]<typename T>() { Register<CastAttrs, T, Cast<T>>(registry); });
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
