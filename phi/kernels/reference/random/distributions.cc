#include "proa/phi/kernels/reference/random/distributions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string_view>
#include <vector>

#include "proa/phi/core/generator.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/random_ops.h"

namespace proa::phi::reference {
namespace {

// Below this mean, counting events one by one is quicker than splitting them.
constexpr double kFewEvents = 16;
// Above this a double no longer counts by ones.
constexpr double kMostTrials = 0x1p53;

// Draws for one element, which may take any count of numbers from its stream.
class Sampler {
 public:
  explicit Sampler(RandomStream stream) : stream_(stream) {}

  // The logarithm of a gamma number, which for a small shape would itself underflow.
  // By rejection (Marsaglia and Tsang, 2000).
  double LogGamma(double shape) {
    if (shape < 1) {
      const double larger = LogGamma(shape + 1);
      return shape > 0 ? larger - (Exponential() / shape)
                       : -std::numeric_limits<double>::infinity();
    }
    const double mode = shape - (1.0 / 3);
    const double spread = 1 / (3 * std::sqrt(mode));
    for (;;) {
      const double z = Normal();
      if (spread * z <= -1) continue;
      const double log_cube = 3 * std::log1p(spread * z);
      if (-Exponential() <= (z * z / 2) + (mode * (log_cube - std::expm1(log_cube)))) {
        return std::log(mode) + log_cube;
      }
    }
  }

  // The middle one of n sorted uniform numbers has a beta distribution, and settles half of the
  // trials at once (Devroye, 1986, X.4). So the work is logarithmic, and nothing is approximated.
  double Binomial(double trials, double p) {
    double successes = 0;
    while (trials > kFewEvents) {
      const double rank = std::floor(trials / 2) + 1;
      const double below = Gamma(rank);
      const double middle = below / (below + Gamma(trials + 1 - rank));
      if (middle < p) {
        successes += rank;
        trials -= rank;
        p = (p - middle) / (1 - middle);
      } else {
        trials = rank - 1;
        p /= middle;
      }
    }
    for (int i = 0; i < static_cast<int>(trials); ++i) successes += Fraction() < p ? 1 : 0;
    return successes;
  }

  // Likewise, the time of the nth event has a gamma distribution.
  double Poisson(double rate) {
    double events = 0;
    while (rate > kFewEvents) {
      const double batch = std::floor(rate * 0.875);
      const double time = Gamma(batch);
      if (time >= rate) return events + Binomial(batch - 1, rate / time);
      events += batch;
      rate -= time;
    }
    rate -= Exponential();
    while (rate > 0) {
      ++events;
      rate -= Exponential();
    }
    return events;
  }

 private:
  double Fraction() { return stream_.Fraction(position_++); }
  double Exponential() { return -std::log(1 - Fraction()); }
  double Gamma(double shape) { return std::exp(LogGamma(shape)); }
  double Normal() {
    const double radius = std::sqrt(2 * Exponential());
    return radius * std::cos(2 * std::numbers::pi * Fraction());
  }

  RandomStream stream_;
  uint64_t position_ = 0;
};

template <typename T>
absl::Status CheckRange(const TensorView& x, std::string_view what, double most, double least = 0) {
  for (int64_t i = 0, count = x.numel(); i < count; ++i) {
    if (const T value = x.as<const T>()[i]; !(value >= least && value <= most)) {
      return Invalid(what, " must be from ", least, " to ", most, ", but element ", i, " is ",
                     value);
    }
  }
  return absl::OkStatus();
}

void ForEachSampler(const KernelArgs& args, int64_t count,
                    absl::FunctionRef<void(int64_t, Sampler&)> draw) {
  constexpr int64_t kDrawsPerTask = 256;
  const RandomStream stream = Generator::Global().Draw();
  args.team.ParallelFor(count, kDrawsPerTask, [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      Sampler sampler(stream.Branch(i));
      draw(i, sampler);
    }
  });
}

// Never 0, whose logarithm a density would take.
template <typename T>
T Positive(double value) {
  return std::max(static_cast<T>(value), std::numeric_limits<T>::min());
}

template <typename T>
absl::Status Poisson(const PoissonAttrs& attrs, const KernelArgs& args) {
  const TensorView& rate = args.inputs[PoissonAttrs::kX];
  // As in Paddle, a negative rate gives 0.
  PROA_RETURN_IF_ERROR(CheckRange<T>(rate, "a rate", kMostTrials, -kMostTrials));
  ForEachSampler(args, rate.numel(), [&](int64_t i, Sampler& sampler) {
    args.outputs[0].as<T>()[i] = static_cast<T>(sampler.Poisson(rate.as<const T>()[i]));
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status Binomial(const BinomialAttrs& attrs, const KernelArgs& args) {
  const TensorView& count = args.inputs[BinomialAttrs::kCount];
  const TensorView& p = args.inputs[BinomialAttrs::kProb];
  PROA_RETURN_IF_ERROR(CheckRange<T>(count, "a count", kMostTrials));
  PROA_RETURN_IF_ERROR(CheckRange<T>(p, "a probability", 1));
  ForEachSampler(args, count.numel(), [&](int64_t i, Sampler& sampler) {
    args.outputs[0].as<int64_t>()[i] = static_cast<int64_t>(
        sampler.Binomial(std::floor(count.as<const T>()[i]), p.as<const T>()[i]));
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status StandardGamma(const StandardGammaAttrs& attrs, const KernelArgs& args) {
  const TensorView& shape = args.inputs[StandardGammaAttrs::kX];
  PROA_RETURN_IF_ERROR(CheckRange<T>(shape, "a shape parameter", std::numeric_limits<T>::max()));
  ForEachSampler(args, shape.numel(), [&](int64_t i, Sampler& sampler) {
    args.outputs[0].as<T>()[i] = Positive<T>(std::exp(sampler.LogGamma(shape.as<const T>()[i])));
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status Dirichlet(const DirichletAttrs& attrs, const KernelArgs& args) {
  const TensorView& alpha = args.inputs[DirichletAttrs::kAlpha];
  PROA_RETURN_IF_ERROR(CheckRange<T>(alpha, "a concentration", std::numeric_limits<T>::max()));
  if (alpha.numel() == 0) return absl::OkStatus();
  const int64_t width = alpha.dim(-1);
  std::vector<double> scratch(alpha.numel());
  ForEachSampler(args, alpha.numel() / width, [&](int64_t row, Sampler& sampler) {
    const int64_t first = row * width;
    const absl::Span<double> logs = absl::MakeSpan(scratch).subspan(first, width);
    for (int64_t i = 0; i < width; ++i) {
      logs[i] = std::max(sampler.LogGamma(alpha.as<const T>()[first + i]),
                         std::numeric_limits<double>::lowest());
    }
    const double largest = std::ranges::max(logs);
    double total = 0;
    for (const double each : logs) total += std::exp(each - largest);
    for (int64_t i = 0; i < width; ++i) {
      args.outputs[0].as<T>()[first + i] = Positive<T>(std::exp(logs[i] - largest) / total);
    }
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterDistributionKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Poisson<T>);
    registry.Add(key, Binomial<T>);
    registry.Add(key, StandardGamma<T>);
    registry.Add(key, Dirichlet<T>);
  });
}

}  // namespace proa::phi::reference
