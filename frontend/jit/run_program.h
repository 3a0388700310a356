// Runs a Program on eager tensors, so that backward finds what it would after the same eager ops.

#ifndef PROA_FRONTEND_JIT_RUN_PROGRAM_H_
#define PROA_FRONTEND_JIT_RUN_PROGRAM_H_

#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "proa/frontend/jit/compiled_program.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::jit {

// The first GPU that one of `inputs` is on, or else the CPU; the current device if there are none.
phi::Device DeviceOfProgram(const std::vector<phi::Operand>& inputs);

struct Placement {
  phi::Device OfOutput(size_t index) const { return outputs.empty() ? device : outputs[index]; }

  phi::Device device;  // Where the program runs. Inputs that are elsewhere are copied.
  absl::Span<const phi::Device> outputs;  // Where each is left; on `device` if this is empty.
};

// The call is recorded if recording is on and an output depends on an input that requires a
// gradient. It then holds its inputs, and with `need_grad` also the values that its compiled
// backward half reads, until backward has run or the results are dropped.
//
// The backward half serves a first derivative that starts from the outputs that it was compiled
// for. Any other backward pass runs the program again on the tape, with the same random numbers.
// With `need_grad`, a program with branches or loops runs on the tape from the start, since what
// gets a gradient depends on the path that it takes.
std::vector<phi::Operand> RunProgram(const std::shared_ptr<CompiledProgram>& program,
                                     const std::vector<phi::Operand>& inputs,
                                     const Placement& placement, bool need_grad);

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_RUN_PROGRAM_H_
