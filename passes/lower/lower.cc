#include "proa/passes/lower/lower.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/passes/lower/flatten.h"
#include "proa/passes/lower/late_decomposition.h"
#include "proa/passes/lower/placement.h"
#include "proa/passes/lower/selection.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

using ::proa::phi::Plan;
using ::proa::phi::Step;
using ::proa::phi::ValueId;

// Finds the steps, and counts the reads of each value.
void Survey(phi::Routine& routine, std::vector<Step*>& steps, std::vector<int>& readers) {
  for (const ValueId id : routine.results) ++readers[id];
  for (phi::Instruction& instruction : routine.instructions) {
    if (auto* segment = std::get_if<phi::Segment>(&instruction.action)) {
      for (Step& step : segment->steps) {
        steps.push_back(&step);
        for (const ValueId id : step.inputs) ++readers[id];
      }
    } else if (auto* branch = std::get_if<phi::Branch>(&instruction.action)) {
      ++readers[branch->condition];
      Survey(branch->then_routine, steps, readers);
      Survey(branch->else_routine, steps, readers);
    } else {
      auto& loop = std::get<phi::Loop>(instruction.action);
      for (const ValueId id : loop.initial) ++readers[id];
      Survey(loop.body, steps, readers);
    }
  }
}

class KernelChooser {
 public:
  KernelChooser(const Target& target, int threads) : host_(target.Host()), team_(threads) {}

  absl::Status Choose(Step& step, const Plan& plan) {
    const StepOperands operands(plan, step);
    const phi::PrepareArgs args = operands.Args(team_);
    absl::Span<const phi::Backend> backends = host_.backends;
    if (step.backend == phi::Backend::kCuda) backends = {&step.backend, 1};
    const absl::StatusOr<const phi::KernelDef*> kernel =
        host_.kernels->Select(args, backends, host_.precision);
    if (!kernel.ok() && step.op.def().has(phi::Trait::kComposite)) {
      step.kernel = DecomposeWhenBound(step.op, LateLowering());
      step.backend = backends.front();
      step.kernel_name = "parts";
      return absl::OkStatus();
    }
    PROA_RETURN_IF_ERROR(kernel.status());
    PROA_ASSIGN_OR_RETURN(step.kernel, (*kernel)->prepare(args));
    step.backend = (*kernel)->key.backend;
    step.kernel_name = (*kernel)->name;
    return absl::OkStatus();
  }

 private:
  // The plan outlives the target's registries, so its steps share a copy of the kernels.
  Lowering LateLowering() {
    if (copy_ == nullptr) copy_ = std::make_shared<phi::KernelRegistry>(*host_.kernels);
    const Target target{copy_.get(), host_.backends, host_.precision};
    return [target, copy = copy_](std::unique_ptr<ir::Program> program, int threads) {
      return Lower(std::move(program), target, {.threads = threads});
    };
  }

  const Target host_;
  phi::Team team_;
  std::shared_ptr<const phi::KernelRegistry> copy_;
};

void DropAbsorbed(const Step& step, Plan& plan, std::vector<int>& readers) {
  for (int i = 0; i < step.input_arity.size(); ++i) {
    if (!step.kernel->Absorbed(i) || step.op.def().inputs[i].decides_shape) continue;
    for (const ValueId id : phi::Operands(step.input_arity, step.inputs.data()).list(i)) {
      if (--readers[id] == 0) plan.values[id].constant = {};
    }
  }
}

absl::Status UploadConstants(Plan& plan, phi::Stream& stream) {
  for (phi::PlanValue& value : plan.values) {
    if (!value.constant.defined() || value.device != phi::DeviceKind::kGpu) continue;
    PROA_ASSIGN_OR_RETURN(value.constant, stream.CopyTo(value.device, value.constant));
  }
  return stream.Synchronize();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> Lower(std::unique_ptr<ir::Program> program,
                                                  const Target& target,
                                                  const LowerOptions& options) {
  PROA_RETURN_IF_ERROR(DecomposeToLower(*program, target));
  PROA_ASSIGN_OR_RETURN(Plan plan, Flatten(*program, options.segment_per_step));
  program.reset();
  std::shared_ptr<phi::Stream> stream;
  if (options.accelerator != nullptr) {
    PlaceOnGpu(plan, target, options.stays_on_gpu);
    plan.accelerator = options.accelerator;
    PROA_ASSIGN_OR_RETURN(stream, options.accelerator->NewStream());
  }
  const phi::Stream::Scope scope(stream.get());

  std::vector<Step*> steps;
  std::vector<int> readers(plan.values.size());
  Survey(plan.main, steps, readers);
  for (size_t id = 0; id < readers.size(); ++id) {
    if (readers[id] == 0) plan.values[id].constant = {};
  }

  KernelChooser chooser(target, options.threads);
  std::map<std::string, std::string> missing;  // One message for each op and cause.
  for (Step* step : steps) {
    const absl::Status status = chooser.Choose(*step, plan);
    if (absl::IsUnimplemented(status)) {
      missing.try_emplace(absl::StrCat(step->op.name(), status.message()),
                          WithContext(status, step->Describe()).message());
      continue;
    }
    if (!status.ok()) return WithContext(status, step->Describe());
    DropAbsorbed(*step, plan, readers);
  }
  if (!missing.empty()) {
    return Unsupported(absl::StrJoin(
        missing, "; ", [](std::string* out, const auto& entry) { *out += entry.second; }));
  }
  if (stream != nullptr) PROA_RETURN_IF_ERROR(UploadConstants(plan, *stream));
  return std::make_shared<const Plan>(std::move(plan));
}

}  // namespace proa::passes
