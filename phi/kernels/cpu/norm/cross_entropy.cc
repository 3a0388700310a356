#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/loss_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/cross_entropy.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

void ScaleRow(const float* x, int64_t length, float factor, float* out) {
  ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Mul(lanes.Load(x + i), Splat(factor)), out + i);
  });
}

// Writes the softmax, and gives the loss if `score` is the right class's.
float SoftmaxLoss(const float* x, int64_t length, float score, float* softmax) {
  const float greatest = Greatest(x, length);
  const auto sum = static_cast<float>(Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats e = ExpOfNegative(hn::Sub(lanes.LoadOr(Splat(greatest), x + i), Splat(greatest)));
    lanes.Store(e, softmax + i);
    return e;
  }));
  ScaleRow(softmax, length, 1 / sum, softmax);
  return std::log(sum) + (greatest - score);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ScaleRow);
HWY_EXPORT(SoftmaxLoss);

constexpr int64_t kWorkPerElement = 8;
constexpr int64_t kWorkPerRow = 512;
constexpr int64_t kIgnored = -1;

// Checks the labels, and then calls body(row, label) in parallel. A label may be kIgnored.
absl::Status ForEachRow(const TensorView& labels, int64_t classes, int64_t ignore_index, Team& team,
                        absl::FunctionRef<void(int64_t, int64_t)> body) {
  const auto* label = labels.as<const int64_t>();
  const int64_t rows = labels.numel();
  for (int64_t row = 0; row < rows; ++row) {
    if (label[row] == ignore_index || (label[row] >= 0 && label[row] < classes)) continue;
    return Invalid("label ", label[row], " (element ", row, ") is out of range for ", classes,
                   " classes");
  }
  team.ParallelFor(rows, GrainFor(kWorkPerRow + kWorkPerElement * classes),
                   [&](int64_t begin, int64_t end, int) {
                     for (int64_t row = begin; row < end; ++row) {
                       body(row, label[row] == ignore_index ? kIgnored : label[row]);
                     }
                   });
  return absl::OkStatus();
}

absl::Status RunRows(const CrossEntropyWithSoftmaxAttrs& attrs, const KernelArgs& args) {
  using A = CrossEntropyWithSoftmaxAttrs;
  const int64_t classes = args.inputs[A::kInput].dim(-1);
  const auto softmax_loss = HWY_DYNAMIC_POINTER(SoftmaxLoss);
  const auto run = [&](int64_t row, int64_t label) {
    const float* x = args.inputs[A::kInput].as<const float>() + row * classes;
    const float loss = softmax_loss(x, classes, label == kIgnored ? 0 : x[label],
                                    args.outputs[A::kSoftmax].as<float>() + row * classes);
    args.outputs[A::kLoss].as<float>()[row] = label == kIgnored ? 0 : loss;
  };
  return ForEachRow(args.inputs[A::kLabel], classes, attrs.ignore_index, args.team, run);
}

absl::Status RunRows(const CrossEntropyWithSoftmaxGradAttrs& attrs, const KernelArgs& args) {
  using A = CrossEntropyWithSoftmaxGradAttrs;
  const int64_t classes = args.inputs[A::kSoftmax].dim(-1);
  const auto scale = HWY_DYNAMIC_POINTER(ScaleRow);
  const auto run = [&](int64_t row, int64_t label) {
    const float* softmax = args.inputs[A::kSoftmax].as<const float>() + row * classes;
    float* out = args.outputs[A::kInputGrad].as<float>() + row * classes;
    if (label == kIgnored) {
      std::fill_n(out, classes, 0.0F);
      return;
    }
    const float grad = args.inputs[A::kLossGrad].as<const float>()[row];
    scale(softmax, classes, grad, out);
    out[label] = grad * (softmax[label] - 1);
  };
  return ForEachRow(args.inputs[A::kLabel], classes, attrs.ignore_index, args.team, run);
}

template <typename A>
class CrossEntropy final : public BoundKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const A& attrs = args.op.as<A>();
    const TensorMeta& scores = args.outputs[0].meta;
    return attrs.use_softmax && !attrs.soft_label &&
           args.inputs[A::kLabel].meta.dtype == DType::kInt64 && scores.ranked &&
           scores.rank() > 0 && (attrs.axis == -1 || attrs.axis == scores.rank() - 1);
  }

  CrossEntropy(const A& attrs, const BindArgs& /*args*/) : attrs_(attrs) {}

  absl::Status Run(const KernelArgs& args) const override { return RunRows(attrs_, args); }

 private:
  const A& attrs_;
};

}  // namespace

void RegisterCrossEntropyKernels(KernelRegistry& registry) {
  using Both = TypeList<CrossEntropyWithSoftmaxAttrs, CrossEntropyWithSoftmaxGradAttrs>;
  ForEachType(Both{}, [&]<typename A>() {
    registry.Add(A::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                           .accepts = CrossEntropy<A>::Accepts,
                           .prepare = PrepareShaped<CrossEntropy<A>, A>});
  });
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
