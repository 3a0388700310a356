// Arithmetic in float16 and bfloat16, the halves. An op that has no kernel for them is widened: its
// half inputs are cast to float32, it runs in float32, and each result is rounded once. So is every
// decomposition and gradient rule, as a whole, so that nothing inside one overflows or is rounded.

#ifndef PROA_PHI_OPS_SUPPORT_WIDENING_H_
#define PROA_PHI_OPS_SUPPORT_WIDENING_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::phi {

// For each output of an op, the dtype of each of its tensors.
using DTypeLists = std::vector<std::vector<DType>>;

constexpr bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }
// The type in which elements of `dtype` are computed.
constexpr DType Widened(DType dtype) { return IsHalf(dtype) ? DType::kFloat32 : dtype; }

bool HasHalves(absl::Span<const OperandList> inputs);

// Whether the op says itself what it widens and narrows, as a cast and the ops with a Chain do.
bool ConvertsItself(const OpDef& def);

// Whether the op has something to run in float32: a kernel, or the decomposition that defines it.
bool CanWiden(const KernelRegistry& kernels, const OpDef& def);

// Calls `compute` with the op and its inputs in float32, and casts what it returns to `results`,
// the dtypes that the op's shape rule gives for `inputs`.
OperandLists ComputeWidened(
    const Op& op, absl::Span<const OperandList> inputs, const DTypeLists& results,
    absl::FunctionRef<OperandLists(const Op&, absl::Span<const OperandList>)> compute);

// The same, where the computation is the op itself.
OperandLists EmitWidened(Emitter& emitter, const Op& op, absl::Span<const OperandList> inputs,
                         const DTypeLists& results, OutputSet wanted);

// Runs a gradient rule. If the op has half inputs, the rule sees float32 for every half, and each
// gradient is rounded once. What was saved for it stays in half precision until then.
void RunGradientRule(const GradientRule& rule, const Op& op, GradientContext& context);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_WIDENING_H_
