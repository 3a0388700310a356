#include "proa/phi/kernels/reference/sequence/cells.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/sequence/bounds.h"
#include "proa/phi/ops/sequence/modes.h"
#include "proa/phi/ops/sequence_ops.h"

namespace proa::phi::reference {
namespace {

template <typename T>
T Activate(GateActivation activation, T x) {
  if (activation == GateActivation::kSigmoid) return 1 / (1 + std::exp(-x));
  if (activation == GateActivation::kTanh) return std::tanh(x);
  return activation == GateActivation::kRelu ? std::max(x, T{0}) : x;
}

// sums += vector * matrix, which is [rows, columns].
template <typename T>
void AddProduct(const T* vector, const T* matrix, int64_t rows, int64_t columns, T* sums) {
  for (int64_t row = 0; row < rows; ++row) {
    const T factor = vector[row];
    for (int64_t i = 0; i < columns; ++i) sums[i] += factor * matrix[row * columns + i];
  }
}

// One row of a packed batch.
struct RowStep {
  int64_t sequence;
  int64_t row;
  int64_t previous;  // The row of the step before, or -1.
};

absl::Status ForEachRow(const KernelArgs& args, bool reverse,
                        absl::FunctionRef<void(const RowStep&)> advance) {
  PROA_ASSIGN_OR_RETURN(const Shape offsets, PackedOffsets(args));
  if (args.inputs[0].numel() == 0) return absl::OkStatus();
  for (int64_t sequence = 0; sequence + 1 < std::ssize(offsets); ++sequence) {
    const int64_t start = offsets[sequence];
    const int64_t end = offsets[sequence + 1];
    int64_t previous = -1;
    for (int64_t step = 0; step < end - start; ++step) {
      PROA_RETURN_IF_ERROR(Limits::Check());
      const int64_t row = reverse ? end - 1 - step : start + step;
      advance({sequence, row, previous});
      previous = row;
    }
  }
  return absl::OkStatus();
}

// A state that has a row in an output for each step, and starts as an optional input or as zeros.
template <typename T>
class State {
 public:
  State(const KernelArgs& args, int initial, int output)
      : initial_(args.inputs.has(initial) ? args.inputs[initial].as<const T>() : nullptr),
        rows_(args.outputs[output].as<T>()),
        size_(args.outputs[output].dim(1)),
        zeros_(size_) {}

  const T* Before(const RowStep& step) const {
    if (step.previous >= 0) return rows_ + step.previous * size_;
    return initial_ != nullptr ? initial_ + step.sequence * size_ : zeros_.data();
  }
  T* After(const RowStep& step) const { return rows_ + step.row * size_; }

 private:
  const T* initial_;
  T* rows_;
  int64_t size_;
  std::vector<T> zeros_;
};

template <typename T>
absl::Status SequenceLstm(const SequenceLstmAttrs& attrs, const KernelArgs& args) {
  using A = SequenceLstmAttrs;
  PROA_ASSIGN_OR_RETURN(const auto of_gate, ParseGateActivation(attrs.gate_activation));
  PROA_ASSIGN_OR_RETURN(const auto of_cell, ParseGateActivation(attrs.cell_activation));
  PROA_ASSIGN_OR_RETURN(const auto of_candidate, ParseGateActivation(attrs.candidate_activation));
  const int64_t size = args.inputs[A::kWeight].dim(0);
  const T* x = args.inputs[A::kX].as<const T>();
  const T* weight = args.inputs[A::kWeight].as<const T>();
  const T* bias = args.inputs[A::kBias].as<const T>();
  const State<T> hidden(args, A::kH0, A::kHidden);
  const State<T> cell(args, A::kC0, A::kCell);
  std::vector<T> sums(4 * size);
  return ForEachRow(args, attrs.is_reverse, [&](const RowStep& step) {
    for (int64_t i = 0; i < 4 * size; ++i) sums[i] = x[step.row * 4 * size + i] + bias[i];
    AddProduct(hidden.Before(step), weight, size, 4 * size, sums.data());
    for (int64_t i = 0; i < size; ++i) {
      const auto gate = [&](int64_t index, T seen) {
        const T peephole = attrs.use_peepholes ? seen * bias[(3 + index) * size + i] : 0;
        return Activate(of_gate, sums[index * size + i] + peephole);
      };
      const T old = cell.Before(step)[i];
      const T now = Activate(of_candidate, sums[i]) * gate(1, old) + old * gate(2, old);
      cell.After(step)[i] = now;
      hidden.After(step)[i] = gate(3, now) * Activate(of_cell, now);
    }
  });
}

template <typename T>
absl::Status SequenceGru(const SequenceGruAttrs& attrs, const KernelArgs& args) {
  using A = SequenceGruAttrs;
  PROA_ASSIGN_OR_RETURN(const auto of_gate, ParseGateActivation(attrs.gate_activation));
  PROA_ASSIGN_OR_RETURN(const auto of_candidate, ParseGateActivation(attrs.activation));
  const int64_t size = args.inputs[A::kWeight].dim(0);
  const T* x = args.inputs[A::kX].as<const T>();
  const T* weight = args.inputs[A::kWeight].as<const T>();
  const T* bias = args.inputs.has(A::kBias) ? args.inputs[A::kBias].as<const T>() : nullptr;
  const State<T> hidden(args, A::kH0, A::kHidden);
  std::vector<T> sums(3 * size);
  std::vector<T> reset(size);
  return ForEachRow(args, attrs.is_reverse, [&](const RowStep& step) {
    const T* old = hidden.Before(step);
    for (int64_t i = 0; i < 3 * size; ++i) {
      sums[i] = x[step.row * 3 * size + i] + (bias != nullptr ? bias[i] : 0);
    }
    AddProduct(old, weight, size, 2 * size, sums.data());
    for (int64_t i = 0; i < size; ++i) reset[i] = Activate(of_gate, sums[size + i]) * old[i];
    AddProduct(reset.data(), weight + 2 * size * size, size, size, sums.data() + 2 * size);
    for (int64_t i = 0; i < size; ++i) {
      const T update = Activate(of_gate, sums[i]);
      const T share = attrs.origin_mode ? 1 - update : update;
      hidden.After(step)[i] =
          (1 - share) * old[i] + share * Activate(of_candidate, sums[2 * size + i]);
    }
  });
}

}  // namespace

void RegisterSequenceCellKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, SequenceLstm<T>);
    registry.Add({.dtype = kDTypeOf<T>}, SequenceGru<T>);
  });
}

}  // namespace proa::phi::reference
