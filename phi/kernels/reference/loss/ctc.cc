// The forward-backward algorithm, on logarithms in double so that long sequences do not underflow.
// A path moves through states: a blank, the first letter, a blank, the second letter... a blank.

#include "proa/phi/kernels/reference/loss/ctc.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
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

struct Sequence {
  int64_t states() const { return std::ssize(classes); }
  // Whether a path may jump to `state` over the blank before it.
  bool Skips(int64_t state) const { return state >= 2 && classes[state] != classes[state - 2]; }

  int64_t steps = 0;             // 0 if there is nothing to compute.
  std::vector<int64_t> classes;  // Of each state.
};

absl::StatusOr<int64_t> LengthOf(const TensorView& lengths, std::string_view name, int64_t index,
                                 int64_t limit) {
  const auto length = lengths.ScalarAt(index).as<int64_t>();
  if (length >= 0 && length <= limit) return length;
  return Invalid(name, " must be from 0 to ", limit, ", but element ", index, " is ", length);
}

absl::StatusOr<Sequence> ReadSequence(const WarpctcAttrs& attrs, const KernelArgs& args,
                                      int64_t index) {
  using Attrs = WarpctcAttrs;
  const TensorView& logits = args.inputs[Attrs::kLogits];
  const TensorView& label = args.inputs[Attrs::kLabel];
  PROA_ASSIGN_OR_RETURN(const int64_t steps, LengthOf(args.inputs[Attrs::kLogitsLength],
                                                      "logits_length", index, logits.dim(0)));
  PROA_ASSIGN_OR_RETURN(const int64_t letters, LengthOf(args.inputs[Attrs::kLabelsLength],
                                                        "labels_length", index, label.dim(1)));
  Sequence sequence{steps, {attrs.blank}};
  int64_t needed = 0;
  for (int64_t i = 0; i < letters; ++i) {
    const auto letter = label.ScalarAt((index * label.dim(1)) + i).as<int64_t>();
    if (letter < 0 || letter >= logits.dim(2) || letter == attrs.blank) {
      return Invalid("label ", letter, " (letter ", i, " of sequence ", index, ") must be one of ",
                     logits.dim(2), " classes, and not the blank, ", attrs.blank);
    }
    sequence.classes.insert(sequence.classes.end(), {letter, int64_t{attrs.blank}});
    needed += i == 0 || sequence.Skips((2 * i) + 1) ? 1 : 2;
  }
  if (needed > steps) sequence.steps = 0;
  return sequence;
}

// The paths of one sequence.
template <typename T>
class Lattice {
 public:
  // `room` has a row of states() + 1 for each step, and one more. Steps of `logits` are `stride`
  // apart.
  Lattice(const Sequence& sequence, const T* logits, int64_t classes, int64_t stride, double* room)
      : sequence_(sequence), logits_(logits), classes_(classes), stride_(stride), room_(room) {}

  // Fills each row with the chances of all beginnings that reach each state, and gives the label's.
  double Forward() {
    const int64_t states = sequence_.states();
    for (int64_t step = 0; step < sequence_.steps; ++step) {
      Normalize(step);
      for (int64_t state = 0; state < states; ++state) {
        Row(step)[state] = Arrivals(step, state) + LogChance(step, sequence_.classes[state]);
      }
    }
    const double* last = Row(sequence_.steps - 1);
    return states == 1 ? last[0] : LogAdd(last[states - 1], last[states - 2]);
  }

  // The slope in a logit is its class's probability, less the share of paths that pass through it.
  void Backward(double total, T* slopes) {
    const int64_t states = sequence_.states();
    double* endings = Row(sequence_.steps);  // The chances of all that follows a step.
    for (int64_t state = 0; state < states; ++state)
      endings[state] = state + 2 < states ? kNever : 0;
    for (int64_t step = sequence_.steps - 1; step >= 0; --step) {
      T* out = slopes + (step * stride_);
      for (int64_t i = 0; i < classes_; ++i) out[i] = static_cast<T>(std::exp(LogChance(step, i)));
      for (int64_t state = 0; state < states; ++state) {
        const int64_t letter = sequence_.classes[state];
        out[letter] -= static_cast<T>(std::exp(Row(step)[state] + endings[state] - total));
        endings[state] += LogChance(step, letter);
      }
      for (int64_t state = 0; state + 1 < states; ++state) {
        endings[state] = LogAdd(endings[state], endings[state + 1]);
        if (state + 2 < states && sequence_.Skips(state + 2)) {
          endings[state] = LogAdd(endings[state], endings[state + 2]);
        }
      }
    }
  }

 private:
  double* Row(int64_t step) const { return room_ + (step * (sequence_.states() + 1)); }

  // The end of a row holds the logarithm of its softmax's divisor.
  void Normalize(int64_t step) {
    const T* x = logits_ + (step * stride_);
    const T greatest = *std::max_element(x, x + classes_);
    double sum = 0;
    for (int64_t i = 0; i < classes_; ++i) sum += std::exp(x[i] - greatest);
    Row(step)[sequence_.states()] = greatest + std::log(sum);
  }

  double LogChance(int64_t step, int64_t letter) const {
    return logits_[(step * stride_) + letter] - Row(step)[sequence_.states()];
  }

  double Arrivals(int64_t step, int64_t state) const {
    if (step == 0) return state < 2 ? 0 : kNever;
    const double* before = Row(step - 1);
    const double near = state == 0 ? before[0] : LogAdd(before[state], before[state - 1]);
    return sequence_.Skips(state) ? LogAdd(near, before[state - 2]) : near;
  }

  const Sequence& sequence_;
  const T* logits_;
  int64_t classes_;
  int64_t stride_;
  double* room_;
};

template <typename T>
absl::Status Warpctc(const WarpctcAttrs& attrs, const KernelArgs& args) {
  using Attrs = WarpctcAttrs;
  const TensorView& logits = args.inputs[Attrs::kLogits];
  const int64_t batch = logits.dim(1);
  const int64_t classes = logits.dim(2);
  std::vector<Sequence> sequences;
  int64_t steps = 0;
  int64_t states = 0;
  for (int64_t i = 0; i < batch; ++i) {
    PROA_ASSIGN_OR_RETURN(Sequence sequence, ReadSequence(attrs, args, i));
    steps = std::max(steps, sequence.steps);
    if (sequence.steps > 0) states = std::max(states, sequence.states());
    sequences.push_back(std::move(sequence));
  }
  const int64_t tasks = std::min<int64_t>(args.team.size(), batch);
  PROA_ASSIGN_OR_RETURN(const Tensor room,
                        Tensor::Allocate(DType::kFloat64, {tasks, steps + 1, states + 1}));
  T* loss = args.outputs[Attrs::kLoss].as<T>();
  T* slopes = args.outputs[Attrs::kWarpctcgrad].as<T>();
  std::fill_n(loss, batch, 0);
  if (slopes != nullptr) std::fill_n(slopes, logits.numel(), 0);
  args.team.ParallelFor(batch, 1, [&](int64_t begin, int64_t end, int task) {
    for (int64_t i = begin; i < end; ++i) {
      if (sequences[i].steps == 0) continue;
      Lattice<T> lattice(sequences[i], logits.as<T>() + (i * classes), classes, batch * classes,
                         room.data<double>() + (task * (steps + 1) * (states + 1)));
      const double total = lattice.Forward();
      loss[i] = static_cast<T>(-total);
      if (slopes != nullptr && total != kNever) lattice.Backward(total, slopes + (i * classes));
    }
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterCtcKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Warpctc<T>); });
}

}  // namespace proa::phi::reference
