#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/loss/ctc.h"
#include "proa/phi/kernels/reference/loss/transducer.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/ops/loss_ops.h"

namespace proa::phi::reference {
namespace {

constexpr int64_t kIgnored = -1;

// The class of one line, or kIgnored.
absl::StatusOr<int64_t> ClassOf(const TensorView& label, int64_t line, int64_t classes,
                                int ignore_index) {
  const auto given = label.ScalarAt(line).as<int64_t>();
  if (given == ignore_index) return kIgnored;
  if (given >= 0 && given < classes) return given;
  return Invalid("label ", given, " (element ", line, ") is out of range for ", classes,
                 " classes");
}

// Turns a line's scores into logarithms of probabilities, even of those too small for a float.
struct LogProbability {
  double operator()(double score) const {
    return from_logits ? score - greatest - log_sum : std::log(score);
  }

  bool from_logits = false;
  double greatest = 0;
  double log_sum = 0;
};

template <typename T>
LogProbability Normalize(const T* x, const Lines& lines, bool use_softmax, T* out) {
  const int64_t end = lines.size * lines.stride;
  if (!use_softmax) {
    for (int64_t i = 0; i < end; i += lines.stride) out[i] = x[i];
    return {};
  }
  T greatest = -std::numeric_limits<T>::infinity();
  for (int64_t i = 0; i < end; i += lines.stride) greatest = std::max(greatest, x[i]);
  double sum = 0;
  for (int64_t i = 0; i < end; i += lines.stride) {
    out[i] = std::exp(x[i] - greatest);
    sum += out[i];
  }
  for (int64_t i = 0; i < end; i += lines.stride) out[i] /= static_cast<T>(sum);
  return {true, greatest, std::log(sum)};
}

template <typename T>
absl::Status CrossEntropy(const CrossEntropyWithSoftmaxAttrs& attrs, const KernelArgs& args) {
  using Attrs = CrossEntropyWithSoftmaxAttrs;
  const TensorView& label = args.inputs[Attrs::kLabel];
  const Lines lines(args.inputs[Attrs::kInput].shape, attrs.axis);
  for (int64_t line = 0; line < lines.count(); ++line) {
    const int64_t start = lines.size == 0 ? 0 : lines.start(line);
    const T* x = args.inputs[Attrs::kInput].as<T>() + start;
    const LogProbability log_of =
        Normalize(x, lines, attrs.use_softmax, args.outputs[Attrs::kSoftmax].as<T>() + start);
    double loss = 0;
    if (attrs.soft_label) {
      const T* target = label.as<T>() + start;
      for (int64_t i = 0; i < lines.size * lines.stride; i += lines.stride) {
        if (target[i] != 0) loss -= target[i] * log_of(x[i]);
      }
    } else {
      PROA_ASSIGN_OR_RETURN(const int64_t target,
                            ClassOf(label, line, lines.size, attrs.ignore_index));
      if (target != kIgnored) loss -= log_of(x[target * lines.stride]);
    }
    args.outputs[Attrs::kLoss].as<T>()[line] = static_cast<T>(loss);
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status CrossEntropyGrad(const CrossEntropyWithSoftmaxGradAttrs& attrs,
                              const KernelArgs& args) {
  using Attrs = CrossEntropyWithSoftmaxGradAttrs;
  const TensorView& label = args.inputs[Attrs::kLabel];
  const T* softmax = args.inputs[Attrs::kSoftmax].as<T>();
  T* out = args.outputs[Attrs::kInputGrad].as<T>();
  const Lines lines(args.inputs[Attrs::kSoftmax].shape, attrs.axis);
  for (int64_t line = 0; line < lines.count(); ++line) {
    PROA_ASSIGN_OR_RETURN(
        const int64_t hard,
        attrs.soft_label ? 0 : ClassOf(label, line, lines.size, attrs.ignore_index));
    const T grad = args.inputs[Attrs::kLossGrad].as<T>()[line];
    for (int64_t i = 0, at = lines.start(line); i < lines.size; ++i, at += lines.stride) {
      const T target = attrs.soft_label ? label.as<T>()[at] : static_cast<T>(i == hard);
      if (attrs.use_softmax) {
        out[at] = hard == kIgnored ? 0 : grad * (softmax[at] - target);
      } else {
        out[at] = target == 0 ? 0 : -grad * target / softmax[at];
      }
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status HuberLoss(const HuberLossAttrs& attrs, const KernelArgs& args) {
  const T* input = args.inputs[HuberLossAttrs::kInput].as<T>();
  const T* label = args.inputs[HuberLossAttrs::kLabel].as<T>();
  T* out = args.outputs[HuberLossAttrs::kOut].as<T>();
  T* residual = args.outputs[HuberLossAttrs::kResidual].as<T>();
  const T delta = attrs.delta;
  const int64_t count = args.outputs[HuberLossAttrs::kOut].numel();
  for (int64_t i = 0; i < count; ++i) {
    residual[i] = label[i] - input[i];
    const T size = std::abs(residual[i]);
    out[i] = size <= delta ? size * size / 2 : delta * (size - (delta / 2));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status BceLoss(const BceLossAttrs& attrs, const KernelArgs& args) {
  constexpr double kLeastLog = -100;
  const T* input = args.inputs[BceLossAttrs::kInput].as<T>();
  const T* label = args.inputs[BceLossAttrs::kLabel].as<T>();
  T* out = args.outputs[BceLossAttrs::kOut].as<T>();
  const int64_t count = args.outputs[BceLossAttrs::kOut].numel();
  for (int64_t i = 0; i < count; ++i) {
    const double p = input[i];
    if (std::isnan(p) || p < 0 || p > 1) {
      return Invalid("input must be in [0, 1], but element ", i, " is ", p);
    }
    out[i] = static_cast<T>(((label[i] - 1.0) * std::max(std::log1p(-p), kLeastLog)) -
                            (label[i] * std::max(std::log(p), kLeastLog)));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status SigmoidCrossEntropy(const SigmoidCrossEntropyWithLogitsAttrs& attrs,
                                 const KernelArgs& args) {
  using Attrs = SigmoidCrossEntropyWithLogitsAttrs;
  const int64_t count = args.outputs[Attrs::kOut].numel();
  const T* logits = args.inputs[Attrs::kX].as<T>();
  const T* label = args.inputs[Attrs::kLabel].as<T>();
  const TensorView* weights = args.inputs.optional(Attrs::kPosWeight);
  T* out = args.outputs[Attrs::kOut].as<T>();
  const auto ignored = static_cast<T>(attrs.ignore_index);
  const auto divisor =
      static_cast<double>(attrs.normalize ? count - std::count(label, label + count, ignored) : 1);
  for (int64_t i = 0; i < count; ++i) {
    const double x = logits[i];
    const double weight = weights == nullptr ? 1 : weights->as<T>()[i];
    // The terms that grow with x cancel before the small one is added.
    const double linear = (1.0 - label[i] - (x < 0 ? weight : 0)) * x;
    const double loss = linear + (weight * std::log1p(std::exp(-std::abs(x))));
    out[i] = label[i] == ignored ? 0 : static_cast<T>(loss / divisor);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterLossKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, CrossEntropy<T>);
    registry.Add(key, CrossEntropyGrad<T>);
    registry.Add(key, HuberLoss<T>);
    registry.Add(key, BceLoss<T>);
    registry.Add(key, SigmoidCrossEntropy<T>);
  });
  RegisterCtcKernels(registry);
  RegisterTransducerKernels(registry);
}

}  // namespace proa::phi::reference
