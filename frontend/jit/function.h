// A part of a Graph that can be called and saved, and the Graph of a saved model.

#ifndef PROA_FRONTEND_JIT_FUNCTION_H_
#define PROA_FRONTEND_JIT_FUNCTION_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proa/frontend/formats/model.h"
#include "proa/frontend/jit/compiled_program.h"
#include "proa/frontend/jit/graph.h"
#include "proa/frontend/jit/shared_outputs.h"
#include "proa/ir/ops/builtin.h"

namespace proa::jit {

// Any number of threads may call one. Errors are thrown, as Error.
class Function {
 public:
  // What computes `outputs` from `inputs`, as the graph is now. With `write_back`, each call also
  // checks the graph's asserts and makes its writes. It is an error if that takes an input not
  // listed.
  Function(Graph& graph, const Operands& inputs, const Operands& outputs, bool write_back = true);

  // Those that it reads or writes.
  const Operands& captures() const { return captures_; }
  // Whether to trace again: a capture has another shape, dtype, device or stop_gradient now, the
  // current device has changed, or an eager tensor whose elements decided the trace has been
  // written. `stand_ins` replace the captures.
  bool IsStale(const Operands* stand_ins = nullptr) const;

  // If the graph was like eager mode, each result is on the device where eager mode would have it.
  // Otherwise they are all on DeviceOfProgram.
  //
  // `captures`, if given, stand in for its own. See RunProgram for `need_grad`. While this thread
  // traces, or if an argument is a value, its ops are added to that graph instead.
  //
  // A call that throws writes nothing. The error is TracedValueError if a tensor that it would
  // write shares memory with another that it takes.
  Operands operator()(const Operands& arguments, bool need_grad = true,
                      const Operands* captures = nullptr);

  // Adds its ops to `graph`, which must be this thread's, for arguments of any shapes that the ops
  // themselves take.
  Operands AddTo(Graph& graph, const Operands& arguments) const;

  // Saves it for inference, without its writes. `names` and `values` are those of the captures; a
  // name that is empty or repeated is made up.
  void Save(const formats::ModelFiles& files, const std::vector<std::string>& input_names,
            const std::vector<std::string>& output_names, const std::vector<std::string>& names,
            const Operands& values) const;

  // Its inputs are the arguments and then the captures. Its outputs start with the function's.
  const ir::Program& program() const { return compiled_->program(); }

 private:
  struct Write {
    size_t input;
    size_t output;
    bool is_recorded;  // If not, the input keeps its history.
    bool must_be_dense;
  };

  struct CaptureState {
    bool stop_gradient;
    phi::Device device;
  };

  Operands Checked(const Operands& arguments, const Operands& captures) const;
  void CheckWritable(const Operands& inputs) const;
  Operands Call(Graph* graph, Operands inputs, bool need_grad) const;
  Operands Run(const Operands& inputs, bool need_grad) const;

  bool like_eager_;
  std::shared_ptr<CompiledProgram> compiled_;
  std::vector<ir::DataOp> data_;
  Operands captures_;
  std::vector<CaptureState> traced_with_;
  phi::Device current_device_;  // During the trace.
  // Only if it is like eager mode: Graph's device, and where each of the program's outputs belongs.
  phi::Device device_;
  std::vector<phi::Device> output_devices_;
  size_t outputs_;
  std::optional<size_t> asserts_hold_;  // Among the program's outputs.
  std::vector<Write> writes_;
  SharedOutputs shared_;
  std::vector<Graph::Observation> observations_;
};

// A saved model in any format. Its parameters are the graph's captures.
struct Model {
  // Without `with_parameters`, their file is not read, and they are zeros.
  explicit Model(const formats::ModelFiles& files, bool with_parameters = true);

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Operands outputs;
  std::vector<std::string> output_names;
  // Eager leaves. Integers and batch-norm statistics have stop_gradient set.
  std::map<std::string, phi::Operand> parameters;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_FUNCTION_H_
