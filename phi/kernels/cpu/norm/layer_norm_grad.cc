#include <algorithm>
#include <cmath>
#include <cstdint>

#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/norm_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/layer_norm_grad.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Writes the row's x_grad, and adds its terms to `sums`: those of scale_grad, then of bias_grad.
void DifferentiateRow(const KernelArgs& args, float epsilon, int64_t length, int64_t row,
                      float* sums) {
  using A = LayerNormGradAttrs;
  const float* x = args.inputs[A::kX].as<const float>() + row * length;
  const float* out_grad = args.inputs[A::kOutGrad].as<const float>() + row * length;
  const Floats mean = Splat(args.inputs[A::kMean].as<const float>()[row]);
  const Floats inverse =
      Splat(1 / std::sqrt(args.inputs[A::kVariance].as<const float>()[row] + epsilon));
  const auto normal = [=](int64_t i, auto lanes)
                          HWY_ATTR { return hn::Mul(hn::Sub(lanes.Load(x + i), mean), inverse); };
  ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats g = lanes.Load(out_grad + i);
    lanes.Store(hn::MulAdd(g, normal(i, lanes), lanes.Load(sums + i)), sums + i);
    lanes.Store(hn::Add(g, lanes.Load(sums + length + i)), sums + length + i);
  });
  if (args.outputs[A::kXGrad].data == nullptr) return;
  float* x_grad = args.outputs[A::kXGrad].as<float>() + row * length;
  const float* scale =
      args.inputs.has(A::kScale) ? args.inputs[A::kScale].as<const float>() : nullptr;
  const auto scaled = [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats g = lanes.Load(out_grad + i);
    return scale == nullptr ? g : hn::Mul(g, lanes.Load(scale + i));
  };
  const auto mean_of = [=](auto term) HWY_ATTR {
    return Splat(static_cast<float>(Sum(length, term) / static_cast<double>(length)));
  };
  const Floats offset = mean_of(scaled);
  const Floats slope = mean_of(
      [=](int64_t i, auto lanes) HWY_ATTR { return hn::Mul(scaled(i, lanes), normal(i, lanes)); });
  ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats g = hn::Sub(scaled(i, lanes), hn::MulAdd(normal(i, lanes), slope, offset));
    lanes.Store(hn::Mul(inverse, g), x_grad + i);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(DifferentiateRow);

constexpr int64_t kWorkPerElement = 8;
constexpr int64_t kWorkPerRow = 512;

// Each task takes some rows, and keeps its own sums over them.
class LayerNormGrad final : public BoundKernel {
 public:
  using A = LayerNormGradAttrs;

  LayerNormGrad(const A& attrs, const BindArgs& args)
      : epsilon_(attrs.epsilon),
        rows_(args.inputs[A::kMean].numel()),
        length_(args.outputs[A::kBiasGrad].numel()),
        tasks_(static_cast<int>(std::clamp<int64_t>(
            rows_ / GrainFor(kWorkPerRow + kWorkPerElement * length_), 1, args.team.size()))),
        task_bytes_(AlignUp(2 * length_ * sizeof(float))) {}

  absl::Status Run(const KernelArgs& args) const override {
    const auto sums = [&](int task) {
      return reinterpret_cast<float*>(args.scratch + task * task_bytes_);
    };
    const auto differentiate = HWY_DYNAMIC_POINTER(DifferentiateRow);
    args.team.Run(tasks_, [&](int task) {
      std::fill_n(sums(task), 2 * length_, 0.0F);
      for (int64_t row = rows_ * task / tasks_; row < rows_ * (task + 1) / tasks_; ++row) {
        differentiate(args, epsilon_, length_, row, sums(task));
      }
    });
    float* total = sums(0);
    for (int task = 1; task < tasks_; ++task) {
      for (int64_t i = 0; i < 2 * length_; ++i) total[i] += sums(task)[i];
    }
    for (const int output : {A::kScaleGrad, A::kBiasGrad}) {
      if (auto* out = args.outputs[output].as<float>()) std::copy_n(total, length_, out);
      total += length_;
    }
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return tasks_ * task_bytes_; }

 private:
  float epsilon_;
  int64_t rows_;
  int64_t length_;
  int tasks_;
  size_t task_bytes_;
};

}  // namespace

void RegisterLayerNormGradKernels(KernelRegistry& registry) {
  registry.Add(LayerNormGradAttrs::kDef,
               {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                .prepare = PrepareShaped<LayerNormGrad, LayerNormGradAttrs>});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
