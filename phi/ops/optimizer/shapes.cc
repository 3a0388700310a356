#include <initializer_list>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

// The parameter is every op's first input.
constexpr int kParam = 0;

absl::Status CheckInput(const ShapeContext& context, int input, TensorMeta wanted, int member = 0) {
  const TensorMeta& given = context.list(input)[member].meta;
  wanted.layout = given.layout;
  if (Compatible(given, wanted)) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must be ", wanted.dtype,
                 " of shape ", wanted.ShapeString(), ", but is ", given.dtype, " of shape ",
                 given.ShapeString());
}

// Adds the next value of each of `state`, which must be as `wanted`.
absl::Status AddState(ShapeContext& context, std::initializer_list<int> state,
                      const TensorMeta& wanted) {
  for (const int input : state) {
    PROA_RETURN_IF_ERROR(CheckInput(context, input, wanted));
    context.AddOutput(context.input(input));
  }
  return absl::OkStatus();
}

template <typename A>
absl::Status CheckRate(const ShapeContext& context) {
  const DType dtype = context.input(A::kLearningRate).dtype;
  if (IsFloat(dtype)) return absl::OkStatus();
  return Invalid("input 'learning_rate' must be a float, but is ", dtype);
}

template <typename A>
absl::Status AddUpdate(ShapeContext& context, std::initializer_list<int> state) {
  PROA_RETURN_IF_ERROR(CheckRate<A>(context));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kGrad, context.input(kParam)));
  return AddState(context, state, context.input(kParam));
}

absl::Status CheckBetas(double beta1, double beta2) {
  if (beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1) return absl::OkStatus();
  return Invalid("beta1 and beta2 must be from 0 to below 1, but are ", beta1, " and ", beta2);
}

template <typename A>
absl::Status AddPowers(const A& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckBetas(attrs.beta1, attrs.beta2));
  if (!(attrs.epsilon >= 0)) return Invalid("epsilon must not be negative, but is ", attrs.epsilon);
  for (const int input : {A::kBeta1Pow, A::kBeta2Pow}) {
    PROA_RETURN_IF_ERROR(CheckSameDType(context, input, kParam));
    if (Differ(context.input(input).numel(), 1)) {
      return Invalid("input '", context.def().inputs[input].name,
                     "' must have one element, but has shape ", context.input(input).ShapeString());
    }
    context.AddOutput(context.input(input));
  }
  return absl::OkStatus();
}

template <typename A>
absl::Status AddAdaptiveUpdate(const A& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(AddUpdate<A>(context, {A::kParam, A::kMoment1, A::kMoment2}));
  return AddPowers(attrs, context);
}

// That of a moment for all of the parameters.
absl::StatusOr<TensorMeta> FlatMoment(const ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, kParam, kParam));
  Dim total = 0;
  for (const TensorInfo& param : context.list(kParam)) total = total + param.meta.numel();
  return TensorMeta(context.input(kParam).dtype, {total});
}

TensorMeta Offsets(const ShapeContext& context) {
  return {DType::kInt64, {std::ssize(context.list(kParam)) + 1}};
}

}  // namespace

absl::Status SgdShape(const SgdAttrs& /*attrs*/, ShapeContext& context) {
  return AddUpdate<SgdAttrs>(context, {SgdAttrs::kParam});
}

absl::Status MomentumShape(const MomentumAttrs& attrs, ShapeContext& context) {
  if (!attrs.regularization_method.empty() && attrs.regularization_method != "l2_decay") {
    return Invalid("regularization_method must be empty or l2_decay, but is '",
                   attrs.regularization_method, "'");
  }
  return AddUpdate<MomentumAttrs>(context, {MomentumAttrs::kParam, MomentumAttrs::kVelocity});
}

absl::Status AdamShape(const AdamAttrs& attrs, ShapeContext& context) {
  return AddAdaptiveUpdate(attrs, context);
}

absl::Status AdamwShape(const AdamwAttrs& attrs, ShapeContext& context) {
  return AddAdaptiveUpdate(attrs, context);
}

absl::Status LambShape(const LambAttrs& attrs, ShapeContext& context) {
  return AddAdaptiveUpdate(attrs, context);
}

absl::Status FusedLambInitShape(const FusedLambInitAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckBetas(attrs.beta1, attrs.beta2));
  PROA_ASSIGN_OR_RETURN(const TensorMeta moment, FlatMoment(context));
  context.AddOutput(moment);
  context.AddOutput(moment);
  context.AddOutput({moment.dtype, {1}});
  context.AddOutput({moment.dtype, {1}});
  context.AddOutput({DType::kInt64, {1}});
  context.AddOutput(Offsets(context));
  return absl::OkStatus();
}

absl::Status FusedLambShape(const FusedLambAttrs& attrs, ShapeContext& context) {
  using A = FusedLambAttrs;
  const absl::Span<const TensorInfo> params = context.list(A::kParam);
  if (context.list(A::kGrad).size() != params.size() ||
      attrs.weight_decay.size() != params.size()) {
    return Invalid("each of the ", params.size(), " parameters needs a grad and a weight_decay, ",
                   "but there are ", context.list(A::kGrad).size(), " and ",
                   attrs.weight_decay.size());
  }
  std::vector<TensorMeta> updated;
  for (const TensorInfo& param : params) {
    PROA_RETURN_IF_ERROR(
        CheckInput(context, A::kGrad, param.meta, static_cast<int>(updated.size())));
    updated.push_back(param.meta);
  }
  PROA_RETURN_IF_ERROR(CheckRate<A>(context));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kOffsets, Offsets(context)));
  PROA_ASSIGN_OR_RETURN(const TensorMeta moment, FlatMoment(context));
  context.AddOutputList(updated);
  PROA_RETURN_IF_ERROR(AddState(context, {A::kMoment1, A::kMoment2}, moment));
  PROA_RETURN_IF_ERROR(AddPowers(attrs, context));
  return AddState(context, {A::kStep}, {DType::kInt64, {1}});
}

absl::Status SquaredL2NormShape(const SquaredL2NormAttrs& /*attrs*/, ShapeContext& context) {
  context.AddOutput({context.input(SquaredL2NormAttrs::kX).dtype, {1}});
  return absl::OkStatus();
}

}  // namespace proa::phi
