#include "proa/frontend/jit/run_program.h"

#include <algorithm>
#include <optional>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/passes/autodiff/split.h"
#include "proa/passes/training.h"
#include "proa/phi/core/status.h"
#include "proa/phi/runtime/executor.h"

namespace proa::jit {

using Source = passes::SplitProgram::Source;

struct ProgramRunner::Compiled {
  std::unique_ptr<phi::Executor> forward;
  std::unique_ptr<phi::Executor> backward;  // Null if no gradient flows.
  int outputs = 0;
  std::vector<Source> sources;
  std::vector<int> gradients;       // For each input, an output of `backward` or -1.
  std::vector<int> differentiable;  // The outputs whose gradients `backward` reads, in its order.
};

namespace {

// A layer is seldom frozen in more ways than this.
constexpr size_t kMaxCompiled = 8;

std::unique_ptr<phi::Executor> Compile(std::unique_ptr<ir::Program> program, int threads,
                                       bool gpu) {
  const eager::Registries& registries = eager::GetRegistries();
  return std::make_unique<phi::Executor>(
      OrThrow(passes::CompileForTraining(std::move(program), registries.kernels, registries.rules,
                                         threads, gpu ? eager::SharedGpu() : nullptr)),
      phi::ExecutorOptions{.threads = threads,
                           .allocator = eager::TensorAllocator(),
                           .stream = gpu ? eager::GpuStream() : nullptr});
}

phi::Tensor InputOf(const phi::Executor& executor, const phi::Operand& x) {
  if (executor.plan().accelerator == nullptr || phi::IsKeptOnHost(x.meta()))
    return eager::ToTensor(x);
  const eager::Array& array = eager::Concrete(x).array();
  return array.dense() && array.offset == 0 ? array.AsGpuTensor()
                                            : eager::DenseCopy(array).AsGpuTensor();
}

std::vector<phi::Tensor> Execute(const phi::Executor& executor, std::vector<phi::Tensor> inputs) {
  // It holds the stream, for which a thread that has the interpreter's lock may be waiting.
  if (executor.plan().accelerator != nullptr) return OrThrow(executor.Consume(std::move(inputs)));
  absl::StatusOr<std::vector<phi::Tensor>> outputs;
  eager::RunLong([&] { outputs = executor.Consume(std::move(inputs)); });
  return OrThrow(std::move(outputs));
}

class ProgramNode final : public eager::Node {
 public:
  ProgramNode(std::shared_ptr<const ProgramRunner::Compiled> compiled,
              const std::vector<phi::Operand>& inputs, const std::vector<phi::Operand>& results,
              std::vector<phi::Tensor> outputs)
      : compiled_(std::move(compiled)) {
    for (const auto [kind, index] : compiled_->sources) {
      if (kind == Source::Kind::kOutputGradient) continue;
      Saved& saved = saved_.emplace_back();
      if (kind == Source::Kind::kOutput && index >= compiled_->outputs) {
        saved.own = std::move(outputs[index]);
      } else {
        saved.shared = eager::SavedTensor((kind == Source::Kind::kInput ? inputs : results)[index]);
      }
    }
  }

  std::string_view name() const override { return "run_program"; }

  eager::Gradients Backward(const Request& request) override {
    if (eager::GradEnabled()) {
      throw Error(
          Unsupported("run_program: its gradient cannot be differentiated again; take the "
                      "inner gradient inside the function, or run it eagerly"));
    }
    if (released_) {
      throw Error(absl::FailedPreconditionError(
          "run_program: what its gradient needs was freed by an earlier backward pass; give that "
          "pass retain_graph to go through a graph twice"));
    }
    std::vector<phi::Tensor> values;
    for (const Saved& saved : saved_) {
      values.push_back(saved.own.defined()
                           ? saved.own
                           : InputOf(*compiled_->backward, saved.shared.Unpack(name())));
    }
    for (int i = 0; i < std::ssize(request.grads); ++i) {
      values.push_back(
          InputOf(*compiled_->backward, request.grads[i] ? request.grads[i] : Zeros(i)));
    }
    if (!request.retain) Release();
    const std::vector<phi::Tensor> found = Execute(*compiled_->backward, std::move(values));
    eager::Gradients gradients;
    for (const int index : compiled_->gradients) {
      gradients.push_back(index < 0 ? phi::Operand() : eager::FromTensor(found[index]));
    }
    return gradients;
  }

  void Release() override {
    saved_.clear();
    released_ = true;
  }

 private:
  struct Saved {
    eager::SavedTensor shared;  // The caller has it too, and may write it.
    phi::Tensor own;
  };

  std::shared_ptr<const ProgramRunner::Compiled> compiled_;
  std::vector<Saved> saved_;
  bool released_ = false;
};

}  // namespace

std::shared_ptr<const ProgramRunner::Compiled> ProgramRunner::CompiledFor(
    const std::vector<bool>& wanted) {
  const int threads = eager::ThreadCount();
  const bool gpu = eager::IsUsingGpu();
  const std::scoped_lock lock(mutex_);
  if (const auto known = compiled_.find({threads, gpu, wanted}); known != compiled_.end())
    return known->second;

  auto program = std::make_unique<ir::Program>();
  ir::Builder builder(program->body());
  ir::Copier copier;
  for (const ir::Operation* operation : program_.body()) OrThrow(copier.Copy(*operation, builder));
  const std::vector<ir::DataOp> inputs = ir::TopLevel<ir::DataOp>(*program);
  std::vector<ir::Value> wrt;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) wrt.push_back(inputs[i].out());
  }

  auto compiled = std::make_shared<Compiled>();
  compiled->outputs = static_cast<int>(ir::TopLevel<ir::FetchOp>(*program).size());
  if (!wrt.empty()) {
    passes::SplitProgram split =
        OrThrow(passes::SplitForBackward(std::move(program), eager::GetRegistries().rules, wrt));
    program = std::move(split.forward);
    auto gradient = split.gradients.begin();
    for (const bool is_wanted : wanted) compiled->gradients.push_back(is_wanted ? *gradient++ : -1);
    for (const auto [kind, index] : split.sources) {
      if (kind == Source::Kind::kOutputGradient) compiled->differentiable.push_back(index);
    }
    compiled->sources = std::move(split.sources);
    if (!compiled->differentiable.empty())
      compiled->backward = Compile(std::move(split.backward), threads, gpu);
  }
  compiled->forward = Compile(std::move(program), threads, gpu);
  if (compiled_.size() >= kMaxCompiled) compiled_.clear();
  return compiled_[{threads, gpu, wanted}] = std::move(compiled);
}

std::vector<phi::Operand> ProgramRunner::Run(const std::vector<phi::Operand>& inputs,
                                             bool need_grad) {
  std::vector<bool> wanted;
  std::vector<phi::Tensor> values;
  for (const phi::Operand& input : inputs) {
    wanted.push_back(need_grad && eager::GradEnabled() && eager::Concrete(input).requires_grad());
  }
  const std::shared_ptr<const Compiled> compiled = CompiledFor(wanted);
  for (const phi::Operand& input : inputs) values.push_back(InputOf(*compiled->forward, input));
  std::vector<phi::Tensor> outputs = Execute(*compiled->forward, std::move(values));
  std::vector<phi::Operand> results;
  for (int i = 0; i < compiled->outputs; ++i) results.push_back(eager::FromTensor(outputs[i]));
  if (compiled->backward != nullptr) {
    std::vector<phi::Operand> recorded;
    for (const int output : compiled->differentiable) recorded.push_back(results[output]);
    // An input that no output depends on must stay without a gradient, and its history unvisited.
    std::vector<phi::Operand> reached = inputs;
    for (size_t i = 0; i < reached.size(); ++i) {
      if (compiled->gradients[i] < 0) reached[i] = {};
    }
    eager::Record(std::make_shared<ProgramNode>(compiled, inputs, results, std::move(outputs)),
                  reached, recorded);
  }
  return results;
}

}  // namespace proa::jit
