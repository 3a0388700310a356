// A segment made ready for one set of input shapes.

#ifndef PROA_PHI_RUNTIME_BINDING_H_
#define PROA_PHI_RUNTIME_BINDING_H_

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/runtime/buffers.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

// Immutable, and shared by the runs that have these shapes.
struct Binding {
  struct Call {
    const Step* step;
    absl::Span<const int> operands;  // Locals.
    std::shared_ptr<const BoundKernel> kernel;
    size_t scratch_offset = 0;
    // How many calls, from this one on, a GPU can record and replay together.
    int recordable = 0;
  };

  std::vector<Shape> shapes;      // By local.
  std::vector<TensorView> views;  // By local, without data.
  std::vector<Tensor> tensors;    // By buffer: those of kind kBound.
  std::vector<size_t> offsets;    // By buffer: those of kind kArena.
  std::vector<Call> calls;
  std::array<size_t, 2> arena_bytes{};  // By DeviceKind.
  size_t retained_bytes = 0;
};

// Runs the shape rules on numbers, does the shape arithmetic, binds the kernels and lays out the
// arena. `tensors` holds the segment's inputs by ValueId. `earlier` is another binding of the
// segment, or null; a step whose inputs are as they were there keeps its shapes and its kernel.
absl::StatusOr<std::shared_ptr<const Binding>> Bind(const Plan& plan, const Segment& segment,
                                                    const SegmentBuffers& buffers,
                                                    absl::Span<const Tensor> tensors,
                                                    const Binding* earlier, Team& team);

// Runs a step at once on `inputs`, with no binding kept, and returns its outputs.
absl::StatusOr<std::vector<Tensor>> RunStep(const Plan& plan, const Step& step,
                                            absl::Span<const TensorView> inputs, Team& team);

// `status`, with the step's name and place.
absl::Status Blame(const Plan& plan, const Step& step, const absl::Status& status);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_BINDING_H_
