#include "proa/passes/fuse/linear.h"

#include <algorithm>
#include <array>
#include <utility>

#include "proa/ir/ops/arguments.h"
#include "proa/ir/rewrite/match.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::passes {
namespace {

// A fused op's inputs are the plain one's, then the bias, then the epilogue's operands.
struct Forms {
  const phi::OpDef* plain;
  const phi::OpDef* fused;
};

constexpr auto kForms = std::to_array<Forms>({
    {&phi::Conv2dAttrs::kDef, &phi::FusedConv2dAttrs::kDef},
    {&phi::DepthwiseConv2dAttrs::kDef, &phi::FusedConv2dAttrs::kDef},
    {&phi::Conv2dTransposeAttrs::kDef, &phi::FusedConv2dTransposeAttrs::kDef},
    {&phi::MatmulAttrs::kDef, &phi::FusedMatmulAttrs::kDef},
});

absl::StatusOr<phi::Op> FusedOp(const Linear& linear) {
  return linear.op.With("epilogue", phi::ToAttribute(linear.epilogue.chain));
}

const phi::KernelDef* KernelFor(const Linear& linear, const Target& target, const CandidateInput& x,
                                const CandidateInput& y) {
  std::vector<CandidateInput> inputs = {x, y};
  inputs.insert(inputs.end(), linear.operands.begin() + 2, linear.operands.end());
  inputs.emplace_back(linear.bias);
  inputs.emplace_back(linear.EpilogueOperands());
  const absl::StatusOr<phi::Op> fused = FusedOp(linear);
  return fused.ok() ? target.KernelFor(*fused, inputs) : nullptr;
}

}  // namespace

std::optional<Linear> Linear::Of(ir::Value value) {
  const ir::Operation* operation = value.defining_op();
  if (operation == nullptr) return std::nullopt;
  const phi::OpDef* def = &operation->def();
  const auto* forms = std::ranges::find_if(
      kForms, [&](const Forms& f) { return f.plain == def || f.fused == def; });
  if (forms == kForms.end()) return std::nullopt;
  // A fused product gives float32, whatever its factors are.
  if (def == forms->plain && value.meta().dtype != phi::DType::kFloat32) return std::nullopt;

  std::vector<ir::Value> operands = operation->operands();
  operands.resize(forms->fused->inputs.size());
  std::optional<std::vector<ir::Value>> extra = ir::Members(operands.back());
  absl::StatusOr<phi::Op> op =
      def == forms->fused ? operation->op() : operation->op().As(*forms->fused);
  if (!extra || !op.ok()) return std::nullopt;
  extra->insert(extra->begin(), ir::Value());
  phi::Chain chain;
  if (!FromAttribute(op->Get(*forms->fused->FindAttribute("epilogue")), chain).ok())
    return std::nullopt;

  const ir::Value bias = operands[operands.size() - 2];
  operands.resize(operands.size() - 2);
  return Linear{*std::move(op),
                operation->location(),
                std::move(operands),
                bias,
                {std::move(chain), *std::move(extra)}};
}

bool Linear::IsAcceptedBy(const Target& target) const {
  return KernelFor(*this, target, operands[0], weights()) != nullptr;
}

bool Linear::IsTunedFor(const Target& target, const CandidateInput& x,
                        const CandidateInput& y) const {
  const phi::KernelDef* kernel = KernelFor(*this, target, x, y);
  return kernel != nullptr && kernel->key.backend != phi::Backend::kReference;
}

absl::StatusOr<ir::Value> Linear::Build(ir::Builder& builder) const {
  std::vector<ir::Argument> arguments(operands.begin(), operands.end());
  arguments.emplace_back(bias);
  arguments.emplace_back(ir::ListArg(EpilogueOperands()));
  PROA_ASSIGN_OR_RETURN(phi::Op fused, FusedOp(*this));
  builder.set_location(location);
  PROA_ASSIGN_OR_RETURN(const ir::Operation* built,
                        BuildFromArgs(builder, std::move(fused), arguments));
  return built->result();
}

}  // namespace proa::passes
