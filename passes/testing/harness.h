// Tests of passes and plans, on small pieces of text IR. A failure to parse or run throws.

#ifndef PROA_PASSES_TESTING_HARNESS_H_
#define PROA_PASSES_TESTING_HARNESS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

const phi::KernelRegistry& ReferenceKernels();

// The CPU with its tuned kernels, for a pass to ask.
Target CpuTarget();

// Each parameter gets seeded values: in [0.5, 1.5) if its name begins with "positive", else [-1,
// 1).
std::unique_ptr<ir::Program> ParseWithWeights(std::string_view text);

std::shared_ptr<const phi::Plan> Compile(std::string_view text, int opt_level);

// Seeded inputs, with `unknown` for each dim that the plan leaves open.
std::vector<phi::Tensor> RandomInputs(const phi::Plan& plan, int64_t unknown);

// Runs the passes on the program, with its weights and literals made constants, and checks that it
// verifies and gives the same numbers as before. Returns the ops that compute something, in order,
// each with its chain or epilogue: "fused_conv2d{relu $0} softmax". A block shows its source,
// stages and sink: "fused_conv_block<2,1 gate>{relu $0}{}<means>".
std::string After(const std::vector<Pass>& passes, std::string_view text);

// That the pass says it changed nothing, and did not.
void ExpectUnchanged(const Pass& pass, std::string_view text);

}  // namespace proa::passes

#endif  // PROA_PASSES_TESTING_HARNESS_H_
