#include "proa/frontend/jit/compiled_program.h"

#include <algorithm>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/variable.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/training.h"

namespace proa::jit {
namespace {

// A layer is seldom frozen, or its outputs used, in more ways than this.
constexpr size_t kMaxVariants = 8;

std::unique_ptr<phi::Executor> Compile(std::unique_ptr<ir::Program> program, int threads,
                                       phi::Device device) {
  const bool gpu = device.is_gpu();
  const eager::Registries& registries = eager::GetRegistries();
  return std::make_unique<phi::Executor>(
      OrThrow(passes::CompileForTraining(std::move(program), registries.kernels, registries.rules,
                                         threads, gpu ? eager::AcceleratorOf(device) : nullptr)),
      phi::ExecutorOptions{.threads = threads,
                           .allocator = eager::TensorAllocator(),
                           .stream = gpu ? eager::StreamOf(device) : nullptr});
}

std::unique_ptr<ir::Program> CopyOf(const ir::Program& original) {
  auto program = std::make_unique<ir::Program>();
  ir::Builder builder(program->body());
  ir::Copier copier;
  for (const ir::Operation* operation : original.body()) OrThrow(copier.Copy(*operation, builder));
  return program;
}

absl::StatusOr<passes::SplitProgram> Split(const ir::Program& original, const Flags& wanted,
                                           const Flags& seeded) {
  std::unique_ptr<ir::Program> program = CopyOf(original);
  ir::Builder builder(program->body());
  for (size_t i = 0; const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(*program)) {
    if (seeded[i++]) continue;
    builder.InsertBefore(fetch.operation());
    fetch->set_operand(0, OrThrow(builder.Apply(passes::DetachAttrs{}, {fetch.x()})));
  }
  std::vector<ir::Value> wrt;
  for (size_t i = 0; const ir::DataOp data : ir::TopLevel<ir::DataOp>(*program)) {
    if (wanted[i++]) wrt.push_back(data.out());
  }
  return passes::SplitForBackward(std::move(program), eager::GetRegistries().rules, wrt);
}

}  // namespace

CompiledProgram::CompiledProgram(std::unique_ptr<const ir::Program> program)
    : program_(std::move(program)) {
  for (const ir::Operation* operation : program_->body()) {
    outputs_ += operation->is<ir::FetchAttrs>() ? 1 : 0;
    const auto is_differentiable = [](ir::Value result) {
      return passes::IsDifferentiable(result.meta().dtype);
    };
    has_control_flow_ |= operation->region_count() > 0 &&
                         std::ranges::any_of(operation->results(), is_differentiable);
  }
}

std::shared_ptr<const CompiledProgram::Flow> CompiledProgram::FlowFor(const Flags& wanted) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = flows_.find(wanted); known != flows_.end()) return known->second;
  passes::GradientRequest request;
  for (const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(*program_)) {
    request.outputs.push_back(fetch.x());
  }
  for (size_t i = 0; const ir::DataOp data : ir::TopLevel<ir::DataOp>(*program_)) {
    request.inputs.push_back(wanted[i++] ? data.out() : ir::Value());
  }
  auto flow = std::make_shared<Flow>();
  flow->upstream = passes::FindUpstream(program_->body(), eager::GetRegistries().rules, request);
  flow->reached.resize(wanted.size());
  for (const passes::Upstream& upstream : flow->upstream) {
    flow->differentiable.push_back(!upstream.inputs.empty() || !upstream.outputs.empty());
    for (const int input : upstream.inputs) flow->reached[input] = true;
  }
  if (flows_.size() >= kMaxVariants) flows_.clear();
  return flows_[wanted] = std::move(flow);
}

std::shared_ptr<const CompiledProgram::Halves> CompiledProgram::ForTraining(phi::Device device,
                                                                            const Flow& flow) {
  Flags seeded = flow.differentiable;
  {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < expected_.size(); ++i) seeded[i] = seeded[i] && expected_[i];
  }
  return HalvesFor(device, flow.reached, seeded);
}

void CompiledProgram::Expect(Flags seeded) {
  const std::scoped_lock lock(mutex_);
  expected_ = std::move(seeded);
}

std::shared_ptr<const CompiledProgram::Halves> CompiledProgram::HalvesFor(phi::Device device,
                                                                          const Flags& wanted,
                                                                          const Flags& seeded) {
  const int threads = eager::ThreadCount();
  const std::tuple key(threads, device.kind, device.index, wanted, seeded);
  const std::scoped_lock lock(mutex_);
  if (const auto known = halves_.find(key); known != halves_.end()) return known->second;

  auto halves = std::make_shared<Halves>();
  halves->device = device;
  std::unique_ptr<ir::Program> forward;
  if (std::ranges::count(seeded, true) > 0) {
    absl::StatusOr<passes::SplitProgram> found = Split(*program_, wanted, seeded);
    // An op with no gradient is an error only if a backward pass does come to it.
    if (!absl::IsUnimplemented(found.status())) {
      passes::SplitProgram split = OrThrow(std::move(found));
      forward = std::move(split.forward);
      halves->backward = Compile(std::move(split.backward), threads, device);
      halves->seeded = seeded;
      halves->sources = std::move(split.sources);
      auto gradient = split.gradients.begin();
      for (const bool is_wanted : wanted) halves->gradients.push_back(is_wanted ? *gradient++ : -1);
    }
  }
  halves->forward = Compile(forward ? std::move(forward) : CopyOf(*program_), threads, device);
  if (halves_.size() >= kMaxVariants) halves_.clear();
  return halves_[key] = std::move(halves);
}

phi::Tensor InputOf(phi::Device device, const phi::Operand& x) {
  const eager::Array& array = eager::Concrete(x).array();
  // The executor uploads what it needs from the host.
  if (!device.is_gpu() || !array.device().is_gpu()) return eager::ToTensor(x);
  // Kernels on a GPU need the alignment that the start of a buffer has.
  const bool is_ready = array.device() == device && array.dense() && array.offset == 0;
  return is_ready ? array.AsTensor() : array.CopyTo(device).AsTensor();
}

std::vector<phi::Tensor> Execute(const phi::Executor& executor, std::vector<phi::Tensor> inputs) {
  // It holds the stream, for which a thread that has the interpreter's lock may be waiting.
  if (executor.plan().accelerator != nullptr) return OrThrow(executor.Consume(std::move(inputs)));
  absl::StatusOr<std::vector<phi::Tensor>> outputs;
  eager::RunLong([&] { outputs = executor.Consume(std::move(inputs)); });
  return OrThrow(std::move(outputs));
}

}  // namespace proa::jit
