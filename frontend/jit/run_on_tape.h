// Runs a Program one op at a time, as eager code would, so that the tape records the path it takes.

#ifndef PROA_FRONTEND_JIT_RUN_ON_TAPE_H_
#define PROA_FRONTEND_JIT_RUN_ON_TAPE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/ir/core/program.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::jit {

// `program` has data ops and no parameters. Only the `wanted` outputs are computed, and the others
// are absent; but every op with an effect runs, so random numbers are drawn as in a whole run.
// `input` is asked once for each input that this takes.
//
// Each output is a new tensor with memory of its own, and whatever the program computes from it is
// computed from that very tensor. Errors are thrown, as Error.
std::vector<phi::Operand> RunOnTape(const ir::Program& program,
                                    absl::FunctionRef<phi::Operand(int)> input,
                                    const std::vector<bool>& wanted);

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_RUN_ON_TAPE_H_
