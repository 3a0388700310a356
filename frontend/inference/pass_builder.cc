#include "proa/frontend/inference/pass_builder.h"

#include <algorithm>

#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::inference {
namespace {

using ::proa::passes::Pass;

std::vector<std::string> NamesAt(int opt_level) {
  const phi::KernelRegistry no_kernels;
  std::vector<std::string> names;
  for (Pass& pass : passes::InferencePipeline(opt_level, no_kernels)) {
    names.push_back(std::move(pass.name));
  }
  return names;
}

}  // namespace

std::vector<std::string> PassBuilder::AllPasses() const {
  std::vector<std::string> names = listed_ ? *listed_ : NamesAt(opt_level_);
  std::erase_if(names, [&](const std::string& name) { return deleted_.contains(name); });
  return names;
}

void PassBuilder::SetPasses(std::vector<std::string> names) {
  for (const std::string& name : names) deleted_.erase(name);
  listed_ = std::move(names);
}

void PassBuilder::InsertPass(size_t index, std::string name) {
  std::vector<std::string> names = AllPasses();
  names.insert(names.begin() + static_cast<ptrdiff_t>(std::min(index, names.size())),
               std::move(name));
  SetPasses(std::move(names));
}

std::vector<std::string> PassBuilder::UnknownPasses() const {
  if (!listed_) return {};
  const std::vector<std::string> known = NamesAt(passes::kMaxOptLevel);
  std::vector<std::string> names = AllPasses();
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(known, name) > 0; });
  return names;
}

std::vector<Pass> PassBuilder::Choose(std::vector<Pass> standard,
                                      const passes::Target& target) const {
  std::vector<Pass> chosen = std::move(standard);
  if (listed_) {
    // The host's own stay, and run first.
    const std::vector<Pass> known = passes::InferencePipeline(passes::kMaxOptLevel, target);
    const auto find = [&](const auto& name) { return std::ranges::find(known, name, &Pass::name); };
    std::erase_if(chosen, [&](const Pass& pass) { return find(pass.name) != known.end(); });
    for (const std::string& name : *listed_) {
      if (const auto found = find(name); found != known.end()) chosen.push_back(*found);
    }
  }
  const size_t dropped =
      std::erase_if(chosen, [&](const Pass& pass) { return deleted_.contains(pass.name); });
  // The others keep a program's meaning only after this one, so it is not the user's to remove.
  Pass first = passes::PinLayouts();
  if ((listed_ || dropped > 0) && !chosen.empty() && chosen[0].name != first.name) {
    chosen.insert(chosen.begin(), std::move(first));
  }
  return chosen;
}

}  // namespace proa::inference
