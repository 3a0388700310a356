// any and all of bools along the last axes, which stop at the first element that decides them.
// Decoders ask this of all their tokens in every round.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::phi::cpu {
namespace {

// `kDecisive` is the value of which one element is enough.
template <typename Attrs, bool kDecisive>
class Search final : public UnshapedKernel {
 public:
  // The shape rule has checked that the axes are distinct.
  static bool Accepts(const PrepareArgs& args) {
    const TensorMeta& x = args.inputs[Attrs::kX].meta;
    const auto& axes = args.op.as<Attrs>().axis;
    return std::ranges::all_of(axes, [&](int64_t axis) {
      return x.ranked && (axis < 0 ? -axis : x.rank() - axis) <= std::ssize(axes);
    });
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[Attrs::kX];
    const TensorView& out = args.outputs[Attrs::kOut];
    const int64_t length = x.numel() / out.numel();
    args.team.ParallelFor(out.numel(), GrainFor(length / 4), [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        const bool found =
            length > 0 && std::memchr(x.as<bool>() + row * length, kDecisive, length) != nullptr;
        out.as<bool>()[row] = found == kDecisive;
      }
    });
    return absl::OkStatus();
  }
};

template <typename Attrs, bool kDecisive>
void Register(KernelRegistry& registry) {
  using Kernel = Search<Attrs, kDecisive>;
  registry.Add(Attrs::kDef,
               {.key = {.backend = Backend::kCpu, .dtype = DType::kBool},
                .accepts = Kernel::Accepts,
                .prepare = [](const PrepareArgs&) { return std::make_unique<Kernel>(); }});
}

}  // namespace

void RegisterAnyAllKernels(KernelRegistry& registry) {
  Register<AnyAttrs, true>(registry);
  Register<AllAttrs, false>(registry);
}

}  // namespace proa::phi::cpu
