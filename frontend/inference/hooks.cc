#include "proa/frontend/inference/hooks.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace proa::inference {
namespace {

using Side = phi::Observer::Side;

std::string NameOf(phi::ValueId id, const phi::Plan& plan) {
  const phi::Routine& main = plan.main;
  if (const auto at = std::ranges::find(main.arguments, id); at != main.arguments.end()) {
    return plan.input_names[at - main.arguments.begin()];
  }
  if (const auto at = std::ranges::find(main.results, id); at != main.results.end()) {
    return plan.output_names[at - main.results.begin()];
  }
  return absl::StrCat("%", id);
}

}  // namespace

void Hooks::Add(Side side, TensorHook hook) {
  auto entry = std::make_shared<const Entry>(Entry{side, std::move(hook)});
  const std::scoped_lock lock(mutex_);
  entries_.push_back(std::move(entry));
}

phi::Observer::Callback Hooks::AsCallback() const {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty()) return nullptr;
  return [entries = entries_](Side side, const phi::Plan& plan, const phi::Step& step,
                              phi::ValueId id, const phi::TensorView& tensor) {
    for (const auto& entry : entries) {
      if (entry->side != side) continue;
      entry->hook(absl::StrCat(step.op.def().dialect, ".", step.op.name()), NameOf(id, plan),
                  tensor);
    }
  };
}

}  // namespace proa::inference
