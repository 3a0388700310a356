// A part of a Graph that can be called and saved, and the Graph of a saved model.

#ifndef PROA_FRONTEND_JIT_FUNCTION_H_
#define PROA_FRONTEND_JIT_FUNCTION_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "proa/frontend/formats/model.h"
#include "proa/frontend/jit/graph.h"
#include "proa/frontend/jit/run_program.h"
#include "proa/ir/ops/builtin.h"

namespace proa::jit {

// Any number of threads may call one. Errors are thrown, as Error.
class Function {
 public:
  // What computes `outputs` from `inputs`, as the graph is now. With `write_back`, each call also
  // makes the graph's writes to its captures. It is an error if that takes an input not listed.
  Function(Graph& graph, const Operands& inputs, const Operands& outputs, bool write_back = true);

  // Those that it reads or writes.
  const Operands& captures() const { return captures_; }
  // Whether to trace again: a capture has another shape or dtype now, or an eager tensor whose
  // elements decided the trace has been written.
  bool IsStale() const;

  // `captures`, if given, stand in for its own. See ProgramRunner for `need_grad`. While this
  // thread traces, or if an argument is a value, its ops are added to that graph instead.
  Operands operator()(const Operands& arguments, bool need_grad = true,
                      const Operands* captures = nullptr);

  // Saves it for inference, without its writes. `names` and `values` are those of the captures; a
  // name that is empty or repeated is made up.
  void Save(const formats::ModelFiles& files, const std::vector<std::string>& input_names,
            const std::vector<std::string>& output_names, const std::vector<std::string>& names,
            const Operands& values) const;

  // Its inputs are the arguments and then the captures, and its outputs end with the writes.
  const ir::Program& program() const { return program_; }

 private:
  Operands Checked(const Operands& arguments, const Operands& captures) const;

  ir::Program program_;
  ProgramRunner runner_;
  std::vector<ir::DataOp> data_;
  Operands captures_;
  size_t outputs_;
  std::vector<size_t> written_;  // For each output after those, the input that takes it.
  std::vector<Graph::Observation> observations_;
};

// A saved model in any format. Its parameters are the graph's captures.
struct Model {
  explicit Model(const formats::ModelFiles& files);

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Operands outputs;
  std::vector<std::string> output_names;
  // Eager leaves. Integers and batch-norm statistics have stop_gradient set.
  std::map<std::string, phi::Operand> parameters;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_FUNCTION_H_
