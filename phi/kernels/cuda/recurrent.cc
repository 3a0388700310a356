#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_ops.h"

namespace proa::phi::cuda {
namespace {

using A = RnnAttrs;

// For one set of shapes. A step is a product and a job, which a replay makes cheap to launch.
class Layers {
 public:
  Layers(const A& attrs, const BindArgs& args, Scratch& scratch)
      : args_(args),
        spec_(RnnSpec::Of(attrs).value()),
        steps_(args.inputs[A::kX].dim(0)),
        batch_(args.inputs[A::kX].dim(1)),
        of_x_(scratch.Take(steps_ * batch_ * spec_.gates() * spec_.hidden)),
        of_h_(scratch.Take(batch_ * spec_.gates() * spec_.hidden)),
        between_(scratch.Take(spec_.layers > 1 ? args.outputs[A::kOut].numel() : 0)) {}

  absl::Status Run() const {
    for (int64_t i = 0; i < spec_.states(); ++i)
      PROA_RETURN_IF_ERROR(
          CopyAll(args_.inputs.list(A::kPreState)[i], args_.outputs.list(A::kState)[i]));
    if (steps_ * batch_ == 0) return absl::OkStatus();
    Floats in = ArrayOf(args_.inputs[A::kX]);
    for (int64_t layer = 0; layer < spec_.layers; ++layer) {
      // Layers alternate between two buffers, in such a way that the last writes the output.
      const Floats out =
          (spec_.layers - layer) % 2 == 1 ? ArrayOf(args_.outputs[A::kOut]) : between_;
      for (int64_t direction = 0; direction < spec_.directions; ++direction)
        PROA_RETURN_IF_ERROR(RunCell(layer * spec_.directions + direction, in, out));
      in = out;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Project(Floats x, int64_t rows, int64_t weight, int64_t bias, Floats out) const {
    const auto weights = args_.inputs.list(A::kWeightList);
    return GpuStream::Current().Multiply(
        {{.m = rows, .n = weights[weight].dim(0), .k = weights[weight].dim(1), .transpose_y = true},
         x,
         ArrayOf(weights[weight]),
         out,
         ArrayOf(weights[bias])});
  }

  absl::Status RunCell(int64_t cell, Floats in, Floats out) const {
    const auto states = args_.outputs.list(A::kState);
    const TensorView* lengths = args_.inputs.optional(A::kSequenceLength);
    const int64_t count = batch_ * spec_.hidden;
    const int64_t direction = cell % spec_.directions;
    const Floats h = ArrayOf(states.front()).Part(cell * count, count);
    const Floats c = ArrayOf(states.back()).Part(cell * count, count);
    PROA_RETURN_IF_ERROR(
        Project(in, steps_ * batch_, RnnSpec::InputWeight(cell), spec_.InputBias(cell), of_x_));
    for (int64_t i = 0; i < steps_; ++i) {
      const int64_t step = direction == 0 ? i : steps_ - 1 - i;
      PROA_RETURN_IF_ERROR(
          Project(h, batch_, RnnSpec::HiddenWeight(cell), spec_.HiddenBias(cell), of_h_));
      PROA_RETURN_IF_ERROR(Launch(CellJob{
          count, spec_.mode, spec_.hidden, spec_.gates(), step, steps_,
          spec_.directions * spec_.hidden, direction * spec_.hidden,
          of_x_.Part(step * of_h_.size, of_h_.size), of_h_, h, c,
          out.Part(step * spec_.directions * count, spec_.directions * count),
          lengths == nullptr ? Indices() : IndicesOf(*lengths), GpuStream::Current().fault()}));
    }
    return absl::OkStatus();
  }

  const BindArgs& args_;
  RnnSpec spec_;
  int64_t steps_;
  int64_t batch_;
  Floats of_x_;
  Floats of_h_;
  Floats between_;
};

bool IsPlain(const PrepareArgs& args) {
  const A& attrs = args.op.as<A>();
  const StaticOperand* lengths = args.inputs.optional(A::kSequenceLength);
  return (attrs.is_test || attrs.dropout_prob == 0 || attrs.num_layers == 1) &&
         attrs.input_size > 1 && (lengths == nullptr || SizeOf(lengths->meta.dtype) >= 4);
}

size_t ScratchBytes(const A& attrs, const BindArgs& args) {
  Scratch scratch;
  const Layers layers(attrs, args, scratch);
  return scratch.bytes();
}

absl::Status Rnn(const A& attrs, const KernelArgs& args) {
  Scratch scratch(args.scratch);
  return Layers(attrs, args, scratch).Run();
}

}  // namespace

void RegisterRecurrentKernels(KernelRegistry& registry) {
  Add<IsPlain>(registry, kFloatKey, Rnn, ScratchBytes);
}

}  // namespace proa::phi::cuda
