#include <algorithm>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/rnn/lengths.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/rnn/rnn.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// One step of one sequence, given the shares of its input and of its state in the gates.
void Advance(const RnnSpec& spec, const float* of_x, const float* of_h, float* h, float* c,
             float* out) {
  ForEachVector(spec.hidden, [=, mode = spec.mode, hidden = spec.hidden](int64_t i,
                                                                         auto lanes) HWY_ATTR {
    const auto part = [&](const float* of, int index)
                          HWY_ATTR { return lanes.Load(of + index * hidden + i); };
    const auto gate = [&](int index)
                          HWY_ATTR { return hn::Add(part(of_x, index), part(of_h, index)); };
    Floats output;
    if (mode == RnnMode::kLstm) {
      const Floats cell =
          hn::MulAdd(Sigmoid(gate(1)), lanes.Load(c + i), hn::Mul(Sigmoid(gate(0)), Tanh(gate(2))));
      lanes.Store(cell, c + i);
      output = hn::Mul(Sigmoid(gate(3)), Tanh(cell));
    } else if (mode == RnnMode::kGru) {
      const Floats candidate = Tanh(hn::MulAdd(Sigmoid(gate(0)), part(of_h, 2), part(of_x, 2)));
      const Floats update = Sigmoid(gate(1));
      output = hn::MulAdd(update, lanes.Load(h + i), hn::Mul(hn::Sub(Splat(1), update), candidate));
    } else {
      output = mode == RnnMode::kTanh ? Tanh(gate(0)) : Relu(gate(0));
    }
    lanes.Store(output, h + i);
    lanes.Store(output, out + i);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Advance);

// weight * x + bias.
struct Projection {
  static absl::StatusOr<Projection> Of(const Tensor& weight, const Tensor& bias, Team& team) {
    const Gemm gemm(weight.dim(1), weight.dim(0));
    PROA_ASSIGN_OR_RETURN(Tensor packed, gemm.Packed(weight.data<const float>(), true,
                                                     bias.data<const float>(), team));
    return Projection{gemm, std::move(packed)};
  }

  void Apply(const float* x, int64_t rows, const GemmOutput& out) const {
    gemm.Multiply(GemmRows::Dense(x, rows, gemm.depth()), packed.data<const float>(),
                  {0, gemm.panels()}, out);
  }

  Gemm gemm;
  Tensor packed;
};

struct Cell {
  Projection input;
  Projection hidden;
};

// The input's share of every step's gates is one product. Then each direction is a task.
class BoundRnn final : public BoundKernel {
 public:
  BoundRnn(const RnnSpec& spec, absl::Span<const Cell> cells, const TensorView& x)
      : spec_(spec), cells_(cells), steps_(x.dim(0)), batch_(x.dim(1)) {}

  absl::Status Run(const KernelArgs& args) const override {
    const Shape lengths = args.inputs.has(RnnAttrs::kSequenceLength)
                              ? args.ints(RnnAttrs::kSequenceLength)
                              : Shape(batch_, steps_);
    PROA_RETURN_IF_ERROR(LongestOf(lengths, steps_).status());
    const FlushDenormals flush;
    for (int i = 0; i < spec_.states(); ++i) {
      const TensorView& from = args.inputs.list(RnnAttrs::kPreState)[i];
      std::copy_n(from.as<const float>(), from.numel(),
                  args.outputs.list(RnnAttrs::kState)[i].as<float>());
    }
    for (int64_t layer = 0; layer < spec_.layers; ++layer) {
      // A layer has read all of its input before it writes, so each can use the output's memory.
      const TensorView& x = layer == 0 ? args.inputs[RnnAttrs::kX] : args.outputs[RnnAttrs::kOut];
      const int64_t first = layer * spec_.directions;
      for (int64_t cell = first; cell < first + spec_.directions; ++cell) Project(args, x, cell);
      args.team.ParallelFor(spec_.directions, 1, [&](int64_t begin, int64_t end, int) {
        for (int64_t direction = begin; direction < end; ++direction)
          Scan(args, first + direction, lengths);
      });
    }
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return spec_.directions * DirectionBytes(); }
  size_t retained_bytes() const override { return sizeof(*this); }

 private:
  int64_t StepFloats() const { return batch_ * spec_.gates() * spec_.hidden; }
  // The state's share of the gates of one step, and then the input's share of those of all steps.
  size_t DirectionBytes() const { return AlignUp((steps_ + 1) * StepFloats() * sizeof(float)); }
  float* Gates(const KernelArgs& args, int64_t cell) const {
    return reinterpret_cast<float*>(args.scratch + cell % spec_.directions * DirectionBytes());
  }

  void Project(const KernelArgs& args, const TensorView& x, int64_t cell) const {
    const Projection& input = cells_[cell].input;
    float* out = Gates(args, cell) + StepFloats();
    args.team.ParallelFor(steps_ * batch_, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
      input.Apply(x.as<const float>() + begin * input.gemm.depth(), end - begin,
                  {out + begin * input.gemm.columns()});
    });
  }

  // Steps past a sequence's length give zeros, and leave its state alone.
  void Scan(const KernelArgs& args, int64_t cell, const Shape& lengths) const {
    const int64_t hidden = spec_.hidden;
    const int64_t direction = cell % spec_.directions;
    const auto states = args.outputs.list(RnnAttrs::kState);
    float* h = states[0].as<float>() + cell * batch_ * hidden;
    float* c = states.back().as<float>() + cell * batch_ * hidden;
    float* gates = Gates(args, cell);
    for (int64_t i = 0; i < steps_; ++i) {
      const int64_t step = direction == 0 ? i : steps_ - 1 - i;
      cells_[cell].hidden.Apply(h, batch_, {gates});
      for (int64_t n = 0; n < batch_; ++n) {
        float* out = args.outputs[RnnAttrs::kOut].as<float>() +
                     ((step * batch_ + n) * spec_.directions + direction) * hidden;
        if (step >= lengths[n]) {
          std::fill_n(out, hidden, 0.0F);
          continue;
        }
        const float* of_h = gates + n * spec_.gates() * hidden;
        HWY_DYNAMIC_DISPATCH(Advance)(spec_, of_h + (step + 1) * StepFloats(), of_h, h + n * hidden,
                                      c + n * hidden, out);
      }
    }
  }

  // Fewer would spend longer fetching the weights than using them.
  static constexpr int64_t kRowsPerTask = 12;

  RnnSpec spec_;
  absl::Span<const Cell> cells_;
  int64_t steps_;
  int64_t batch_;
};

class Rnn final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const auto& attrs = args.op.as<RnnAttrs>();
    return (attrs.is_test || attrs.dropout_prob == 0) &&
           std::ranges::all_of(
               args.inputs.list(RnnAttrs::kWeightList),
               [](const StaticOperand& weight) { return weight.constant.defined(); });
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(const RnnSpec spec, RnnSpec::Of(args.op.as<RnnAttrs>()));
    const auto weights = args.inputs.list(RnnAttrs::kWeightList);
    std::vector<Cell> cells;
    for (int64_t i = 0; i < spec.cells(); ++i) {
      PROA_ASSIGN_OR_RETURN(Projection input,
                            Projection::Of(weights[RnnSpec::InputWeight(i)].constant,
                                           weights[spec.InputBias(i)].constant, args.team));
      PROA_ASSIGN_OR_RETURN(Projection hidden,
                            Projection::Of(weights[RnnSpec::HiddenWeight(i)].constant,
                                           weights[spec.HiddenBias(i)].constant, args.team));
      cells.push_back({std::move(input), std::move(hidden)});
    }
    return std::make_unique<Rnn>(spec, std::move(cells));
  }

  Rnn(const RnnSpec& spec, std::vector<Cell> cells) : spec_(spec), cells_(std::move(cells)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return std::make_shared<BoundRnn>(spec_, cells_, args.inputs[RnnAttrs::kX]);
  }

  bool Absorbed(int input) const override { return input == RnnAttrs::kWeightList; }

 private:
  RnnSpec spec_;
  std::vector<Cell> cells_;
};

}  // namespace

void RegisterRnnKernels(KernelRegistry& registry) {
  registry.Add(RnnAttrs::Def(), {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                 .accepts = Rnn::Accepts,
                                 .prepare = Rnn::Prepare});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
