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

}  // namespace

std::optional<Linear> Linear::Of(ir::Value value) {
  const ir::Operation* operation = value.defining_op();
  if (operation == nullptr) return std::nullopt;
  const phi::OpDef* def = &operation->def();
  const auto* forms = std::ranges::find_if(
      kForms, [&](const Forms& f) { return f.plain == def || f.fused == def; });
  if (forms == kForms.end()) return std::nullopt;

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
  std::vector<CandidateInput> inputs(operands.begin(), operands.end());
  inputs.emplace_back(bias);
  inputs.emplace_back(EpilogueOperands());
  const absl::StatusOr<phi::Op> fused = FusedOp(*this);
  return fused.ok() && target.Accepts(*fused, inputs);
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
