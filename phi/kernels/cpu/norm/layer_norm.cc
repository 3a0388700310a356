#include <cmath>
#include <cstdint>
#include <type_traits>

#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/norm_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/layer_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/norm/moments-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_LAYER_NORM_ONCE_
#define PROA_PHI_KERNELS_CPU_LAYER_NORM_ONCE_
namespace proa::phi::cpu {
namespace {

// All but `x` and `out` may be null.
struct NormData {
  const float* x;
  const float* residual;
  const float* scale;
  const float* bias;
  float* out;
  float* sum;
  float* means;
  float* variances;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

void NormalizeRows(const NormData& data, float epsilon, int64_t length, int64_t begin,
                   int64_t end) {
  const float* scale = data.scale;
  const float* bias = data.bias;
  for (int64_t row = begin; row < end; ++row) {
    const float* x = data.x + row * length;
    float* out = data.out + row * length;
    if (data.residual) {
      const float* residual = data.residual + row * length;
      float* sum = data.sum ? data.sum + row * length : out;
      ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
        lanes.Store(hn::Add(lanes.Load(x + i), lanes.Load(residual + i)), sum + i);
      });
      x = sum;
    }
    const Moments moments = MomentsOf(x, length);
    const Floats factor = Splat(1 / std::sqrt(moments.variance + epsilon));
    ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats gain = scale ? hn::Mul(factor, lanes.Load(scale + i)) : factor;
      const Floats shift = bias ? lanes.Load(bias + i) : Splat(0);
      lanes.Store(hn::MulAdd(moments.Centered(lanes.Load(x + i)), gain, shift), out + i);
    });
    if (data.means) data.means[row] = moments.high;
    if (data.variances) data.variances[row] = moments.variance;
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(NormalizeRows);

constexpr int64_t kWorkPerElement = 4;
constexpr int64_t kWorkPerRow = 512;

// Null if the operand is absent or unused.
float* DataOf(const TensorView* operand) { return operand ? operand->as<float>() : nullptr; }

template <typename Attrs>
absl::Status LayerNorm(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  NormData data{.x = x.as<float>(),
                .scale = DataOf(args.inputs.optional(Attrs::kScale)),
                .bias = DataOf(args.inputs.optional(Attrs::kBias)),
                .out = args.outputs[Attrs::kOut].template as<float>()};
  if constexpr (std::is_same_v<Attrs, LayerNormAttrs>) {
    data.means = DataOf(args.outputs.optional(Attrs::kMean));
    data.variances = DataOf(args.outputs.optional(Attrs::kVariance));
  } else {
    data.residual = DataOf(&args.inputs[Attrs::kResidual]);
    data.sum = DataOf(args.outputs.optional(Attrs::kSum));
  }
  const int axis = attrs.begin_norm_axis + (attrs.begin_norm_axis < 0 ? x.rank() : 0);
  const int64_t length = Product(x.shape.subspan(axis));
  const auto normalize = HWY_DYNAMIC_POINTER(NormalizeRows);
  args.team.ParallelFor(
      Product(x.shape.first(axis)), GrainFor(kWorkPerRow + kWorkPerElement * length),
      [&](int64_t begin, int64_t end, int) { normalize(data, attrs.epsilon, length, begin, end); });
  return absl::OkStatus();
}

}  // namespace

void RegisterLayerNormKernels(KernelRegistry& registry) {
  constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(kKey, LayerNorm<LayerNormAttrs>);
  registry.Add(kKey, LayerNorm<FusedAddLayerNormAttrs>);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
