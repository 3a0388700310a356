#include "proa/phi/kernels/cpu/layer_norm.h"

#include <cmath>
#include <cstdint>

#include "proa/phi/kernels/cpu/grain.h"
#include "proa/phi/ops/norm_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/layer_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Summing distances from one element keeps the digits that a large mean would swamp.
HWY_INLINE double MeanOf(const float* x, int64_t length) {
  const float pivot = length > 0 && std::isfinite(x[0]) ? x[0] : 0;
  const double distance = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
    return hn::Sub(lanes.Load(x + i), Splat(pivot));
  });
  return pivot + distance / static_cast<double>(length);
}

// Null if the operand is absent or unused.
float* DataOf(const TensorView* operand) { return operand ? operand->as<float>() : nullptr; }

void NormalizeRows(const KernelArgs& args, float epsilon, int64_t length, int64_t begin,
                   int64_t end) {
  using Attrs = LayerNormAttrs;
  const float* scale = DataOf(args.inputs.optional(Attrs::kScale));
  const float* bias = DataOf(args.inputs.optional(Attrs::kBias));
  float* means = DataOf(args.outputs.optional(Attrs::kMean));
  float* variances = DataOf(args.outputs.optional(Attrs::kVariance));
  const float* x = args.inputs[Attrs::kX].as<float>() + begin * length;
  float* out = args.outputs[Attrs::kOut].as<float>() + begin * length;
  for (int64_t row = begin; row < end; ++row, x += length, out += length) {
    const double mean = MeanOf(x, length);
    const auto high = static_cast<float>(mean);
    const auto low = static_cast<float>(mean - high);
    const auto centered = [=](int64_t i, auto lanes) HWY_ATTR {
      return hn::Sub(hn::Sub(lanes.Load(x + i), Splat(high)), Splat(low));
    };
    const double squares = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats v = centered(i, lanes);
      return hn::Mul(v, v);
    });
    const auto variance = static_cast<float>(squares / static_cast<double>(length));
    const Floats factor = Splat(1 / std::sqrt(variance + epsilon));
    ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats gain = scale ? hn::Mul(factor, lanes.Load(scale + i)) : factor;
      const Floats shift = bias ? lanes.Load(bias + i) : Splat(0);
      lanes.Store(hn::MulAdd(centered(i, lanes), gain, shift), out + i);
    });
    if (means) means[row] = high;
    if (variances) variances[row] = variance;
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

absl::Status LayerNorm(const LayerNormAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[LayerNormAttrs::kX];
  const int axis = attrs.begin_norm_axis + (attrs.begin_norm_axis < 0 ? x.rank() : 0);
  const int64_t length = Product(x.shape.subspan(axis));
  const auto normalize = HWY_DYNAMIC_POINTER(NormalizeRows);
  args.team.ParallelFor(
      Product(x.shape.first(axis)), GrainFor(kWorkPerRow + kWorkPerElement * length),
      [&](int64_t begin, int64_t end, int) { normalize(args, attrs.epsilon, length, begin, end); });
  return absl::OkStatus();
}

}  // namespace

void RegisterLayerNormKernels(KernelRegistry& registry) {
  registry.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, LayerNorm);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
