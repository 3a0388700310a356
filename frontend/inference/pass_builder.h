#ifndef PROA_FRONTEND_INFERENCE_PASS_BUILDER_H_
#define PROA_FRONTEND_INFERENCE_PASS_BUILDER_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/passes/manager/pass.h"
#include "proa/passes/pipeline.h"

namespace proa::inference {

// Which of proa's passes a Config runs, by the names that `proa opt --list` prints. Any choice, in
// any order, gives the same results up to rounding. A name that is not one of proa's, such as one
// of Paddle's, stands for no pass.
class PassBuilder {
 public:
  // In the order that they run, with repeats. A host's own are not listed.
  std::vector<std::string> AllPasses() const;
  // Wherever it stands, and at whatever opt level. It may be a host's own.
  void DeletePass(std::string_view name) { deleted_.emplace(name); }

  // After any of these, the opt level no longer changes the list.
  void SetPasses(std::vector<std::string> names);
  void ClearPasses() { SetPasses({}); }
  // An index past the end appends.
  void InsertPass(size_t index, std::string name);
  void AppendPass(std::string name) { InsertPass(AllPasses().size(), std::move(name)); }

  // As Config::SwitchIrDebug.
  void TurnOnDebug() { debug_ = true; }

  // Those in the list that stand for no pass.
  std::vector<std::string> UnknownPasses() const;
  // The passes to run in place of `standard`, which are the opt level's and the host's.
  std::vector<passes::Pass> Choose(std::vector<passes::Pass> standard,
                                   const passes::Target& target) const;

 private:
  friend class Config;

  int opt_level_ = passes::kMaxOptLevel;
  bool debug_ = false;
  std::optional<std::vector<std::string>> listed_;
  std::set<std::string, std::less<>> deleted_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_PASS_BUILDER_H_
