// Tensors with one value throughout.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/movement/repeated_value.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::phi::cpu {
namespace {

template <typename Attrs>
class Fill final : public UnshapedKernel {
 public:
  // A Scalar holds no complex number.
  static bool Accepts(const PrepareArgs& args) {
    return !IsComplex(args.inputs[Attrs::kValue].meta.dtype);
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[Attrs::kOut];
    const RepeatedValue value(args.inputs[Attrs::kValue].ScalarAt(0), out.dtype);
    const auto size = static_cast<int64_t>(SizeOf(out.dtype));
    args.team.ParallelFor(out.numel(), GrainFor(1), [&](int64_t begin, int64_t end, int) {
      value.Fill(static_cast<std::byte*>(out.data) + begin * size, (end - begin) * size);
    });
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
