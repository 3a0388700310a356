#include <algorithm>
#include <optional>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/epilogue.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/random_ops.h"

namespace proa::phi::cuda {
namespace {

using Opcode = Chain::Opcode;
using Kind = FormulaJob::Kind;

absl::Status RunChain(const Chain& chain, absl::Span<const TensorView> inputs,
                      const TensorView& out) {
  return Launch(ChainJob{out.numel(), BindChain(chain, inputs, out.shape), ArrayOf(out)});
}

absl::Status RunFormula(Kind kind, const KernelArgs& args, float exponent = 1) {
  const TensorView& out = args.outputs[0];
  return Launch(FormulaJob{out.numel(), kind, ArrayOf(args.inputs[0]),
                           args.inputs.size() > 1 ? ArrayOf(args.inputs[1]) : Floats(),
                           ArrayOf(out), exponent});
}

absl::Status RunSingle(const Op& op, const KernelArgs& args) {
  const auto scalar = [&](int input) { return args.inputs[input].ScalarAt(0).as<double>(); };
  if (const std::optional<Chain> chain = ChainOf(op, scalar))
    return RunChain(*chain, args.inputs.flat(), args.outputs[0]);
  if (op.is<PowAttrs>()) return RunFormula(Kind::kPow, args, op.as<PowAttrs>().y.as<float>());
  return Invalid("min must be at most max, but they are ", scalar(ClipAttrs::kMin), " and ",
                 scalar(ClipAttrs::kMax));
}

std::unique_ptr<Kernel> PrepareSingle(const PrepareArgs& args) {
  return KernelOf({std::bind_front(RunSingle, args.op)});
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareFused(const PrepareArgs& args) {
  const Chain& chain = args.op.as<FusedElementwiseAttrs>().chain;
  return KernelOf({[chain](const KernelArgs& run) {
    return RunChain(chain, run.inputs.flat(), run.outputs[0]);
  }});
}

absl::Status Prelu(const PreluAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[PreluAttrs::kX];
  TensorView alpha = args.inputs[PreluAttrs::kAlpha];
  Shape shape;
  if (attrs.mode == "element") shape.assign(x.shape.begin() + 1, x.shape.end());
  if (attrs.mode == "channel") {
    shape.assign(attrs.data_format.starts_with("NC") ? x.rank() - 1 : 1, 1);
    shape[0] = alpha.numel();
  }
  alpha.shape = shape;
  return RunChain({2, {{Opcode::kPrelu, 0, 1}}}, {x, alpha}, args.outputs[0]);
}

absl::Status AddN(const AddNAttrs&, const KernelArgs& args) {
  TensorView sum = args.inputs.flat()[0];
  for (const TensorView& term : args.inputs.flat().subspan(1)) {
    PROA_RETURN_IF_ERROR(RunChain({2, {{Opcode::kAdd, 0, 1}}}, {sum, term}, args.outputs[0]));
    sum = args.outputs[0];
  }
  return CopyAll(sum, args.outputs[0]);
}

template <typename Attrs, Kind kKind>
absl::Status Formula(const Attrs&, const KernelArgs& args) {
  return RunFormula(kKind, args);
}

absl::Status GeluGrad(const GeluGradAttrs& attrs, const KernelArgs& args) {
  return RunFormula(attrs.approximate ? Kind::kGeluTanhGrad : Kind::kGeluGrad, args);
}

bool IsNumber(const StaticOperand& operand) {
  using enum DType;
  return std::ranges::count(std::array{kBool, kInt32, kInt64, kFloat32}, operand.meta.dtype) > 0;
}

Numbers NumbersOf(const TensorView& x) {
  return {x.dtype == DType::kBool ? ArrayOf<bool>(x) : Array<bool>(), IndicesOf(x),
          x.dtype == DType::kFloat32 ? ArrayOf(x) : Floats()};
}

bool TakesNumbers(const PrepareArgs& args) {
  return std::ranges::all_of(args.inputs.flat(), IsNumber);
}

bool CanCast(const PrepareArgs& args) {
  return TakesNumbers(args) && IsNumber(args.outputs[0]) &&
         !(args.inputs[0].meta.dtype == DType::kFloat32 && IsInteger(args.outputs[0].meta.dtype));
}

absl::Status Cast(const CastAttrs&, const KernelArgs& args) {
  return Launch(
      CastJob{args.outputs[0].numel(), NumbersOf(args.inputs[0]), NumbersOf(args.outputs[0])});
}

template <int kInputs>
Walk<kInputs> BroadcastWalk(const KernelArgs& args) {
  std::array<Shape, kInputs> strides;
  for (int i = 0; i < kInputs; ++i)
    strides[i] = Strided::Spread(args.inputs[i], args.outputs[0].rank()).strides;
  return WalkOf<kInputs>(args.outputs[0].shape, strides);
}

template <typename Attrs, typename Relation>
absl::Status Compare(const Attrs&, const KernelArgs& args) {
  constexpr Relation kHolds;
  const TensorView& out = args.outputs[0];
  return Launch(CompareJob{out.numel(),
                           {kHolds(0, 1), kHolds(0, 0), kHolds(1, 0), kHolds(NAN, 0)},
                           BroadcastWalk<2>(args),
                           NumbersOf(args.inputs[0]),
                           NumbersOf(args.inputs[1]),
                           ArrayOf<bool>(out)});
}

absl::Status Where(const WhereAttrs&, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  return Launch(WhereJob{out.numel(), BroadcastWalk<3>(args), ArrayOf<bool>(args.inputs[0]),
                         ArrayOf(args.inputs[1]), ArrayOf(args.inputs[2]), ArrayOf(out)});
}

// A dropout job that drops nothing, and scales as the op scales the elements that it keeps.
template <typename Attrs>
absl::StatusOr<DropoutJob> Scaling(const Attrs& attrs, double p, const TensorView& x,
                                   const TensorView& out) {
  if (std::isnan(p) || p < 0 || p > 1) return Invalid("p must be from 0 to 1, but is ", p);
  double factor = attrs.is_test || p == 1 ? 1 : 1 / (1 - p);
  if (attrs.mode == "downgrade_in_infer") factor = attrs.is_test ? 1 - p : 1;
  return DropoutJob{out.numel(), RandomStream(0), 0, static_cast<float>(factor),
                    ArrayOf(x),  ArrayOf(out)};
}

bool HasNoSeedTensor(const PrepareArgs& args) {
  return !args.inputs.has(DropoutAttrs::kSeedTensor);
}

absl::Status Dropout(const DropoutAttrs& attrs, const KernelArgs& args) {
  using A = DropoutAttrs;
  const auto p = args.inputs[A::kP].ScalarAt(0).as<double>();
  PROA_ASSIGN_OR_RETURN(DropoutJob job,
                        Scaling(attrs, p, args.inputs[A::kX], args.outputs[A::kOut]));
  if (!attrs.is_test) job.threshold = static_cast<uint64_t>(p * 0x1p32);
  if (!attrs.is_test && p > 0 && p < 1)
    job.stream = attrs.fix_seed ? RandomStream(attrs.seed) : Generator::Global().Draw();
  job.mask = ArrayOf<uint8_t>(args.outputs[A::kMask]);
  return Launch(job);
}

absl::Status DropoutGrad(const DropoutGradAttrs& attrs, const KernelArgs& args) {
  using A = DropoutGradAttrs;
  const auto p = args.inputs[A::kP].ScalarAt(0).as<double>();
  PROA_ASSIGN_OR_RETURN(DropoutJob job,
                        Scaling(attrs, p, args.inputs[A::kOutGrad], args.outputs[0]));
  if (!attrs.is_test) job.given = ArrayOf<uint8_t>(args.inputs[A::kMask]);
  return Launch(job);
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& registry) {
  for (const OpDef* op :
       {&AddAttrs::kDef,     &SubtractAttrs::kDef, &MultiplyAttrs::kDef,    &DivideAttrs::kDef,
        &MaximumAttrs::kDef, &MinimumAttrs::kDef,  &AbsAttrs::kDef,         &ExpAttrs::kDef,
        &SqrtAttrs::kDef,    &ErfAttrs::kDef,      &PowAttrs::kDef,         &ScaleAttrs::kDef,
        &ClipAttrs::kDef,    &ReluAttrs::kDef,     &Relu6Attrs::kDef,       &LeakyReluAttrs::kDef,
        &SigmoidAttrs::kDef, &TanhAttrs::kDef,     &HardsigmoidAttrs::kDef, &HardswishAttrs::kDef,
        &SwishAttrs::kDef,   &SiluAttrs::kDef,     &GeluAttrs::kDef,        &EluAttrs::kDef,
        &MishAttrs::kDef,    &SoftplusAttrs::kDef, &LogAttrs::kDef,         &RsqrtAttrs::kDef,
        &SquareAttrs::kDef}) {
    registry.Add(*op, {kFloatKey, {}, HasLowRanks, PrepareSingle});
  }
  registry.Add(FusedElementwiseAttrs::kDef, {kFloatKey, {}, TakesFused, PrepareFused});
  Add(registry, kFloatKey, Prelu);
  Add(registry, kFloatKey, AddN);
  Add(registry, kFloatKey, Formula<SinAttrs, Kind::kSin>);
  Add(registry, kFloatKey, Formula<CosAttrs, Kind::kCos>);
  Add(registry, kFloatKey, Formula<ReciprocalAttrs, Kind::kReciprocal>);
  Add(registry, kFloatKey, Formula<ReluGradAttrs, Kind::kReluGrad>);
  Add(registry, kFloatKey, GeluGrad);
  Add<CanCast>(registry, kAnyKey, Cast);
  Add<TakesNumbers>(registry, kAnyKey, Compare<EqualAttrs, std::equal_to<>>);
  Add<TakesNumbers>(registry, kAnyKey, Compare<NotEqualAttrs, std::not_equal_to<>>);
  Add<TakesNumbers>(registry, kAnyKey, Compare<LessThanAttrs, std::less<>>);
  Add<TakesNumbers>(registry, kAnyKey, Compare<LessEqualAttrs, std::less_equal<>>);
  Add<TakesNumbers>(registry, kAnyKey, Compare<GreaterThanAttrs, std::greater<>>);
  Add<TakesNumbers>(registry, kAnyKey, Compare<GreaterEqualAttrs, std::greater_equal<>>);
  Add(registry, kFloatKey, Where);
  Add<HasNoSeedTensor>(registry, kFloatKey, Dropout);
  Add(registry, kFloatKey, DropoutGrad);
}

}  // namespace proa::phi::cuda
