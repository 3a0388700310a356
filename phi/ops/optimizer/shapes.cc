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

// For state that the op has only if `needed`, which `reason` decides. Absent, its output is empty.
absl::Status AddOptionalState(ShapeContext& context, int input, const TensorMeta& wanted,
                              bool needed, std::string_view reason) {
  if (context.has(input) != needed) {
    return Invalid("input '", context.def().inputs[input].name, "' must be given if and only if ",
                   reason);
  }
  if (needed) return AddState(context, {input}, wanted);
  context.AddOutput({wanted.dtype, {0}});
  return absl::OkStatus();
}

absl::Status CheckAdamSettings(double beta1, double beta2, double epsilon) {
  if (!(beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1)) {
    return Invalid("beta1 and beta2 must be from 0 to below 1, but are ", beta1, " and ", beta2);
  }
  if (!(epsilon >= 0)) return Invalid("epsilon must not be negative, but is ", epsilon);
  return absl::OkStatus();
}

bool IsHalf(const ShapeContext& context) {
  const DType dtype = context.input(kParam).dtype;
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16;
}

// That of state with an element for each of the parameter's.
TensorMeta StateMeta(const ShapeContext& context) {
  TensorMeta meta = context.input(kParam);
  if (IsHalf(context)) meta.dtype = DType::kFloat32;
  return meta;
}

template <typename A>
absl::Status CheckRate(const ShapeContext& context) {
  const DType dtype = context.input(A::kLearningRate).dtype;
  if (IsFloat(dtype)) return absl::OkStatus();
  return Invalid("input 'learning_rate' must be a float, but is ", dtype);
}

// Adds the first outputs of every update: the parameter, and then each of `state`.
template <typename A>
absl::Status AddUpdate(const A& attrs, ShapeContext& context, std::initializer_list<int> state) {
  if (IsHalf(context) && !(attrs.multi_precision && context.has(A::kMasterParam))) {
    return Unsupported("a ", context.input(kParam).dtype, " parameter can be updated only through ",
                       "a float32 master_param, with multi_precision");
  }
  PROA_RETURN_IF_ERROR(CheckRate<A>(context));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kGrad, context.input(kParam)));
  context.AddOutput(context.input(kParam));
  return AddState(context, state, StateMeta(context));
}

// Adds the last output of every update.
template <typename A>
absl::Status AddMaster(ShapeContext& context) {
  return AddOptionalState(context, A::kMasterParam, StateMeta(context), IsHalf(context),
                          "the parameter is float16 or bfloat16");
}

absl::Status CheckOneElement(const ShapeContext& context, int input, DType dtype) {
  const TensorMeta& given = context.input(input);
  if (given.dtype == dtype && !Differ(given.numel(), 1)) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must have one element, of ", dtype,
                 ", but is ", given.dtype, " of shape ", given.ShapeString());
}

template <typename A>
absl::Status AddPowers(const A& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckAdamSettings(attrs.beta1, attrs.beta2, attrs.epsilon));
  for (const int input : {A::kBeta1Pow, A::kBeta2Pow}) {
    PROA_RETURN_IF_ERROR(CheckOneElement(context, input, StateMeta(context).dtype));
    context.AddOutput(context.input(input));
  }
  return absl::OkStatus();
}

template <typename A>
absl::Status CheckSkipUpdate(const ShapeContext& context) {
  if (!context.has(A::kSkipUpdate)) return absl::OkStatus();
  return CheckOneElement(context, A::kSkipUpdate, DType::kBool);
}

template <typename A>
absl::Status AddAdamUpdate(const A& attrs, ShapeContext& context) {
  for (const int setting : {A::kBeta1Tensor, A::kBeta2Tensor, A::kEpsilonTensor}) {
    if (context.has(setting) && IsComplex(context.input(setting).dtype)) {
      return Invalid("input '", context.def().inputs[setting].name, "' must not be complex");
    }
  }
  PROA_RETURN_IF_ERROR(CheckSkipUpdate<A>(context));
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kMoment1, A::kMoment2}));
  PROA_RETURN_IF_ERROR(AddOptionalState(context, A::kMoment2Max, StateMeta(context), attrs.amsgrad,
                                        "amsgrad is set"));
  PROA_RETURN_IF_ERROR(AddPowers(attrs, context));
  return AddMaster<A>(context);
}

// That of a moment for all of the parameters.
absl::StatusOr<TensorMeta> FlatMoment(const ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, kParam, kParam));
  Dim total = 0;
  for (const TensorInfo& param : context.list(kParam)) total = total + param.meta.numel();
  return TensorMeta(StateMeta(context).dtype, {total});
}

TensorMeta Offsets(const ShapeContext& context) {
  return {DType::kInt64, {std::ssize(context.list(kParam)) + 1}};
}

}  // namespace

absl::Status SgdShape(const SgdAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {}));
  return AddMaster<SgdAttrs>(context);
}

absl::Status MomentumShape(const MomentumAttrs& attrs, ShapeContext& context) {
  if (!attrs.regularization_method.empty() && attrs.regularization_method != "l2_decay") {
    return Invalid("regularization_method must be empty or l2_decay, but is '",
                   attrs.regularization_method, "'");
  }
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {MomentumAttrs::kVelocity}));
  return AddMaster<MomentumAttrs>(context);
}

absl::Status AdagradShape(const AdagradAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {AdagradAttrs::kMoment}));
  return AddMaster<AdagradAttrs>(context);
}

absl::Status AdadeltaShape(const AdadeltaAttrs& attrs, ShapeContext& context) {
  using A = AdadeltaAttrs;
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kAvgSquaredGrad, A::kAvgSquaredUpdate}));
  return AddMaster<A>(context);
}

absl::Status RmspropShape(const RmspropAttrs& attrs, ShapeContext& context) {
  using A = RmspropAttrs;
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kMoment, A::kMeanSquare}));
  // Paddle gives mean_grad to an op that is not centered too, which leaves it as it is.
  PROA_RETURN_IF_ERROR(AddOptionalState(context, A::kMeanGrad, StateMeta(context),
                                        attrs.centered || context.has(A::kMeanGrad),
                                        "centered is set"));
  return AddMaster<A>(context);
}

absl::Status AdamShape(const AdamAttrs& attrs, ShapeContext& context) {
  return AddAdamUpdate(attrs, context);
}

absl::Status AdamwShape(const AdamwAttrs& attrs, ShapeContext& context) {
  return AddAdamUpdate(attrs, context);
}

absl::Status AdamaxShape(const AdamaxAttrs& attrs, ShapeContext& context) {
  using A = AdamaxAttrs;
  PROA_RETURN_IF_ERROR(CheckAdamSettings(attrs.beta1, attrs.beta2, attrs.epsilon));
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kMoment, A::kInfNorm}));
  PROA_RETURN_IF_ERROR(CheckOneElement(context, A::kBeta1Pow, StateMeta(context).dtype));
  return AddMaster<A>(context);
}

absl::Status NadamShape(const NadamAttrs& attrs, ShapeContext& context) {
  using A = NadamAttrs;
  PROA_RETURN_IF_ERROR(CheckAdamSettings(attrs.beta1, attrs.beta2, attrs.epsilon));
  if (!(attrs.momentum_decay >= 0)) {
    return Invalid("momentum_decay must not be negative, but is ", attrs.momentum_decay);
  }
  PROA_RETURN_IF_ERROR(
      AddUpdate(attrs, context,
                {A::kMomentumDecayPow, A::kBeta2Pow, A::kMuProduct, A::kMoment1, A::kMoment2}));
  return AddMaster<A>(context);
}

absl::Status RadamShape(const RadamAttrs& attrs, ShapeContext& context) {
  using A = RadamAttrs;
  PROA_RETURN_IF_ERROR(CheckAdamSettings(attrs.beta1, attrs.beta2, attrs.epsilon));
  PROA_RETURN_IF_ERROR(
      AddUpdate(attrs, context, {A::kBeta1Pow, A::kBeta2Pow, A::kRho, A::kMoment1, A::kMoment2}));
  return AddMaster<A>(context);
}

absl::Status AsgdShape(const AsgdAttrs& attrs, ShapeContext& context) {
  using A = AsgdAttrs;
  if (IsComplex(context.input(A::kN).dtype)) return Invalid("input 'n' must not be complex");
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kD, A::kY}));
  return AddMaster<A>(context);
}

absl::Status RpropShape(const RpropAttrs& attrs, ShapeContext& context) {
  using A = RpropAttrs;
  for (const int pair : {A::kLearningRateRange, A::kEtas}) {
    const TensorMeta& given = context.input(pair);
    if (IsFloat(given.dtype) && !Differ(given.numel(), 2)) continue;
    return Invalid("input '", context.def().inputs[pair].name, "' must be two floats, but is ",
                   given.dtype, " of shape ", given.ShapeString());
  }
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kPrev, A::kLearningRate}));
  return AddMaster<A>(context);
}

absl::Status AverageAccumulatesShape(const AverageAccumulatesAttrs& attrs, ShapeContext& context) {
  using A = AverageAccumulatesAttrs;
  if (attrs.min_average_window > attrs.max_average_window) {
    return Invalid("min_average_window, ", attrs.min_average_window,
                   ", must not exceed max_average_window, ", attrs.max_average_window);
  }
  PROA_RETURN_IF_ERROR(
      AddState(context, {A::kInSum1, A::kInSum2, A::kInSum3}, context.input(kParam)));
  for (const int count : {A::kInNumAccumulates, A::kInOldNumAccumulates, A::kInNumUpdates}) {
    PROA_RETURN_IF_ERROR(CheckOneElement(context, count, DType::kInt64));
    context.AddOutput(context.input(count));
  }
  return absl::OkStatus();
}

absl::Status LambShape(const LambAttrs& attrs, ShapeContext& context) {
  using A = LambAttrs;
  PROA_RETURN_IF_ERROR(CheckSkipUpdate<A>(context));
  PROA_RETURN_IF_ERROR(AddUpdate(attrs, context, {A::kMoment1, A::kMoment2}));
  PROA_RETURN_IF_ERROR(AddPowers(attrs, context));
  return AddMaster<A>(context);
}

absl::Status FusedLambInitShape(const FusedLambInitAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckAdamSettings(attrs.beta1, attrs.beta2, /*epsilon=*/0));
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
