// A Program, and what has been compiled from it for the ways in which it has been called.

#ifndef PROA_FRONTEND_JIT_COMPILED_PROGRAM_H_
#define PROA_FRONTEND_JIT_COMPILED_PROGRAM_H_

#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/activity.h"
#include "proa/passes/autodiff/split.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/runtime/executor.h"

namespace proa::jit {

// A flag for each of a program's inputs, or for each of its outputs.
using Flags = std::vector<bool>;

// Thread-safe. Errors are thrown, as Error.
class CompiledProgram {
 public:
  // Where gradients can go, when certain inputs want one.
  struct Flow {
    std::vector<passes::Upstream> upstream;  // One for each output.
    Flags differentiable;                    // The outputs that a gradient can start from.
    Flags reached;                           // The inputs that one can come to.
  };

  // The forward half, and the backward half for the gradients of certain outputs.
  struct Halves {
    phi::Device device;
    std::unique_ptr<phi::Executor> forward;
    std::unique_ptr<phi::Executor> backward;  // Null if there is none.
    Flags seeded;                             // Those outputs.
    std::vector<passes::SplitProgram::Source> sources;
    std::vector<int> gradients;  // For each input, an output of `backward` or -1.
  };

  // `program` has data ops and no parameters.
  explicit CompiledProgram(std::unique_ptr<const ir::Program> program);

  const ir::Program& program() const { return *program_; }
  int outputs() const { return outputs_; }
  // Whether a gradient could go through a branch or a loop.
  bool has_control_flow() const { return has_control_flow_; }

  std::shared_ptr<const Flow> FlowFor(const Flags& wanted);
  // With no backward half.
  std::shared_ptr<const Halves> ForInference(phi::Device device) {
    return HalvesFor(device, {}, {});
  }
  // For the outputs that were last given to Expect; at first, for all that are differentiable.
  std::shared_ptr<const Halves> ForTraining(phi::Device device, const Flow& flow);
  // A backward pass brought gradients for just these outputs, and the next is likely to as well.
  void Expect(Flags seeded);

 private:
  std::shared_ptr<const Halves> HalvesFor(phi::Device device, const Flags& wanted,
                                          const Flags& seeded);

  const std::unique_ptr<const ir::Program> program_;
  int outputs_ = 0;
  bool has_control_flow_ = false;
  std::mutex mutex_;
  Flags expected_;
  std::map<Flags, std::shared_ptr<const Flow>> flows_;
  // By thread count, device, the inputs that want gradients, and the outputs that bring them.
  std::map<std::tuple<int, phi::DeviceKind, int, Flags, Flags>, std::shared_ptr<const Halves>>
      halves_;
};

// An eager tensor's elements, in a form that a plan for `device` takes.
phi::Tensor InputOf(phi::Device device, const phi::Operand& x);
// Lets other threads of an embedding interpreter go on meanwhile.
std::vector<phi::Tensor> Execute(const phi::Executor& executor, std::vector<phi::Tensor> inputs);

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_COMPILED_PROGRAM_H_
