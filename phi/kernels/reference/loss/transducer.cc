// The forward-backward algorithm of an RNN transducer, on logarithms in double. A path stands at a
// step with some letters spelt. A blank takes it to the next step, and a letter to the next letter.

#include "proa/phi/kernels/reference/loss/transducer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/loss_ops.h"

namespace proa::phi::reference {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

double LogAdd(double a, double b) {
  if (a == kNever) return b;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Where the chances of one sequence lie in its part of the input.
struct Sequence {
  int64_t Blank(int64_t step, int64_t spelt) const { return Row(step, spelt) + blank; }
  int64_t Letter(int64_t step, int64_t spelt) const { return Row(step, spelt) + letters[spelt]; }
  int64_t Row(int64_t step, int64_t spelt) const { return ((step * rows) + spelt) * classes; }

  int64_t steps;
  int64_t rows;  // For each step.
  int64_t classes;
  int64_t blank;
  std::vector<int64_t> letters;
};

absl::StatusOr<Sequence> ReadSequence(const WarprnntAttrs& attrs, const KernelArgs& args,
                                      int64_t index) {
  using Attrs = WarprnntAttrs;
  const TensorView& input = args.inputs[Attrs::kInput];
  const TensorView& label = args.inputs[Attrs::kLabel];
  const auto steps = args.inputs[Attrs::kInputLengths].ScalarAt(index).as<int64_t>();
  const auto count = args.inputs[Attrs::kLabelLengths].ScalarAt(index).as<int64_t>();
  const int64_t most = std::min(label.dim(1), input.dim(2) - 1);
  if (steps < 1 || steps > input.dim(1) || count < 0 || count > most) {
    return Invalid("sequence ", index, " must have 1 to ", input.dim(1), " steps and 0 to ", most,
                   " letters, but has ", steps, " and ", count);
  }
  Sequence sequence{steps, input.dim(2), input.dim(3), attrs.blank, {}};
  for (int64_t i = 0; i < count; ++i) {
    const auto letter = label.ScalarAt((index * label.dim(1)) + i).as<int64_t>();
    if (letter < 0 || letter >= sequence.classes) {
      return Invalid("label ", letter, " (letter ", i, " of sequence ", index, ") must be one of ",
                     sequence.classes, " classes");
    }
    sequence.letters.push_back(letter);
  }
  return sequence;
}

// The logarithm of the label's chance. `slopes`, which is zeros or null, gets those of its
// negative.
template <typename T>
double Transduce(const Sequence& sequence, const T* x, double letter_weight, T* slopes) {
  const int64_t last = std::ssize(sequence.letters);
  // The chances of all that follows each place. One more step holds the end of every path.
  std::vector<double> endings((sequence.steps + 1) * (last + 1), kNever);
  const auto ending = [&](int64_t step, int64_t spelt) -> double& {
    return endings[(step * (last + 1)) + spelt];
  };
  endings.back() = 0;
  for (int64_t step = sequence.steps - 1; step >= 0; --step) {
    for (int64_t spelt = last; spelt >= 0; --spelt) {
      ending(step, spelt) = LogAdd(
          x[sequence.Blank(step, spelt)] + ending(step + 1, spelt),
          spelt == last ? kNever : x[sequence.Letter(step, spelt)] + ending(step, spelt + 1));
    }
  }
  const double total = ending(0, 0);
  if (slopes == nullptr || total == kNever) return total;
  std::vector<double> arrivals(last + 1, kNever);  // The chances of reaching each place of a step.
  arrivals[0] = 0;
  for (int64_t step = 0; step < sequence.steps; ++step) {
    for (int64_t spelt = 0; spelt <= last; ++spelt) {
      if (spelt < last) {
        const int64_t at = sequence.Letter(step, spelt);
        const double spelling = arrivals[spelt] + x[at];
        const double share = std::exp(spelling + ending(step, spelt + 1) - total);
        slopes[at] -= static_cast<T>(letter_weight * share);
        arrivals[spelt + 1] = LogAdd(arrivals[spelt + 1], spelling);
      }
      const int64_t at = sequence.Blank(step, spelt);
      arrivals[spelt] += x[at];
      slopes[at] -= static_cast<T>(std::exp(arrivals[spelt] + ending(step + 1, spelt) - total));
    }
  }
  return total;
}

template <typename T>
absl::Status Warprnnt(const WarprnntAttrs& attrs, const KernelArgs& args) {
  using Attrs = WarprnntAttrs;
  const TensorView& input = args.inputs[Attrs::kInput];
  T* loss = args.outputs[Attrs::kLoss].as<T>();
  T* slopes = args.outputs[Attrs::kWarprnntgrad].as<T>();
  if (slopes != nullptr) std::fill_n(slopes, input.numel(), 0);
  const double weight = 1.0 + attrs.fastemit_lambda;
  for (int64_t i = 0; i < input.dim(0); ++i) {
    PROA_ASSIGN_OR_RETURN(const Sequence sequence, ReadSequence(attrs, args, i));
    const int64_t first = i * sequence.Row(input.dim(1), 0);
    loss[i] = static_cast<T>(-Transduce(sequence, input.as<T>() + first, weight,
                                        slopes == nullptr ? nullptr : slopes + first));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterTransducerKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Warprnnt<T>); });
}

}  // namespace proa::phi::reference
