// What a Graph knows of a traced tensor, beside its Value.

#ifndef PROA_FRONTEND_JIT_CELL_H_
#define PROA_FRONTEND_JIT_CELL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proa/frontend/eager/tracer.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::jit {

// The memory that a tensor would have in eager mode. Tensors that would share it share a count of
// the writes to it. The result of a branch may be in the memory of either path, so it has several.
class Memory {
 public:
  // Whether it has seen every write, so that its Value has the elements that eager mode would.
  bool is_fresh() const;
  bool is_written() const;
  // Leaves every other tensor in this memory stale.
  void Write();
  // From now on it may also be in `other`, and has seen the writes so far.
  void Join(const Memory& other);

 private:
  struct Count {
    std::shared_ptr<int64_t> writes = std::make_shared<int64_t>(0);
    int64_t seen = 0;
  };

  std::vector<Count> counts_ = std::vector<Count>(1);
};

struct Cell;
using CellPtr = std::shared_ptr<Cell>;

// How a view was taken: the last of a chain of steps from a tensor that is no view.
struct ViewStep {
  CellPtr base;
  std::shared_ptr<const ViewStep> previous;  // Null for the first.
  eager::Retake retake;                      // Or else the next three.
  std::optional<phi::Op> op;
  std::vector<std::vector<ir::Value>> operands;  // The op's, after the first.
  int member = 0;                                // Among its results.
  bool recorded = false;                         // Whether it was outside no_grad.
};

// What all handles on one traced tensor share, in a Graph and in its clones.
struct Cell {
  phi::TensorMeta meta;
  std::string name;
  bool stop_gradient = true;
  std::optional<phi::Device> device;  // Where eager mode would have it; none for a literal.
  Memory memory;
  bool has_recorded_write = false;       // One outside no_grad.
  bool may_leave_memory = false;         // For a dense copy, if it turns out to be strided.
  std::shared_ptr<const ViewStep> view;  // Only in a Graph that is like eager mode.
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_CELL_H_
