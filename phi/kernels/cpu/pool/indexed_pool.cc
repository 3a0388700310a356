// Max pooling that says where each maximum was, and its inverse.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/pool/planes.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

namespace proa::phi::cpu {
namespace {

absl::Status MaxPoolWithIndex(const MaxPool2dWithIndexAttrs& attrs, const KernelArgs& args) {
  using Attrs = MaxPool2dWithIndexAttrs;
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec,
                        PoolSpec::Of(Pool2dAttrs{.strides = attrs.strides,
                                                 .paddings = attrs.paddings,
                                                 .ceil_mode = attrs.ceil_mode,
                                                 .pooling_type = "max",
                                                 .global_pooling = attrs.global_pooling,
                                                 .adaptive = attrs.adaptive}));
  const Planes planes(spec, args.inputs[Attrs::kX], attrs.kernel_size);
  const auto* x = args.inputs[Attrs::kX].as<const float>();
  auto* out = args.outputs[Attrs::kOut].as<float>();
  auto* mask = args.outputs[Attrs::kMask].as<int32_t>();
  planes.Share(args.team, [&](int64_t begin, int64_t end, int) {
    planes.ForEachPatch(begin, end, [&](int64_t plane, int64_t output, const PoolPatch& patch) {
      constexpr float kLowest = std::numeric_limits<float>::lowest();
      const int64_t best = patch.Best(x + plane);
      out[output] = best < 0 ? kLowest : std::max(x[plane + best], kLowest);
      mask[output] = static_cast<int32_t>(std::max<int64_t>(best, 0));
    });
  });
  return absl::OkStatus();
}

template <typename Index>
absl::Status UnpoolBy(const KernelArgs& args) {
  const TensorView& x = args.inputs[UnpoolAttrs::kX];
  const TensorView& out = args.outputs[UnpoolAttrs::kOut];
  const auto* indices = args.inputs[UnpoolAttrs::kIndices].as<const Index>();
  const int64_t count = x.dim(2) * x.dim(3);
  const int64_t size = out.dim(2) * out.dim(3);
  const auto is_outside = [size](int64_t index) { return index < -size || index >= size; };
  std::atomic<bool> failed = false;
  args.team.ParallelFor(
      x.dim(0) * x.dim(1), GrainFor(size + 4 * count), [&](int64_t begin, int64_t end, int) {
        for (int64_t plane = begin; plane < end; ++plane) {
          float* to = out.as<float>() + plane * size;
          std::fill_n(to, size, 0.0F);
          for (int64_t i = plane * count; i < (plane + 1) * count; ++i) {
            if (is_outside(indices[i])) return failed.store(true);
            to[indices[i] < 0 ? indices[i] + size : indices[i]] = x.as<float>()[i];
          }
        }
      });
  if (!failed) return absl::OkStatus();
  return Invalid("index ", *std::find_if(indices, indices + x.numel(), is_outside),
                 " is out of range for a plane of ", size, " pixels");
}

absl::Status Unpool(const UnpoolAttrs& /*attrs*/, const KernelArgs& args) {
  return args.inputs[UnpoolAttrs::kIndices].dtype == DType::kInt32 ? UnpoolBy<int32_t>(args)
                                                                   : UnpoolBy<int64_t>(args);
}

}  // namespace

void RegisterIndexedPoolKernels(KernelRegistry& registry) {
  constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(kKey, MaxPoolWithIndex);
  registry.Add(kKey, Unpool);
}

}  // namespace proa::phi::cpu
