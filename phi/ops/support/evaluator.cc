#include "proa/phi/ops/support/evaluator.h"

#include <memory>
#include <utility>
#include <vector>

#include "proa/phi/core/limits.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::phi {
namespace {

class Evaluator final : public Emitter {
 public:
  Evaluator(const KernelRegistry& kernels, const EvaluateOptions& options)
      : kernels_(kernels), options_{.backends = options.backends, .threads = options.threads} {}

  Operand Constant(Tensor value) override {
    return Operand(std::make_shared<Held>(*this, std::move(value)));
  }

  OperandLists Emit(const Op& op, absl::Span<const OperandList> inputs, OutputSet wanted) override {
    OrThrow(Limits::Check());
    return ToOperands(OrThrow(EvaluateOrDecompose(kernels_, op, ToTensors(inputs), options_)));
  }

  OperandLists ToOperands(const TensorLists& tensors) {
    OperandLists operands(tensors.size());
    for (size_t i = 0; i < tensors.size(); ++i) {
      for (const Tensor& tensor : tensors[i]) operands[i].push_back(Constant(tensor));
    }
    return operands;
  }

  static TensorLists ToTensors(absl::Span<const OperandList> operands) {
    TensorLists tensors(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      for (const Operand& x : operands[i])
        tensors[i].push_back(static_cast<const Held&>(*x.state()).tensor);
    }
    return tensors;
  }

 private:
  struct Held final : Operand::State {
    Held(Emitter& owner, Tensor tensor) : owner(owner), tensor(std::move(tensor)) {}
    Emitter& emitter() const override { return owner; }
    TensorMeta meta() const override { return tensor.meta(); }
    DType dtype() const override { return tensor.dtype(); }

    Emitter& owner;
    Tensor tensor;
  };

  const KernelRegistry& kernels_;
  const EvaluateOptions options_;
};

absl::StatusOr<DTypeLists> ResultDTypes(const Op& op, const TensorLists& inputs) {
  Arity arity;
  std::vector<TensorInfo> infos;
  for (const std::vector<Tensor>& list : inputs) {
    arity.Append(list.size());
    for (const Tensor& tensor : list) infos.push_back(tensor.view().info());
  }
  while (arity.size() < std::ssize(op.def().inputs)) arity.Append(0);
  PROA_ASSIGN_OR_RETURN(const OutputInfos inferred, InferOutputs(op, {arity, infos.data()}));
  DTypeLists dtypes(inferred.arity.size());
  for (int i = 0; i < inferred.arity.size(); ++i) {
    for (const TensorInfo& info : inferred.view().list(i)) dtypes[i].push_back(info.meta.dtype);
  }
  return dtypes;
}

}  // namespace

absl::StatusOr<TensorLists> EvaluateOrDecompose(const KernelRegistry& kernels, const Op& op,
                                                const TensorLists& inputs,
                                                const EvaluateOptions& options) {
  const OpDef& def = op.def();
  absl::StatusOr<TensorLists> whole = Evaluate(kernels, op, inputs, options);
  if (!absl::IsUnimplemented(whole.status())) return whole;

  Evaluator evaluator(kernels, options);
  OperandLists operands = evaluator.ToOperands(inputs);
  operands.resize(def.inputs.size());
  const bool widens = HasHalves(operands) && CanWiden(kernels, def);
  if (!widens && def.decomposition == nullptr) return whole;

  TensorLists outputs;
  PROA_RETURN_IF_ERROR(Catch([&] {
    outputs =
        Evaluator::ToTensors(widens ? EmitWidened(evaluator, op, operands,
                                                  OrThrow(ResultDTypes(op, inputs)), kAllOutputs)
                                    : def.decomposition(op, operands));
  }));
  outputs.resize(def.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!def.outputs[i].optional) continue;
    if (outputs[i].empty() && def.outputs[i].kind != OperandKind::kTensorList)
      outputs[i].push_back(Tensor::Of<uint8_t>({}, {0}));  // As the shape rule has it.
    if (!options.optional_outputs) outputs[i].assign(outputs[i].size(), Tensor());
  }
  return outputs;
}

}  // namespace proa::phi
