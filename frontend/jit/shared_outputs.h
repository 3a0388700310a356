// A program gives each output memory of its own. In eager mode an output may be a view of an
// argument, of a capture or of another output, so that a write to one reaches the other. This makes
// such outputs views again after a run.

#ifndef PROA_FRONTEND_JIT_SHARED_OUTPUTS_H_
#define PROA_FRONTEND_JIT_SHARED_OUTPUTS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/frontend/jit/cell.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::jit {

class SharedOutputs {
 public:
  SharedOutputs() = default;
  // `sources` are the program's inputs. `results` are the Values of `outputs`, and gain those that
  // Restore needs besides.
  SharedOutputs(const std::vector<CellPtr>& sources, const std::vector<CellPtr>& outputs,
                absl::FunctionRef<ir::Value(const CellPtr&)> value_of,
                std::vector<ir::Value>& results);

  // Each such result keeps its elements and its history.
  void Restore(const std::vector<phi::Operand>& inputs, std::vector<phi::Operand>& results) const;

 private:
  // Views that were taken from one view share its step, since that may turn out to be a copy.
  struct Step {
    enum class From : uint8_t { kInput, kResult, kStep };

    From from;
    size_t index;
    eager::Retake retake;
    std::optional<phi::Op> op;
    std::vector<std::vector<size_t>> operands;  // Among the results.
    int member;
    bool recorded;
  };

  static phi::Operand Take(const Step& step, const phi::Operand& x,
                           const std::vector<phi::Operand>& results);

  std::vector<Step> steps_;                       // Each comes after the one that it starts from.
  std::vector<std::pair<size_t, size_t>> views_;  // An output, and its last step.
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_SHARED_OUTPUTS_H_
