#include "proa/passes/lower/segments.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace proa::passes {
namespace {

using ::proa::phi::Segment;
using ::proa::phi::Step;
using ::proa::phi::Trait;
using ::proa::phi::ValueId;

// The steps that read only a shape, and those that a shape rule waits for.
void MarkShapeArithmetic(Segment& segment) {
  absl::flat_hash_set<ValueId> needed;
  for (Step& step : std::views::reverse(segment.steps)) {
    const bool shape_only = step.op.def().has(Trait::kShapeOnly);
    step.at_binding = shape_only || std::ranges::any_of(step.outputs, [&](ValueId id) {
                        return needed.contains(id);
                      });
    for (const ValueId id :
         step.at_binding && !shape_only ? step.inputs : step.ShapeDecidingInputs())
      needed.insert(id);
  }
}

}  // namespace

std::vector<Segment> CutIntoSegments(std::vector<Step> steps,
                                     const std::vector<phi::PlanValue>& values) {
  std::vector<Segment> segments;
  // For each value that the last segment makes: whether shapes and constants alone settle it.
  absl::flat_hash_map<ValueId, bool> from_shapes;
  const auto is_settled = [&](ValueId id) {
    const auto found = from_shapes.find(id);
    return values[id].is_constant || (found != from_shapes.end() && found->second);
  };
  const auto is_pending = [&](ValueId id) { return from_shapes.contains(id) && !is_settled(id); };

  bool open = false;
  for (Step& step : steps) {
    const phi::OpDef& def = step.op.def();
    const bool alone = def.has(Trait::kDataDependent);
    if (!open || alone || std::ranges::any_of(step.ShapeDecidingInputs(), is_pending)) {
      segments.emplace_back();
      from_shapes.clear();
    }
    open = !alone;
    const bool settled = def.has(Trait::kShapeOnly) ||
                         (!def.has(Trait::kEffect) && std::ranges::all_of(step.inputs, is_settled));
    for (const ValueId id : step.outputs) from_shapes[id] = settled;
    segments.back().steps.push_back(std::move(step));
  }
  for (Segment& segment : segments) MarkShapeArithmetic(segment);
  return segments;
}

}  // namespace proa::passes
