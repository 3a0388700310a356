#include <optional>
#include <vector>

#include "proa/ir/ops/arguments.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> Fuse(ir::Operation* root, const std::optional<Stage>& expand,
                          const Stage& depthwise, const std::optional<Stage>& project,
                          ir::Rewriter& rewriter) {
  const Stage& last = project ? *project : depthwise;
  std::vector<ir::Argument> arguments = {(expand ? *expand : depthwise).input()};
  for (const std::optional<Stage>& stage : {expand, std::optional(depthwise), project}) {
    arguments.emplace_back(stage ? stage->linear.weights() : ir::Value());
    arguments.emplace_back(stage ? stage->linear.bias : ir::Value());
  }
  arguments.emplace_back(ir::ListArg(last.EpilogueOperands()));
  const phi::FusedConv2dAttrs& window = depthwise.attrs();
  const phi::FusedSeparableConv2dAttrs attrs{window.strides,
                                             window.paddings,
                                             window.padding_algorithm,
                                             window.dilations,
                                             expand ? expand->epilogue() : "",
                                             project ? depthwise.epilogue() : "",
                                             last.epilogue()};
  PROA_ASSIGN_OR_RETURN(const ir::Operation* fused, BuildFromArgs(rewriter, attrs, arguments));
  return rewriter.Replace(root, {fused->result()});
}

template <bool kNeedsExpansion>
absl::StatusOr<bool> EndingInPointwise(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Stage> project =
      root->result_count() == 1 ? Stage::Of(root->result()) : std::nullopt;
  if (!project || !project->IsPointwise()) return false;
  const std::optional<Stage> depthwise = Stage::Inside(root, project->input(), &Stage::IsDepthwise);
  if (!depthwise) return false;
  const std::optional<Stage> expand = depthwise->Expansion(project->input().defining_op());
  if (kNeedsExpansion && !expand) return false;
  return Fuse(root, expand, *depthwise, project, rewriter);
}

absl::StatusOr<bool> EndingInDepthwise(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Stage> depthwise =
      root->result_count() == 1 ? Stage::Of(root->result()) : std::nullopt;
  if (!depthwise || !depthwise->IsDepthwise()) return false;
  const std::optional<Stage> expand = depthwise->Expansion(root);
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
