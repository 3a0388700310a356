// Tensors with one value throughout.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::phi::cpu {
namespace {

// A multiple of every dtype's size.
constexpr int64_t kPatternBytes = 64;

template <typename Attrs>
class Fill final : public UnshapedKernel {
 public:
  // A Scalar holds no complex number.
  static bool Accepts(const PrepareArgs& args) {
    return !IsComplex(args.inputs[Attrs::kValue].meta.dtype);
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[Attrs::kOut];
    const Scalar value = args.inputs[Attrs::kValue].ScalarAt(0);
    std::array<std::byte, kPatternBytes> pattern{};
    VisitDType(out.dtype, [&]<typename T>() {
      const T element = value.as<T>();
      for (size_t at = 0; at < kPatternBytes; at += sizeof(T))
        std::memcpy(&pattern[at], &element, sizeof(T));
    });
    auto* to = static_cast<std::byte*>(out.data);
    const int64_t whole = static_cast<int64_t>(out.bytes()) / kPatternBytes;
    args.team.ParallelFor(whole, GrainFor(kPatternBytes / sizeof(float)),
                          [&pattern, to](int64_t begin, int64_t end, int) {
                            for (int64_t i = begin; i < end; ++i)
                              std::memcpy(to + i * kPatternBytes, pattern.data(), kPatternBytes);
                          });
    std::copy_n(pattern.begin(), out.bytes() % kPatternBytes, to + whole * kPatternBytes);
    return absl::OkStatus();
  }
};

template <typename Attrs>
void Register(KernelRegistry& registry) {
  registry.Add(Attrs::kDef,
               {.key = {.backend = Backend::kCpu},
                .accepts = Fill<Attrs>::Accepts,
                .prepare = [](const PrepareArgs&) { return std::make_unique<Fill<Attrs>>(); }});
}

}  // namespace

void RegisterFillKernels(KernelRegistry& registry) {
  Register<FullLikeAttrs>(registry);
  Register<FullWithTensorAttrs>(registry);
}

}  // namespace proa::phi::cpu
