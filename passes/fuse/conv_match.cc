#include "proa/passes/fuse/conv_match.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "proa/ir/rewrite/match.h"

namespace proa::passes {
namespace {

int64_t Greatest(const std::vector<int64_t>& sizes) {
  return sizes.empty() ? 0 : std::ranges::max(sizes);
}

bool IsStrided(const phi::FusedConv2dAttrs& attrs) { return Greatest(attrs.strides) > 1; }

// The limit is that of the CPU's kernels, without which a block would run as its slow
// decomposition.
bool IsNear(const phi::FusedConv2dAttrs& attrs) {
  constexpr int64_t kMaxReach = 32;
  return std::max({Greatest(attrs.strides), Greatest(attrs.paddings), Greatest(attrs.dilations)}) <=
         kMaxReach;
}

}  // namespace

std::optional<Stage> Stage::Of(ir::Value value) {
  std::optional<Linear> linear = Linear::Of(value);
  if (!linear || !linear->op.is<phi::FusedConv2dAttrs>() || !linear->operands[0].meta().has_rank(4))
    return std::nullopt;
  const phi::Tensor* filter = ir::ConstantOf(linear->weights());
  if (filter == nullptr || filter->numel() == 0 ||
      (linear->bias && ir::ConstantOf(linear->bias) == nullptr) ||
      linear->op.as<phi::FusedConv2dAttrs>().data_format != "NHWC") {
    return std::nullopt;
  }
  return Stage{*std::move(linear), filter};
}

std::optional<Stage> Stage::Inside(const ir::Operation* user, ir::Value value,
                                   bool (Stage::*is_kind)() const) {
  std::optional<Stage> stage =
      value.has_one_use() && ir::OnlyFeeds(value, user) ? Of(value) : std::nullopt;
  return stage && ((*stage).*is_kind)() && stage->CanBeInner() ? stage : std::nullopt;
}

std::vector<ir::Value> Stage::EpilogueOperands() const {
  return {linear.epilogue.inputs.begin() + 1, linear.epilogue.inputs.end()};
}

bool Stage::IsPointwise() const {
  return filter->dim(2) * filter->dim(3) == 1 && attrs().groups == 1 && !IsStrided(attrs()) &&
         Greatest(attrs().paddings) == 0;
}

bool Stage::IsDepthwise() const {
  return filter->dim(1) == 1 && filter->dim(0) == attrs().groups && IsNear(attrs());
}

bool Stage::IsUngrouped() const {
  return attrs().groups == 1 && Greatest(attrs().dilations) <= 1 && IsNear(attrs());
}

bool Stage::CanBeInner() const {
  using Opcode = phi::Chain::Opcode;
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

std::optional<Stage> Stage::Expansion(const ir::Operation* operation) const {
  std::optional<Stage> expand = Inside(operation, input(), &Stage::IsPointwise);
  const int64_t growth = IsStrided(attrs()) ? 1 : 2;
  return expand && expand->filter->dim(0) > growth * expand->filter->dim(1) ? expand : std::nullopt;
}

}  // namespace proa::passes
