// A program in which every kernel has been chosen and prepared, and every value's dtype, layout and
// device is known. Lowering makes one; after that it is immutable, and shared among threads.

#ifndef PROA_PHI_RUNTIME_PLAN_H_
#define PROA_PHI_RUNTIME_PLAN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/operands.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

class Accelerator;

// An index into Plan::values.
using ValueId = int32_t;

struct PlanValue {
  TensorMeta meta;
  DeviceKind device = DeviceKind::kCpu;
  bool is_constant = false;
  Tensor constant;   // Undefined once every kernel that reads it has absorbed it.
  bool used = true;  // False for an optional output that nothing reads.
};

// One op with its kernel.
struct Step {
  // For messages: "concat (op 212, head.concat_0)".
  std::string Describe() const;
  // The inputs whose elements the shape rule reads.
  std::vector<ValueId> ShapeDecidingInputs() const;

  Op op;
  std::string location;
  Arity input_arity;
  Arity output_arity;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  // Shape arithmetic: it runs when its segment is bound, and its outputs are kept with the binding.
  bool at_binding = false;
  // It was left on the CPU because the GPU has no kernel for it.
  bool is_fallback = false;

  Backend backend = Backend::kReference;
  std::string_view kernel_name;
  std::unique_ptr<Kernel> kernel;
};

// Steps whose shapes all follow from what is known when the first begins; or one step whose
// output's size depends on data.
struct Segment {
  std::vector<Step> steps;
};

struct Instruction;

struct Routine {
  std::vector<ValueId> arguments;
  std::vector<Instruction> instructions;
  std::vector<ValueId> results;
};

struct Branch {
  std::string location;
  ValueId condition = 0;
  Routine then_routine;
  Routine else_routine;
  std::vector<ValueId> results;
};

// `initial` and the body's results are a condition and then the loop's values.
struct Loop {
  std::string location;
  std::vector<ValueId> initial;
  Routine body;
  std::vector<ValueId> results;
};

struct Instruction {
  std::variant<Segment, Branch, Loop> action;
};

struct Plan {
  std::shared_ptr<const Accelerator> accelerator;  // Null if all runs on the CPU.
  std::vector<PlanValue> values;
  Routine main;
  std::vector<std::string> input_names;   // Of main's arguments.
  std::vector<std::string> output_names;  // Of main's results.
};

// Visits each step in order, within branches and loops too.
void ForEachStep(const Routine& routine, absl::FunctionRef<void(const Step&)> visit);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_PLAN_H_
