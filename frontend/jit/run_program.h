// Runs a Program on eager tensors, as one node of the tape.

#ifndef PROA_FRONTEND_JIT_RUN_PROGRAM_H_
#define PROA_FRONTEND_JIT_RUN_PROGRAM_H_

#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/phi/ops/emitter.h"

namespace proa::jit {

// Compiles on first use, and again for each set of inputs that want a gradient. Thread-safe.
class ProgramRunner {
 public:
  struct Compiled;

  // `program` has data ops and no parameters, and must outlive this.
  explicit ProgramRunner(const ir::Program& program) : program_(program) {}

  // It keeps values for backward only if `need_grad`, recording is on and an input requires a
  // gradient; only those that backward reads; and only until their last use there, or until the
  // results are dropped.
  std::vector<phi::Operand> Run(const std::vector<phi::Operand>& inputs, bool need_grad);

 private:
  std::shared_ptr<const Compiled> CompiledFor(const std::vector<bool>& wanted);

  const ir::Program& program_;
  std::mutex mutex_;
  std::map<std::tuple<int, bool, std::vector<bool>>, std::shared_ptr<const Compiled>>
      compiled_;  // By threads and device too.
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_RUN_PROGRAM_H_
