#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/blocks_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

using Opcode = phi::Chain::Opcode;

// A channels-last convolution with constant weights.
struct Stage {
  static std::optional<Stage> Of(ir::Value value) {
    std::optional<Linear> linear = Linear::Of(value);
    if (!linear || !linear->op.is<phi::FusedConv2dAttrs>() ||
        !linear->operands[0].meta().has_rank(4))
      return std::nullopt;
    const phi::Tensor* filter = ir::ConstantOf(linear->weights());
    if (filter == nullptr || filter->numel() == 0 ||
        (linear->bias && ir::ConstantOf(linear->bias) == nullptr) ||
        linear->op.as<phi::FusedConv2dAttrs>().data_format != "NHWC") {
      return std::nullopt;
    }
    return Stage{*std::move(linear), filter};
  }

  const phi::FusedConv2dAttrs& attrs() const { return linear.op.as<phi::FusedConv2dAttrs>(); }
  ir::Value input() const { return linear.operands[0]; }
  int64_t Greatest(const std::vector<int64_t> phi::FusedConv2dAttrs::* sizes) const {
    return (attrs().*sizes).empty() ? 0 : std::ranges::max(attrs().*sizes);
  }
  bool IsStrided() const { return Greatest(&phi::FusedConv2dAttrs::strides) > 1; }

  bool IsPointwise() const {
    return filter->dim(2) * filter->dim(3) == 1 && attrs().groups == 1 && !IsStrided() &&
           Greatest(&phi::FusedConv2dAttrs::paddings) == 0;
  }
  bool IsDepthwise() const {
    using A = phi::FusedConv2dAttrs;
    return filter->dim(1) == 1 && filter->dim(0) == attrs().groups &&
           std::max({Greatest(&A::strides), Greatest(&A::paddings), Greatest(&A::dilations)}) <= 32;
  }

  // Whether its epilogue is one that a kernel applies in registers, and so to a band.
  bool CanBeInner() const {
    const std::vector<phi::Chain::Step>& steps = linear.epilogue.chain.steps;
    int taken = 0;
    const auto take = [&](Opcode opcode) {
      const bool found =
          taken < std::ssize(steps) && steps[taken].opcode == opcode && steps[taken].a == taken;
      taken += found ? 1 : 0;
      return found;
    };
    if (!take(Opcode::kRelu)) take(Opcode::kClip);
    take(Opcode::kHardswish);
    take(Opcode::kAffine);
    return linear.epilogue.inputs.size() == 1 && taken == std::ssize(steps);
  }

  Linear linear;
  const phi::Tensor* filter;
};

// The stage before `stage`, if it can be done inside it.
std::optional<Stage> Before(const Stage& stage, const ir::Operation* operation,
                            bool (Stage::*is_kind)() const) {
  std::optional<Stage> before =
      stage.input().has_one_use() && ir::OnlyFeeds(stage.input(), operation)
          ? Stage::Of(stage.input())
          : std::nullopt;
  return before && ((*before).*is_kind)() && before->CanBeInner() ? before : std::nullopt;
}

// A pointwise convolution can join the depthwise one on either side. It joins the one after it when
// its result is the larger tensor to be rid of.
std::optional<Stage> ExpansionFor(const Stage& depthwise, const ir::Operation* operation) {
  std::optional<Stage> expand = Before(depthwise, operation, &Stage::IsPointwise);
  const bool is_wide = expand && expand->filter->dim(0) > expand->filter->dim(1);
  return is_wide && (depthwise.IsStrided() || expand->filter->dim(0) > 2 * expand->filter->dim(1))
             ? expand
             : std::nullopt;
}

absl::StatusOr<bool> Fuse(ir::Operation* root, const std::optional<Stage>& expand,
                          const Stage& depthwise, const std::optional<Stage>& project,
                          ir::Rewriter& rewriter) {
  const auto text = [](const Stage& stage) { return stage.linear.epilogue.chain.ToString(); };
  const Stage& last = project ? *project : depthwise;
  std::vector<ir::Argument> arguments = {(expand ? *expand : depthwise).input()};
  for (const std::optional<Stage>& stage : {expand, std::optional(depthwise), project}) {
    arguments.emplace_back(stage ? stage->linear.weights() : ir::Value());
    arguments.emplace_back(stage ? stage->linear.bias : ir::Value());
  }
  const std::vector<ir::Value>& operands = last.linear.epilogue.inputs;
  arguments.emplace_back(ir::ListArg(std::vector(operands.begin() + 1, operands.end())));
  const phi::FusedConv2dAttrs& window = depthwise.attrs();
  const phi::FusedSeparableConv2dAttrs attrs{window.strides,
                                             window.paddings,
                                             window.padding_algorithm,
                                             window.dilations,
                                             expand ? text(*expand) : "",
                                             project ? text(depthwise) : "",
                                             text(last)};
  PROA_ASSIGN_OR_RETURN(const ir::Operation* fused, BuildFromArgs(rewriter, attrs, arguments));
  return rewriter.Replace(root, {fused->result()});
}

template <bool kNeedsExpansion>
absl::StatusOr<bool> EndingInPointwise(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Stage> project =
      root->result_count() == 1 ? Stage::Of(root->result()) : std::nullopt;
  if (!project || !project->IsPointwise()) return false;
  const std::optional<Stage> depthwise = Before(*project, root, &Stage::IsDepthwise);
  if (!depthwise) return false;
  const std::optional<Stage> expand = ExpansionFor(*depthwise, project->input().defining_op());
  if (kNeedsExpansion && !expand) return false;
  return Fuse(root, expand, *depthwise, project, rewriter);
}

absl::StatusOr<bool> EndingInDepthwise(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Stage> depthwise =
      root->result_count() == 1 ? Stage::Of(root->result()) : std::nullopt;
  if (!depthwise || !depthwise->IsDepthwise()) return false;
  const std::optional<Stage> expand = ExpansionFor(*depthwise, root);
  if (!expand) return false;
  return Fuse(root, expand, *depthwise, std::nullopt, rewriter);
}

}  // namespace

Pass FuseSeparable() {
  return {"fuse-separable", "Joins a depthwise convolution with the pointwise ones around it.",
          [](ir::Program& program) -> absl::StatusOr<bool> {
            bool changed = false;
            // The longer patterns go first, through the whole program.
            for (const auto pattern :
                 {EndingInPointwise<true>, EndingInDepthwise, EndingInPointwise<false>}) {
              PROA_ASSIGN_OR_RETURN(const bool applied, ApplyPatterns(program, {pattern}));
              changed |= applied;
            }
            return changed;
          }};
}

}  // namespace proa::passes
