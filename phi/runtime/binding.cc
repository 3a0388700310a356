#include "proa/phi/runtime/binding.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/runtime/arena.h"
#include "proa/phi/runtime/concat_placement.h"
#include "proa/phi/runtime/recordable.h"

namespace proa::phi {
namespace {

using Kind = Buffer::Kind;

// Arena offsets are sums of sizes, and must not overflow.
constexpr size_t kMaxArenaBytes = size_t{1} << 56;

absl::StatusOr<OutputInfos> InferStep(const Step& step, absl::Span<const TensorView> inputs) {
  absl::InlinedVector<TensorInfo, 4> infos;
  for (int i = 0; i < step.input_arity.size(); ++i) {
    for (const TensorView& input : Operands(step.input_arity, inputs.data()).list(i)) {
      infos.push_back(step.op.def().inputs[i].decides_shape ? input.info()
                                                            : TensorInfo{input.meta()});
    }
  }
  PROA_ASSIGN_OR_RETURN(OutputInfos outputs,
                        InferOutputs(step.op, {step.input_arity, infos.data()}));
  if (outputs.flat.size() != step.outputs.size()) {
    return Invalid("gives ", outputs.flat.size(),
                   " tensors for these inputs, but the program takes ", step.outputs.size());
  }
  return outputs;
}

class Binder {
 public:
  Binder(const Plan& plan, const SegmentBuffers& buffers, const Binding* earlier, Team& team,
         Binding& binding)
      : plan_(plan),
        buffers_(buffers),
        earlier_(earlier),
        team_(team),
        binding_(binding),
        known_(buffers.locals.size()),
        unchanged_(buffers.locals.size()) {
    if (earlier != nullptr) earlier_calls_ = earlier->calls;
    binding.shapes.resize(buffers.locals.size());
    binding.views.resize(buffers.locals.size());
    binding.tensors.resize(buffers.buffers.size());
    binding.offsets.resize(buffers.buffers.size());
  }

  absl::Status Run(const Segment& segment, absl::Span<const Tensor> tensors) {
    for (int i = 0; i < std::ssize(buffers_.buffers); ++i) {
      const Buffer& buffer = buffers_.buffers[i];
      const ValueId id = buffers_.locals[buffer.local].id;
      if (buffer.kind == Kind::kInput) SetShape(buffer.local, tensors[id].shape());
      if (buffer.kind == Kind::kConstant) {
        SetShape(buffer.local, plan_.values[id].meta.shape().value_or(Shape()));
        known_[buffer.local] = plan_.values[id].constant.raw();
      }
    }
    for (const int local : buffers_.deciding_inputs) {
      known_[local] = tensors[buffers_.locals[local].id].raw();
      unchanged_[local] = false;  // A binding does not keep these elements to compare with.
    }

    for (int i = 0; i < std::ssize(segment.steps); ++i) {
      PROA_RETURN_IF_ERROR(Blame(plan_, segment.steps[i], BindStep(segment.steps[i], i)));
    }
    PlaceInArenas();
    CountRecordable(plan_, buffers_, known_, absl::MakeSpan(binding_.calls));
    binding_.retained_bytes += sizeof(Binding) + (binding_.calls.size() * sizeof(Binding::Call)) +
                               (buffers_.locals.size() * (sizeof(Shape) + sizeof(TensorView))) +
                               (buffers_.buffers.size() * (sizeof(Tensor) + sizeof(size_t)));
    return absl::OkStatus();
  }

 private:
  void SetShape(int local, absl::Span<const int64_t> shape) {
    const TensorMeta& meta = plan_.values[buffers_.locals[local].id].meta;
    binding_.shapes[local].assign(shape.begin(), shape.end());
    binding_.views[local] = {nullptr, binding_.shapes[local], meta.dtype, meta.layout};
    unchanged_[local] = earlier_ != nullptr && earlier_->shapes[local] == binding_.shapes[local];
  }

  absl::InlinedVector<TensorView, 6> Views(absl::Span<const int> locals) const {
    absl::InlinedVector<TensorView, 6> views;
    for (const int local : locals) views.emplace_back(binding_.views[local]).data = known_[local];
    return views;
  }

  DeviceKind DeviceOfLocal(int local) const {
    return plan_.values[buffers_.locals[local].id].device;
  }
  std::vector<Lifetime>& LifetimesOn(DeviceKind device) {
    return lifetimes_[static_cast<int>(device)];
  }

  size_t Need(DeviceKind device, size_t bytes, int first, int last) {
    total_bytes_ += bytes;
    LifetimesOn(device).push_back({bytes, first, last});
    return LifetimesOn(device).size() - 1;
  }

  void PlaceInArenas() {
    for (size_t i = 0; i < lifetimes_.size(); ++i)
      binding_.arena_bytes[i] = PlanArena(absl::MakeSpan(lifetimes_[i]));
    concats_.SetOffsets(absl::MakeSpan(LifetimesOn(DeviceKind::kCpu)));
    for (const auto& [buffer, lifetime] : lifetime_of_) {
      const DeviceKind device = DeviceOfLocal(buffers_.buffers[buffer].local);
      binding_.offsets[buffer] = LifetimesOn(device)[lifetime].offset;
    }
    for (Binding::Call& call : binding_.calls)
      call.scratch_offset = LifetimesOn(DeviceOf(call.step->backend))[call.scratch_offset].offset;
  }

  // Whether an elementwise step's output can take the place of its first input. Only shapes can
  // tell, since that input may broadcast.
  bool CanOverwrite(const Step& step, absl::Span<const int> operands, int position) const {
    if (!step.op.def().has(Trait::kElementwise) || step.inputs.empty()) return false;
    const auto buffer_of = [&](int local) { return buffers_.locals[local].buffer; };
    const Buffer& source = buffers_.buffers[buffer_of(operands[0])];
    const TensorView& input = binding_.views[operands[0]];
    const TensorView& output = binding_.views[operands[step.inputs.size()]];
    return source.kind == Kind::kArena && source.last_step == position &&
           input.dtype == output.dtype && input.shape == output.shape &&
           std::ranges::count(operands, buffer_of(operands[0]), buffer_of) == 1;
  }

  // Returns whether the step is a concat that need not run; see ConcatPlacement.
  bool JoinInPlace(const Step& step, absl::Span<const TensorView> inputs, int position) {
    if (!JoinsWholeInputs(step, inputs, team_)) return false;
    const absl::Span<const int> operands = buffers_.operands[position];
    std::vector<ConcatPlacement::Input> in_arena;
    for (const int local : operands.first(step.input_arity.count(0))) {
      const auto found = lifetime_of_.find(buffers_.locals[local].buffer);
      if (found == lifetime_of_.end()) return false;
      in_arena.push_back({found->second, binding_.views[local].bytes()});
    }
    const auto output = lifetime_of_.find(buffers_.locals[operands.back()].buffer);
    return output != lifetime_of_.end() &&
           concats_.Place(in_arena, output->second, position,
                          absl::MakeSpan(LifetimesOn(DeviceKind::kCpu)));
  }

  absl::Status BindStep(const Step& step, int position) {
    const absl::Span<const int> operands = buffers_.operands[position];
    const absl::Span<const int> locals = operands.first(step.inputs.size());
    const auto inputs = Views(locals);
    const absl::Span<const int> outputs = operands.last(step.outputs.size());
    const bool repeats = earlier_ != nullptr &&
                         std::ranges::all_of(locals, [&](int local) { return unchanged_[local]; });
    if (step.at_binding) return RunNow(step, inputs, outputs, repeats);

    std::shared_ptr<const BoundKernel> kernel;
    if (!earlier_calls_.empty() && earlier_calls_.front().step == &step) {
      if (repeats) kernel = earlier_calls_.front().kernel;
      earlier_calls_.remove_prefix(1);
    }
    if (repeats) {
      for (const int local : outputs) SetShape(local, earlier_->shapes[local]);
    } else {
      PROA_RETURN_IF_ERROR(InferShapes(step, inputs, outputs));
    }
    bool has_work = step.op.def().has(Trait::kEffect);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const int index = buffers_.locals[outputs[i]].buffer;
      const Buffer& buffer = buffers_.buffers[index];
      const size_t bytes = binding_.views[outputs[i]].bytes();
      has_work |= buffer.kind != Kind::kUnused && bytes > 0;
      if (buffer.kind != Kind::kArena || buffer.local != outputs[i]) continue;
      if (i == 0 && CanOverwrite(step, operands, position)) {
        const size_t taken = lifetime_of_.at(buffers_.locals[operands[0]].buffer);
        LifetimesOn(DeviceOfLocal(outputs[i]))[taken].last = buffer.last_step;
        lifetime_of_[index] = taken;
      } else {
        lifetime_of_[index] = Need(DeviceOfLocal(outputs[i]), bytes, position, buffer.last_step);
      }
    }
    if (total_bytes_ > kMaxArenaBytes) return absl::ResourceExhaustedError("out of memory");
    if (IsAlias(step) || !has_work || JoinInPlace(step, inputs, position)) return absl::OkStatus();

    if (kernel == nullptr) {
      const auto output_views = Views(outputs);
      PROA_ASSIGN_OR_RETURN(kernel, step.kernel->Bind({{step.input_arity, inputs.data()},
                                                       {step.output_arity, output_views.data()},
                                                       team_}));
    }
    // Until the arena is planned, the offset is the number of its lifetime.
    const size_t scratch_offset =
        Need(DeviceOf(step.backend), kernel->scratch_bytes(), position, position);
    binding_.retained_bytes += kernel->retained_bytes();
    binding_.calls.push_back({&step, operands, std::move(kernel), scratch_offset});
    return absl::OkStatus();
  }

  absl::Status InferShapes(const Step& step, absl::Span<const TensorView> inputs,
                           absl::Span<const int> outputs) {
    PROA_ASSIGN_OR_RETURN(const OutputInfos inferred, InferStep(step, inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::optional<Shape> shape = inferred.flat[i].meta.shape();
      if (!shape) return Invalid("the size of its output overflows");
      SetShape(outputs[i], *shape);
    }
    return absl::OkStatus();
  }

  absl::Status RunNow(const Step& step, absl::Span<const TensorView> inputs,
                      absl::Span<const int> outputs, bool repeats) {
    const auto before = [&](int local) { return earlier_->tensors[buffers_.locals[local].buffer]; };
    std::vector<Tensor> tensors;
    if (repeats) {
      std::ranges::transform(outputs, std::back_inserter(tensors), before);
    } else {
      PROA_ASSIGN_OR_RETURN(tensors, RunStep(plan_, step, inputs, team_));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!tensors[i].defined()) continue;
      SetShape(outputs[i], tensors[i].shape());
      if (unchanged_[outputs[i]] && !repeats && tensors[i].bytes() > 0) {
        unchanged_[outputs[i]] =
            std::memcmp(tensors[i].raw(), before(outputs[i]).raw(), tensors[i].bytes()) == 0;
      }
      known_[outputs[i]] = tensors[i].raw();
      binding_.retained_bytes += sizeof(Storage) + AlignUp(tensors[i].bytes());
      binding_.tensors[buffers_.locals[outputs[i]].buffer] = std::move(tensors[i]);
    }
    return absl::OkStatus();
  }

  const Plan& plan_;
  const SegmentBuffers& buffers_;
  const Binding* earlier_;
  absl::Span<const Binding::Call> earlier_calls_;  // Of the steps that are still to come.
  Team& team_;
  Binding& binding_;
  std::vector<void*> known_;  // By local: the data, if it is the same in each run of the binding.
  std::vector<bool> unchanged_;  // By local: whether its shape and known data are as in `earlier_`.
  std::array<std::vector<Lifetime>, 2> lifetimes_;  // By DeviceKind.
  absl::flat_hash_map<int, size_t> lifetime_of_;    // By buffer.
  ConcatPlacement concats_;
  size_t total_bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Binding>> Bind(const Plan& plan, const Segment& segment,
                                                    const SegmentBuffers& buffers,
                                                    absl::Span<const Tensor> tensors,
                                                    const Binding* earlier, Team& team) {
  auto binding = std::make_shared<Binding>();
  PROA_RETURN_IF_ERROR(Binder(plan, buffers, earlier, team, *binding).Run(segment, tensors));
  return binding;
}

absl::StatusOr<std::vector<Tensor>> RunStep(const Plan& plan, const Step& step,
                                            absl::Span<const TensorView> inputs, Team& team) {
  PROA_RETURN_IF_ERROR(Limits::Check());
  PROA_ASSIGN_OR_RETURN(const OutputInfos inferred, InferStep(step, inputs));
  std::vector<StaticOperand> outputs;
  outputs.reserve(step.outputs.size());
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    outputs.push_back({inferred.flat[i].meta, {}, plan.values[step.outputs[i]].used});
  }
  return BindAndRun(*step.kernel, step.op.def(), {step.input_arity, inputs.data()},
                    {step.output_arity, outputs.data()}, team);
}

absl::Status Blame(const Plan& plan, const Step& step, const absl::Status& status) {
  if (status.ok()) return status;
  // The compiler may have moved the channels, and the shapes would then puzzle the reader.
  const bool channels_last = std::ranges::any_of(
      step.inputs, [&](ValueId id) { return plan.values[id].meta.layout == Layout::kNhwc; });
  return {status.code(), absl::StrCat(step.Describe(), ": ", status.message(),
                                      channels_last ? " (with channels last)" : "")};
}

}  // namespace proa::phi
