#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi::cuda {
namespace {

using Kind = ReduceJob::Kind;

absl::Status ReduceAxes(Kind kind, const AxisSet& reduced, const KernelArgs& args) {
  const Strided x = Strided::Dense(args.inputs[0]);
  const TensorView& out = args.outputs[0];
  Shape across = ShapeOf(x.tensor);
  Shape within = across;
  for (int i = 0; i < x.tensor.rank(); ++i) (reduced[i] ? across : within)[i] = 1;
  return Launch(ReduceJob{out.numel(), Product(within), kind, WalkOf<1>(across, {x.strides}),
                          WalkOf<1>(within, {x.strides}), ArrayOf(x.tensor),
                          out.dtype == DType::kFloat32 ? ArrayOf(out) : Floats(), IndicesOf(out)});
}

template <typename Attrs, Kind kKind>
absl::Status Reduce(const Attrs& attrs, const KernelArgs& args) {
  Shape axes = args.ints(Attrs::kAxis);
  if constexpr (requires { attrs.flatten; }) {
    if (attrs.flatten) axes.clear();
  }
  PROA_ASSIGN_OR_RETURN(const AxisSet reduced, DistinctAxes(ToDims(axes), args.inputs[0].rank()));
  return ReduceAxes(kKind, axes.empty() ? ~AxisSet() : reduced, args);
}

bool GivesFloats(const PrepareArgs& args) { return args.outputs[0].meta.dtype == DType::kFloat32; }

absl::Status SumTo(const SumToAttrs&, const KernelArgs& args) {
  const TensorView& x = args.inputs[0];
  const TensorView& out = args.outputs[0];
  AxisSet reduced;
  for (int back = 1; back <= x.rank(); ++back)
    reduced[x.rank() - back] = back > out.rank() || out.dim(-back) == 1;
  return x.numel() == out.numel() ? CopyAll(x, out) : ReduceAxes(Kind::kSum, reduced, args);
}

absl::Status SquaredL2Norm(const SquaredL2NormAttrs&, const KernelArgs& args) {
  return ReduceAxes(Kind::kSumOfSquares, ~AxisSet(), args);
}

template <typename Attrs>
absl::Status Softmax(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[0];
  const Lines lines = LinesOf(x, attrs.axis);
  SoftmaxJob job{x.numel() / lines.length, lines.length, lines, ArrayOf(x),
                 ArrayOf(args.outputs[0])};
  job.logarithm = std::is_same_v<Attrs, LogSoftmaxAttrs>;
  return Launch(job);
}

absl::Status SoftmaxGrad(const SoftmaxGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.inputs[SoftmaxGradAttrs::kOut];
  const Lines lines = LinesOf(out, attrs.axis);
  return Launch(SoftmaxGradJob{out.numel() / lines.length, lines.length, lines, ArrayOf(out),
                               ArrayOf(args.inputs[SoftmaxGradAttrs::kOutGrad]),
                               ArrayOf(args.outputs[0])});
}

template <typename Attrs>
bool TakesLogitsAndClasses(const PrepareArgs& args) {
  const DType label = args.inputs[Attrs::kLabel].meta.dtype;
  return args.op.as<Attrs>().use_softmax && (label == DType::kInt32 || label == DType::kInt64);
}

absl::Status CrossEntropy(const CrossEntropyWithSoftmaxAttrs& attrs, const KernelArgs& args) {
  using A = CrossEntropyWithSoftmaxAttrs;
  const Lines lines = LinesOf(args.inputs[A::kInput], attrs.axis);
  const TensorView& loss = args.outputs[A::kLoss];
  return Launch(SoftmaxJob{loss.numel(), lines.length, lines, ArrayOf(args.inputs[A::kInput]),
                           ArrayOf(args.outputs[A::kSoftmax]), IndicesOf(args.inputs[A::kLabel]),
                           attrs.ignore_index, ArrayOf(loss), GpuStream::Current().fault()});
}

absl::Status CrossEntropyGrad(const CrossEntropyWithSoftmaxGradAttrs& attrs,
                              const KernelArgs& args) {
  using A = CrossEntropyWithSoftmaxGradAttrs;
  const TensorView& softmax = args.inputs[A::kSoftmax];
  return Launch(CrossEntropyGradJob{softmax.numel(), LinesOf(softmax, attrs.axis),
                                    IndicesOf(args.inputs[A::kLabel]), attrs.ignore_index,
                                    ArrayOf(softmax), ArrayOf(args.inputs[A::kLossGrad]),
                                    ArrayOf(args.outputs[0]), GpuStream::Current().fault()});
}

}  // namespace

void RegisterReductionKernels(KernelRegistry& registry) {
  Add<GivesFloats>(registry, kFloatKey, Reduce<SumAttrs, Kind::kSum>);
  Add(registry, kFloatKey, Reduce<MeanAttrs, Kind::kMean>);
  Add(registry, kFloatKey, Reduce<MaxAttrs, Kind::kMax>);
  Add(registry, kFloatKey, Reduce<MinAttrs, Kind::kMin>);
  Add(registry, kFloatKey, Reduce<ArgmaxAttrs, Kind::kMax>);
  Add(registry, kFloatKey, Reduce<ArgminAttrs, Kind::kMin>);
  Add(registry, kFloatKey, SumTo);
  Add(registry, kFloatKey, SquaredL2Norm);
  Add(registry, kFloatKey, Softmax<SoftmaxAttrs>);
  Add(registry, kFloatKey, Softmax<LogSoftmaxAttrs>);
  Add(registry, kFloatKey, SoftmaxGrad);
  Add<TakesLogitsAndClasses<CrossEntropyWithSoftmaxAttrs>>(registry, kFloatKey, CrossEntropy);
  Add<TakesLogitsAndClasses<CrossEntropyWithSoftmaxGradAttrs>>(registry, kFloatKey,
                                                               CrossEntropyGrad);
}

}  // namespace proa::phi::cuda
