#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_ops.h"

namespace proa::phi::reference {
namespace {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

// weight * x + bias.
template <typename T>
std::vector<double> Project(const TensorView& weight, const TensorView& bias, const T* x) {
  const int64_t features = weight.dim(1);
  std::vector<double> gates(bias.as<const T>(), bias.as<const T>() + bias.numel());
  const T* row = weight.as<const T>();
  for (double& gate : gates) {
    gate = std::inner_product(x, x + features, row, gate);
    row += features;
  }
  return gates;
}

// Advances one sequence's state by a step, given the projections of its input and of `h`.
template <typename T>
void Advance(const RnnSpec& spec, const std::vector<double>& of_x, const std::vector<double>& of_h,
             T* h, T* c) {
  for (int64_t i = 0; i < spec.hidden; ++i) {
    const auto at = [&](int gate) { return gate * spec.hidden + i; };
    const auto sum = [&](int gate) { return of_x[at(gate)] + of_h[at(gate)]; };
    if (spec.mode == RnnMode::kLstm) {
      c[i] = static_cast<T>(Logistic(sum(1)) * c[i] + Logistic(sum(0)) * std::tanh(sum(2)));
      h[i] = static_cast<T>(Logistic(sum(3)) * std::tanh(c[i]));
    } else if (spec.mode == RnnMode::kGru) {
      const double candidate = std::tanh(of_x[at(2)] + Logistic(sum(0)) * of_h[at(2)]);
      const double update = Logistic(sum(1));
      h[i] = static_cast<T>(update * h[i] + (1 - update) * candidate);
    } else {
      h[i] =
          static_cast<T>(spec.mode == RnnMode::kTanh ? std::tanh(sum(0)) : std::max(sum(0), 0.0));
    }
  }
}

// Runs one cell over one sequence. Steps past its length give zeros, and leave the state alone.
template <typename T>
void RunCell(const RnnSpec& spec, const KernelArgs& args, int64_t cell, int64_t sequence,
             int64_t length, const T* x, T* out) {
  const auto weights = args.inputs.list(RnnAttrs::kWeightList);
  const auto states = args.outputs.list(RnnAttrs::kState);
  const TensorView& input_weight = weights[RnnSpec::InputWeight(cell)];
  const int64_t batch = args.inputs[RnnAttrs::kX].dim(1);
  const int64_t direction = cell % spec.directions;
  T* h = states.front().as<T>() + (cell * batch + sequence) * spec.hidden;
  T* c = states.back().as<T>() + (cell * batch + sequence) * spec.hidden;
  for (int64_t step = 0; step < length; ++step) {
    const int64_t row = (direction == 0 ? step : length - 1 - step) * batch + sequence;
    Advance(spec,
            Project(input_weight, weights[spec.InputBias(cell)], x + row * input_weight.dim(1)),
            Project(weights[RnnSpec::HiddenWeight(cell)], weights[spec.HiddenBias(cell)], h), h, c);
    std::copy_n(h, spec.hidden, out + (row * spec.directions + direction) * spec.hidden);
  }
}

template <typename T>
class Rnn final : public UnshapedKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    const auto& attrs = args.op.as<RnnAttrs>();
    PROA_ASSIGN_OR_RETURN(const RnnSpec spec, RnnSpec::Of(attrs));
    if (!attrs.is_test && attrs.dropout_prob != 0 && spec.layers > 1) {
      return Unsupported(
          "dropout between layers, in training mode, is not supported: export the "
          "model after eval()");
    }
    return std::make_unique<Rnn>(spec);
  }

  explicit Rnn(const RnnSpec& spec) : spec_(spec) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[RnnAttrs::kX];
    const TensorView& out = args.outputs[RnnAttrs::kOut];
    const Shape lengths = args.inputs.has(RnnAttrs::kSequenceLength)
                              ? args.ints(RnnAttrs::kSequenceLength)
                              : Shape(x.dim(1), x.dim(0));
    for (const int64_t length : lengths) {
      if (length < 0 || length > x.dim(0)) {
        return Invalid("a sequence's length must be from 0 to ", x.dim(0), ", but is ", length);
      }
    }
    for (int64_t i = 0; i < spec_.states(); ++i) {
      const TensorView& from = args.inputs.list(RnnAttrs::kPreState)[i];
      std::copy_n(from.as<const T>(), from.numel(), args.outputs.list(RnnAttrs::kState)[i].as<T>());
    }
    Tensor below;
    for (int64_t layer = 0; layer < spec_.layers; ++layer) {
      if (layer > 0) {
        PROA_ASSIGN_OR_RETURN(below, Tensor::CopyOf(out));
      }
      std::fill_n(out.as<T>(), out.numel(), T{0});
      const T* in = layer > 0 ? below.data<const T>() : x.as<const T>();
      for (int64_t cell = layer * spec_.directions; cell < (layer + 1) * spec_.directions; ++cell) {
        for (int64_t i = 0; i < x.dim(1); ++i)
          RunCell(spec_, args, cell, i, lengths[i], in, out.as<T>());
      }
    }
    return absl::OkStatus();
  }

 private:
  RnnSpec spec_;
};

}  // namespace

void RegisterRecurrentKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add(RnnAttrs::Def(), {.key = {.dtype = kDTypeOf<T>}, .prepare = Rnn<T>::Prepare});
  });
}

}  // namespace proa::phi::reference
