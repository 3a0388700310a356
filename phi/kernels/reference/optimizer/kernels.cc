// Each update reads an element before it writes it, so an output may be its input's buffer.

#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/op_views/update_op.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::phi::reference {
namespace {

// The type of the state of a parameter of type T.
template <typename T>
using Wide = std::conditional_t<sizeof(T) == 2, float, T>;

// A tensor of state, for a parameter of type T.
template <typename T>
class State {
 public:
  explicit State(const Updated& updated)
      : in_(static_cast<const Wide<T>*>(updated.in.data)),
        out_(static_cast<Wide<T>*>(updated.out.data)) {}
  State(const KernelArgs& args, int input, int output) : State(Updated::Of(args, input, output)) {}

  double operator[](int64_t i) const { return in_[i]; }
  double updated(int64_t i) const { return out_[i]; }

  // Returns the value as it is stored.
  double Set(int64_t i, double value) const {
    const auto stored = static_cast<Wide<T>>(value);
    if (out_ != nullptr) out_[i] = stored;
    return stored;
  }
  // Moves an element of a running average toward `term`.
  double Average(int64_t i, double kept, double term) const {
    return Set(i, kept * in_[i] + (1 - kept) * term);
  }

 private:
  const Wide<T>* in_;
  Wide<T>* out_;
};

// A parameter and its gradient. One of half precision follows its master copy.
template <typename T>
class Weights {
 public:
  Weights(const Updated& param, const Updated& master, const TensorView& grad)
      : exact_(kHasMaster ? master : param),
        out_(param.out.as<T>()),
        grad_(grad.as<const T>()),
        count_(grad.numel()) {}

  template <typename A>
  static Weights Of(const KernelArgs& args) {
    return {Updated::Of(args, A::kParam, A::kParamOut),
            Updated::Of(args, A::kMasterParam, A::kMasterParamOut), args.inputs[A::kGrad]};
  }

  int64_t count() const { return count_; }
  double operator[](int64_t i) const { return exact_[i]; }
  double grad(int64_t i) const { return static_cast<Wide<T>>(grad_[i]); }

  void Subtract(int64_t i, double step) const {
    const double value = exact_.Set(i, exact_[i] - step);
    if (kHasMaster) out_[i] = static_cast<T>(static_cast<Wide<T>>(value));
  }

 private:
  static constexpr bool kHasMaster = !std::is_same_v<T, Wide<T>>;

  State<T> exact_;
  T* out_;
  const T* grad_;
  int64_t count_;
};

template <typename T>
absl::Status Sgd(const SgdAttrs& /*attrs*/, const KernelArgs& args) {
  const double rate = RateOf<SgdAttrs>(args);
  const auto weights = Weights<T>::template Of<SgdAttrs>(args);
  for (int64_t i = 0; i < weights.count(); ++i) weights.Subtract(i, rate * weights.grad(i));
  return absl::OkStatus();
}

template <typename T>
absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  using A = MomentumAttrs;
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> velocities(args, A::kVelocity, A::kVelocityOut);
  const bool decays = !attrs.regularization_method.empty();
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = attrs.rescale_grad * weights.grad(i) +
                        (decays ? attrs.regularization_coeff * weights[i] : 0);
    const double velocity = attrs.mu * velocities[i] + grad;
    velocities.Set(i, velocity);
    weights.Subtract(i, rate * (attrs.use_nesterov ? grad + attrs.mu * velocity : velocity));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Adagrad(const AdagradAttrs& attrs, const KernelArgs& args) {
  using A = AdagradAttrs;
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> sums(args, A::kMoment, A::kMomentOut);
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = weights.grad(i);
    const double sum = sums.Set(i, sums[i] + grad * grad);
    weights.Subtract(i, rate * grad / (std::sqrt(sum) + attrs.epsilon));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Adadelta(const AdadeltaAttrs& attrs, const KernelArgs& args) {
  using A = AdadeltaAttrs;
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> grads(args, A::kAvgSquaredGrad, A::kAvgSquaredGradOut);
  const State<T> updates(args, A::kAvgSquaredUpdate, A::kAvgSquaredUpdateOut);
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = weights.grad(i);
    const double square = grads.Average(i, attrs.rho, grad * grad);
    const double update = grad * std::sqrt((updates[i] + attrs.epsilon) / (square + attrs.epsilon));
    updates.Average(i, attrs.rho, update * update);
    weights.Subtract(i, rate * update);
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Rmsprop(const RmspropAttrs& attrs, const KernelArgs& args) {
  using A = RmspropAttrs;
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> squares(args, A::kMeanSquare, A::kMeanSquareOut);
  const State<T> steps(args, A::kMoment, A::kMomentOut);
  const State<T> means(args, A::kMeanGrad, A::kMeanGradOut);
  if (!attrs.centered) Updated::Of(args, A::kMeanGrad, A::kMeanGradOut).Keep();
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = weights.grad(i);
    const double square = squares.Average(i, attrs.decay, grad * grad);
    const double mean = attrs.centered ? means.Average(i, attrs.decay, grad) : 0;
    const double deviation = std::sqrt(square - mean * mean + attrs.epsilon);
    weights.Subtract(i, steps.Set(i, attrs.momentum * steps[i] + rate * grad / deviation));
  }
  return absl::OkStatus();
}

// A beta is rounded as its power is, so that the first correction for the bias is exact.
template <typename T>
double Rounded(double beta) {
  return static_cast<Wide<T>>(beta);
}

// NaN in either is passed on.
double Larger(double a, double b) { return a < b || std::isnan(b) ? b : a; }

template <typename T>
absl::Status Adamax(const AdamaxAttrs& attrs, const KernelArgs& args) {
  using A = AdamaxAttrs;
  const double rate = RateOf<A>(args) / (1.0 - *args.inputs[A::kBeta1Pow].as<const Wide<T>>());
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> moments(args, A::kMoment, A::kMomentOut);
  const State<T> norms(args, A::kInfNorm, A::kInfNormOut);
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = weights.grad(i);
    const double moment = moments.Average(i, Rounded<T>(attrs.beta1), grad);
    const double norm = Larger(std::abs(grad), attrs.beta2 * norms[i] + attrs.epsilon);
    weights.Subtract(i, rate * moment / norms.Set(i, norm));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Nadam(const NadamAttrs& attrs, const KernelArgs& args) {
  using A = NadamAttrs;
  constexpr double kBase = 0.96;  // Of the schedule of the momentum, from Dozat's paper.
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> decays(args, A::kMomentumDecayPow, A::kMomentumDecayPowOut);
  const State<T> powers(args, A::kBeta2Pow, A::kBeta2PowOut);
  const State<T> products(args, A::kMuProduct, A::kMuProductOut);
  const State<T> first(args, A::kMoment1, A::kMoment1Out);
  const State<T> second(args, A::kMoment2, A::kMoment2Out);
  const double beta2 = Rounded<T>(attrs.beta2);
  const double ahead = std::pow(kBase, attrs.momentum_decay);
  // The elements of `decays` are equal in practice, so one power serves them all.
  double decay = 1;
  double lag = 0.5;
  for (int64_t i = 0; i < weights.count(); ++i) {
    if (const double own = decays.Set(i, decays[i] * kBase); own != decay) {
      decay = own;
      lag = std::pow(decay, attrs.momentum_decay) / 2;
    }
    const double mu = attrs.beta1 * (1 - lag);
    const double next_mu = attrs.beta1 * (1 - (lag * ahead));
    const double product = products.Set(i, products[i] * mu);
    const double grad = weights.grad(i);
    const double mean = first.Average(i, Rounded<T>(attrs.beta1), grad);
    const double square =
        second.Average(i, beta2, grad * grad) / (1 - powers.Set(i, powers[i] * beta2));
    const double direction =
        (next_mu * mean / (1 - (product * next_mu))) + ((1 - mu) * grad / (1 - product));
    weights.Subtract(i, rate * direction / (std::sqrt(square) + attrs.epsilon));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Radam(const RadamAttrs& attrs, const KernelArgs& args) {
  using A = RadamAttrs;
  const double rate = RateOf<A>(args);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> powers1(args, A::kBeta1Pow, A::kBeta1PowOut);
  const State<T> powers2(args, A::kBeta2Pow, A::kBeta2PowOut);
  const State<T> rhos(args, A::kRho, A::kRhoOut);
  const State<T> first(args, A::kMoment1, A::kMoment1Out);
  const State<T> second(args, A::kMoment2, A::kMoment2Out);
  const double beta1 = Rounded<T>(attrs.beta1);
  const double beta2 = Rounded<T>(attrs.beta2);
  // The length of the plain average that is as steady as the second moment, in the long run.
  const double longest = (2 / (1 - beta2)) - 1;
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double grad = weights.grad(i);
    const double power = powers2.Set(i, powers2[i] * beta2);
    const double length =
        longest - (2 * rhos.Set(i, ((rhos[i] * (beta2 - power)) + power) / (1 - power)));
    const double square = second.Average(i, beta2, grad * grad);
    double step = rate * first.Average(i, beta1, grad) / (1 - powers1.Set(i, powers1[i] * beta1));
    if (length > 5) {
      const double damping =
          (length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length);
      step *= std::sqrt(damping * (1 - power)) / (std::sqrt(square) + attrs.epsilon);
    }
    weights.Subtract(i, step);
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Asgd(const AsgdAttrs& /*attrs*/, const KernelArgs& args) {
  using A = AsgdAttrs;
  const auto count = args.inputs[A::kN].ScalarAt(0).as<double>();
  if (!(count > 0)) return Invalid("n must be positive, but is ", count);
  const double rate = RateOf<A>(args) / count;
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> sums(args, A::kD, A::kDOut);
  const State<T> oldest(args, A::kY, A::kYOut);
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double sum = sums.Set(i, sums[i] - oldest[i] + weights.grad(i));
    oldest.Set(i, weights.grad(i));
    weights.Subtract(i, rate * sum);
  }
  return absl::OkStatus();
}

// NaN for NaN.
double Sign(double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }

template <typename T>
absl::Status Rprop(const RpropAttrs& /*attrs*/, const KernelArgs& args) {
  using A = RpropAttrs;
  const auto at = [&](int input, int i) { return args.inputs[input].ScalarAt(i).as<double>(); };
  const double least = at(A::kLearningRateRange, 0);
  const double most = at(A::kLearningRateRange, 1);
  if (!(least <= most)) return Invalid("learning_rate_range is from ", least, " to ", most);
  const double shrink = at(A::kEtas, 0);
  const double grow = at(A::kEtas, 1);
  const auto weights = Weights<T>::template Of<A>(args);
  const State<T> previous(args, A::kPrev, A::kPrevOut);
  const State<T> rates(args, A::kLearningRate, A::kLearningRateOut);
  for (int64_t i = 0; i < weights.count(); ++i) {
    const double agreement = Sign(weights.grad(i)) * Sign(previous[i]);
    double rate = rates[i];
    if (agreement > 0) rate *= grow;
    if (agreement < 0) rate *= shrink;
    const double grad = previous.Set(i, agreement < 0 ? 0 : weights.grad(i));
    weights.Subtract(i, Sign(grad) * rates.Set(i, std::clamp(rate, least, most)));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status AverageAccumulates(const AverageAccumulatesAttrs& attrs, const KernelArgs& args) {
  using A = AverageAccumulatesAttrs;
  constexpr int64_t kStepsPerSum = 16384;
  const auto count = [&](int input) { return *args.inputs[input].as<const int64_t>(); };
  if (std::max(count(A::kInNumUpdates), count(A::kInNumAccumulates)) == INT64_MAX) {
    return Invalid("a count of steps is too great");
  }
  const int64_t updates = count(A::kInNumUpdates) + 1;
  const int64_t open = count(A::kInNumAccumulates) + 1;
  const int64_t closed = count(A::kInOldNumAccumulates);
  const double share = std::floor(static_cast<double>(updates) * attrs.average_window);
  const bool closes = open >= attrs.min_average_window &&
                      (open >= attrs.max_average_window || static_cast<double>(open) >= share);
  const bool spills = closes || updates % kStepsPerSum == 0;

  const TensorView& param = args.inputs[A::kParam];
  const State<T> newest(args, A::kInSum1, A::kOutSum1);
  const State<T> older(args, A::kInSum2, A::kOutSum2);
  const State<T> oldest(args, A::kInSum3, A::kOutSum3);
  for (int64_t i = 0; i < param.numel(); ++i) {
    const double sum = newest[i] + param.as<const T>()[i];
    const double spilled = spills ? older[i] + sum : older[i];
    newest.Set(i, spills ? 0 : sum);
    older.Set(i, closes ? 0 : spilled);
    oldest.Set(i, closes ? spilled : oldest[i]);
  }
  *args.outputs[A::kOutNumAccumulates].as<int64_t>() = closes ? 0 : open;
  *args.outputs[A::kOutOldNumAccumulates].as<int64_t>() = closes ? open : closed;
  *args.outputs[A::kOutNumUpdates].as<int64_t>() = updates;
  return absl::OkStatus();
}

// All but the powers, which the parameters of fused_lamb share.
template <typename T>
void AdamStep(const AdamUpdate& op) {
  const Weights<T> weights(op.param, op.master_param, op.grad);
  const State<T> first(op.moment1);
  const State<T> second(op.moment2);
  const State<T> largest(op.moment2_max);
  const double correction1 = 1 - State<T>(op.beta1_pow)[0];
  const double correction2 = 1 - State<T>(op.beta2_pow)[0];
  const auto direction = [&](int64_t i, double square) {
    return first.updated(i) / correction1 / (std::sqrt(square / correction2) + op.epsilon) +
           (op.decay == 0 ? 0 : op.decay * weights[i]);
  };

  double weight_squares = 0;
  double direction_squares = 0;
  for (int64_t i = 0; i < weights.count(); ++i) {
    first.Average(i, Rounded<T>(op.beta1), weights.grad(i));
    second.Average(i, Rounded<T>(op.beta2), weights.grad(i) * weights.grad(i));
    if (!op.adapts) continue;
    const double term = direction(i, second.updated(i));
    weight_squares += weights[i] * weights[i];
    direction_squares += term * term;
  }
  const bool has_norms = weight_squares > 0 && direction_squares > 0;
  const double rate = has_norms ? op.rate * std::sqrt(weight_squares / direction_squares) : op.rate;
  for (int64_t i = 0; i < weights.count(); ++i) {
    double square = second.updated(i);
    if (op.moment2_max.in.data != nullptr) square = largest.Set(i, Larger(largest[i], square));
    weights.Subtract(i, rate * direction(i, square));
  }
}

template <typename T>
void Advance(const Updated& power, double beta) {
  const State<T> state(power);
  state.Set(0, state[0] * Rounded<T>(beta));
}

// For adam, adamw and lamb.
template <typename T, typename Attrs>
absl::Status Adam(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const AdamUpdate op, AdamUpdate::Of(attrs, args));
  if (op.Skip()) return absl::OkStatus();
  AdamStep<T>(op);
  Advance<T>(op.beta1_pow, op.advances_powers ? op.beta1 : 1);
  Advance<T>(op.beta2_pow, op.advances_powers ? op.beta2 : 1);
  return absl::OkStatus();
}

template <typename T>
absl::Status FusedLambInit(const FusedLambInitAttrs& attrs, const KernelArgs& args) {
  using A = FusedLambInitAttrs;
  for (const int moment : {A::kMoment1, A::kMoment2}) {
    std::fill_n(args.outputs[moment].as<T>(), args.outputs[moment].numel(), T{0});
  }
  *args.outputs[A::kBeta1Pow].as<T>() = static_cast<T>(attrs.beta1);
  *args.outputs[A::kBeta2Pow].as<T>() = static_cast<T>(attrs.beta2);
  *args.outputs[A::kStep].as<int64_t>() = 0;
  auto* offset = args.outputs[A::kOffsets].as<int64_t>();
  *offset = 0;
  for (const TensorView& param : args.inputs.list(A::kParam)) {
    offset[1] = offset[0] + param.numel();
    ++offset;
  }
  return absl::OkStatus();
}

absl::Status CheckOffsets(absl::Span<const TensorView> params, const int64_t* offsets) {
  int64_t wanted = 0;
  for (size_t i = 0; i <= params.size(); ++i) {
    if (offsets[i] != wanted) {
      return Invalid("offsets[", i, "] is ", offsets[i], ", but the parameters before it have ",
                     wanted, " elements");
    }
    if (i < params.size()) wanted += params[i].numel();
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status FusedLamb(const FusedLambAttrs& attrs, const KernelArgs& args) {
  using A = FusedLambAttrs;
  const auto* offsets = args.inputs[A::kOffsets].as<const int64_t>();
  PROA_RETURN_IF_ERROR(CheckOffsets(args.inputs.list(A::kParam), offsets));
  const int64_t step = *args.inputs[A::kStep].as<const int64_t>();
  if (step < 0 || step == INT64_MAX) return Invalid("step must count updates, but is ", step);
  AdamUpdate op{.beta1_pow = Updated::Of(args, A::kBeta1Pow, A::kBeta1PowOut),
                .beta2_pow = Updated::Of(args, A::kBeta2Pow, A::kBeta2PowOut),
                .rate = RateOf<A>(args),
                .beta1 = attrs.beta1,
                .beta2 = attrs.beta2,
                .epsilon = attrs.epsilon};
  for (int i = 0; i < std::ssize(attrs.weight_decay); ++i) {
    op.param = {args.inputs.list(A::kParam)[i], args.outputs.list(A::kParamOut)[i]};
    op.grad = args.inputs.list(A::kGrad)[i];
    const auto part = [&](const TensorView& flat) {
      return TensorView{flat.as<T>() + offsets[i], op.grad.shape, flat.dtype};
    };
    op.moment1 = {part(args.inputs[A::kMoment1]), part(args.outputs[A::kMoment1Out])};
    op.moment2 = {part(args.inputs[A::kMoment2]), part(args.outputs[A::kMoment2Out])};
    op.decay = attrs.weight_decay[i];
    op.adapts = op.decay > 0 || attrs.always_adapt;
    AdamStep<T>(op);
  }
  Advance<T>(op.beta1_pow, op.beta1);
  Advance<T>(op.beta2_pow, op.beta2);
  *args.outputs[A::kStepOut].as<int64_t>() = step + 1;
  return absl::OkStatus();
}

template <typename T>
absl::Status SquaredL2Norm(const SquaredL2NormAttrs& /*attrs*/, const KernelArgs& args) {
  const TensorView& x = args.inputs[SquaredL2NormAttrs::kX];
  double sum = 0;
  for (const double value : absl::MakeConstSpan(x.as<const T>(), x.numel())) sum += value * value;
  *args.outputs[SquaredL2NormAttrs::kOut].as<T>() = static_cast<T>(sum);
  return absl::OkStatus();
}

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& registry) {
  ForEachType(TypeList<Float16, BFloat16, float, double>{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Sgd<T>);
    registry.Add(key, Momentum<T>);
    registry.Add(key, Adagrad<T>);
    registry.Add(key, Adadelta<T>);
    registry.Add(key, Rmsprop<T>);
    registry.Add(key, Adamax<T>);
    registry.Add(key, Nadam<T>);
    registry.Add(key, Radam<T>);
    registry.Add(key, Asgd<T>);
    registry.Add(key, Rprop<T>);
    registry.Add(key, Adam<T, AdamAttrs>);
    registry.Add(key, Adam<T, AdamwAttrs>);
    registry.Add(key, Adam<T, LambAttrs>);
  });
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, AverageAccumulates<T>);
    registry.Add(key, FusedLambInit<T>);
    registry.Add(key, FusedLamb<T>);
    registry.Add(key, SquaredL2Norm<T>);
  });
}

}  // namespace proa::phi::reference
