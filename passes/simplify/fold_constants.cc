#include "proa/passes/simplify/fold_constants.h"

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/quantization_ops.h"
#include "proa/phi/ops/support/evaluator.h"

namespace proa::passes {
namespace {

using ::proa::phi::Trait;

// How much larger than its operands a folded result may be. Beyond that, making it again in each
// run is cheaper than keeping it.
constexpr size_t kMaxGrowthBytes = 256 << 10;

std::optional<phi::TensorLists> ConstantOperands(const ir::Operation& operation) {
  phi::TensorLists lists;
  for (const ir::Value operand : operation.operands()) {
    const bool is_tensor = operand && !operand.type().is_vector();
    const std::optional<std::vector<ir::Value>> members =
        is_tensor ? std::vector{operand} : ir::Members(operand);
    if (!members) return std::nullopt;
    std::vector<phi::Tensor>& list = lists.emplace_back();
    for (const ir::Value member : *members) {
      const phi::Tensor* constant = ir::ConstantOf(member);
      if (constant == nullptr) return std::nullopt;
      list.push_back(*constant);
    }
  }
  return lists;
}

// Of one of the operation's results; infinity if there is no telling.
double CountElements(const ir::Operation& operation, const phi::TensorMeta& result,
                     const phi::TensorLists& inputs) {
  if (result.numel().is_number()) return static_cast<double>(result.numel().number());
  // Shape rules do not follow the floats that a range is saved with.
  if (!operation.is<phi::ArangeAttrs>()) return std::numeric_limits<double>::infinity();
  const auto number = [&](int input) { return inputs[input][0].view().ScalarAt(0).as<double>(); };
  return std::abs((number(phi::ArangeAttrs::kEnd) - number(phi::ArangeAttrs::kStart)) /
                  number(phi::ArangeAttrs::kStep));
}

bool Dequantizes(const ir::Operation* operation) {
  return operation->is<phi::DequantizeLinearAttrs>() ||
         operation->is<phi::DequantizeAbsMaxAttrs>() ||
         operation->is<phi::FakeChannelWiseDequantizeMaxAbsAttrs>();
}

bool IsWorthKeeping(const ir::Operation& operation, const phi::TensorLists& inputs) {
  // Weights are folded in float32 with what follows them, until UseIntegers narrows them again.
  if (Dequantizes(&operation) ||
      (operation.is<phi::CastAttrs>() && operation.result().all_users(Dequantizes))) {
    return true;
  }
  size_t allowed = kMaxGrowthBytes;
  for (const std::vector<phi::Tensor>& list : inputs) {
    for (const phi::Tensor& tensor : list) allowed += tensor.bytes();
  }
  for (const ir::Value result : operation.results()) {
    for (const phi::TensorInfo& tensor : result.type().tensors()) {
      const double bytes = CountElements(operation, tensor.meta, inputs) *
                           static_cast<double>(SizeOf(tensor.meta.dtype));
      if (!(bytes <= static_cast<double>(allowed))) return false;
      allowed -= static_cast<size_t>(bytes);
    }
  }
  return true;
}

absl::StatusOr<phi::TensorLists> Compute(const phi::KernelRegistry& kernels,
                                         const ir::Operation& operation,
                                         const phi::TensorLists& inputs) {
  if (operation.def().has(Trait::kView) && operation.result_count() == 1) {
    const phi::TensorMeta& meta = operation.result().meta();
    if (const auto shape = meta.shape())
      return phi::TensorLists{{inputs[0][0].Reshaped(*shape, meta.layout)}};
  }
  return EvaluateOrDecompose(kernels, operation.op(), inputs,
                             {.backends = {phi::Backend::kReference, phi::Backend::kCpu}});
}

absl::StatusOr<bool> Fold(const phi::KernelRegistry& kernels, ir::Operation* operation,
                          ir::Rewriter& rewriter) {
  if (operation->def().has(Trait::kStructural) || operation->def().has(Trait::kEffect))
    return false;
  const std::optional<phi::TensorLists> inputs = ConstantOperands(*operation);
  if (!inputs || !IsWorthKeeping(*operation, *inputs)) return false;
  PROA_RETURN_IF_ERROR(phi::Limits::Check());
  const absl::StatusOr<phi::TensorLists> outputs = Compute(kernels, *operation, *inputs);
  if (!outputs.ok()) return false;

  std::vector<ir::Value> results;
  for (const ir::Value result : operation->results()) {
    std::vector<ir::Value> members;
    for (const phi::Tensor& tensor : (*outputs)[result.index()]) {
      PROA_ASSIGN_OR_RETURN(members.emplace_back(), rewriter.Apply(ir::ConstantAttrs{tensor}, {}));
    }
    PROA_ASSIGN_OR_RETURN(results.emplace_back(), result.type().is_vector()
                                                      ? rewriter.Apply(ir::CombineAttrs{}, members)
                                                      : members[0]);
  }
  return rewriter.Replace(operation, results);
}

}  // namespace

Pass FoldConstants(const phi::KernelRegistry& kernels) {
  const ir::Pattern fold(nullptr, [&kernels](ir::Operation* operation, ir::Rewriter& rewriter) {
    return Fold(kernels, operation, rewriter);
  });
  return {"fold-constants", "Computes what depends on constants alone.",
          [fold](ir::Program& program) { return ApplyPatterns(program, {fold}); }};
}

}  // namespace proa::passes
