#include <cstdint>

#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/activation_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/elementwise/activation_grad.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

void ReluGradRun(const float* out, const float* out_grad, int64_t count, float* x_grad) {
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const auto positive = hn::Gt(lanes.Load(out + i), Splat(0));
    lanes.Store(hn::IfThenElseZero(positive, lanes.Load(out_grad + i)), x_grad + i);
  });
}

void GeluGradRun(const float* x, const float* out_grad, int64_t count, float* x_grad) {
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats v = lanes.Load(x + i);
    const Floats below = hn::MulAdd(Erf(hn::Mul(v, Splat(0.707106781F))), Splat(0.5F), Splat(0.5F));
    const Floats density =
        hn::Mul(ExpOfNegative(hn::Mul(hn::Mul(v, v), Splat(-0.5F))), Splat(0.398942280F));
    lanes.Store(hn::Mul(hn::MulAdd(v, density, below), lanes.Load(out_grad + i)), x_grad + i);
  });
}

// The function is x * sigmoid(u), where u is a cubic.
void GeluTanhGradRun(const float* x, const float* out_grad, int64_t count, float* x_grad) {
  constexpr float kLinear = 1.59576912F;  // 2 sqrt(2 / pi)
  constexpr float kCubic = kLinear * 0.044715F;
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
    // The slope is 0 or 1 long before this, and the cubic cannot overflow.
    const Floats v = Clip(lanes.Load(x + i), Splat(-20), Splat(20));
    const Floats square = hn::Mul(v, v);
    const Floats s = Sigmoid(hn::Mul(v, Polynomial(square, kLinear, kCubic)));
    const Floats slope = hn::MulAdd(hn::Mul(s, hn::Sub(Splat(1), s)),
                                    hn::Mul(v, Polynomial(square, kLinear, 3 * kCubic)), s);
    lanes.Store(hn::Mul(slope, lanes.Load(out_grad + i)), x_grad + i);
  });
}

void SoftmaxGradRow(const float* out, const float* out_grad, int64_t count, float* x_grad) {
  const auto average = static_cast<float>(Sum(count, [=](int64_t i, auto lanes) HWY_ATTR {
    return hn::Mul(lanes.Load(out + i), lanes.Load(out_grad + i));
  }));
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Mul(lanes.Load(out + i), hn::Sub(lanes.Load(out_grad + i), Splat(average))),
                x_grad + i);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ReluGradRun);
HWY_EXPORT(GeluGradRun);
HWY_EXPORT(GeluTanhGradRun);
HWY_EXPORT(SoftmaxGradRow);

using RunFunction = void (*)(const float*, const float*, int64_t, float*);

constexpr int64_t kSimpleWork = 3;
constexpr int64_t kGeluWork = 12;
constexpr int64_t kWorkPerRow = 128;

void Apply(RunFunction run, const KernelArgs& args, int64_t begin, int64_t end) {
  run(args.inputs[0].as<const float>() + begin, args.inputs[1].as<const float>() + begin,
      end - begin, args.outputs[0].as<float>() + begin);
}

absl::Status ApplyToAll(RunFunction run, int64_t work_per_element, const KernelArgs& args) {
  args.team.ParallelFor(args.outputs[0].numel(), GrainFor(work_per_element),
                        [&](int64_t begin, int64_t end, int) { Apply(run, args, begin, end); });
  return absl::OkStatus();
}

absl::Status ReluGrad(const ReluGradAttrs& /*attrs*/, const KernelArgs& args) {
  return ApplyToAll(HWY_DYNAMIC_POINTER(ReluGradRun), kSimpleWork, args);
}

absl::Status GeluGrad(const GeluGradAttrs& attrs, const KernelArgs& args) {
  return ApplyToAll(
      attrs.approximate ? HWY_DYNAMIC_POINTER(GeluTanhGradRun) : HWY_DYNAMIC_POINTER(GeluGradRun),
      kGeluWork, args);
}

class SoftmaxGrad final : public BoundKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const TensorMeta& out = args.inputs[SoftmaxGradAttrs::kOut].meta;
    const int axis = args.op.as<SoftmaxGradAttrs>().axis;
    return out.ranked && out.rank() > 0 && (axis == -1 || axis == out.rank() - 1);
  }

  SoftmaxGrad(const SoftmaxGradAttrs& /*attrs*/, const BindArgs& args)
      : length_(args.outputs[0].dim(-1)), row_(HWY_DYNAMIC_POINTER(SoftmaxGradRow)) {}

  absl::Status Run(const KernelArgs& args) const override {
    args.team.ParallelFor(args.outputs[0].numel() / length_,
                          GrainFor(kWorkPerRow + kSimpleWork * length_),
                          [&](int64_t begin, int64_t end, int) {
                            for (int64_t row = begin; row < end; ++row) {
                              Apply(row_, args, row * length_, (row + 1) * length_);
                            }
                          });
    return absl::OkStatus();
  }

 private:
  int64_t length_;
  RunFunction row_;
};

}  // namespace

void RegisterActivationGradKernels(KernelRegistry& registry) {
  const KernelKey key{.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(key, ReluGrad);
  registry.Add(key, GeluGrad);
  registry.Add(SoftmaxGradAttrs::kDef, {.key = key,
                                        .accepts = SoftmaxGrad::Accepts,
                                        .prepare = PrepareShaped<SoftmaxGrad, SoftmaxGradAttrs>});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
