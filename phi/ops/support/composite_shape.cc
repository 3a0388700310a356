#include "proa/phi/ops/support/composite_shape.h"

#include <memory>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

class TypeEmitter final : public Emitter {
 public:
  Operand Wrap(TensorInfo info) { return Operand(std::make_shared<Type>(*this, std::move(info))); }

  Operand Constant(Tensor value) override { return Wrap(value.view().info()); }

  OperandLists Emit(const Op& op, absl::Span<const OperandList> inputs, OutputSet wanted) override {
    Arity arity;
    std::vector<TensorInfo> infos;
    for (const OperandList& list : inputs) {
      arity.Append(list.size());
      for (const Operand& x : list) infos.push_back(static_cast<const Type&>(*x.state()).info);
    }
    const absl::StatusOr<OutputInfos> inferred = InferOutputs(op, {arity, infos.data()});
    OrThrow(WithContext(inferred.status(), op.name()));
    OperandLists outputs(inferred->arity.size());
    for (int i = 0; i < inferred->arity.size(); ++i) {
      for (const TensorInfo& info : inferred->view().list(i)) outputs[i].push_back(Wrap(info));
    }
    return outputs;
  }

 private:
  struct Type final : Operand::State {
    Type(Emitter& owner, TensorInfo info) : owner(owner), info(std::move(info)) {}

    Emitter& emitter() const override { return owner; }
    TensorMeta meta() const override { return info.meta; }
    DType dtype() const override { return info.meta.dtype; }

    Emitter& owner;
    TensorInfo info;
  };
};

void AddOutput(int output, const std::vector<TensorMeta>& metas, ShapeContext& context) {
  if (context.def().outputs[output].kind == OperandKind::kTensorList) {
    context.AddOutputList(metas);
  } else {
    context.AddOutput(metas.empty() ? TensorMeta(DType::kUint8, {0}) : metas[0]);
  }
}

}  // namespace

absl::Status InferByDecomposing(
    absl::FunctionRef<OperandLists(absl::Span<const OperandList>)> decompose,
    ShapeContext& context) {
  TypeEmitter emitter;
  OperandLists inputs(context.def().inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    for (const TensorInfo& info : context.list(i)) inputs[i].push_back(emitter.Wrap(info));
  }
  return Catch([&] {
    const OperandLists outputs = decompose(inputs);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      std::vector<TensorMeta> metas;
      for (const Operand& output : outputs[i]) metas.push_back(output.meta());
      AddOutput(i, metas, context);
    }
  });
}

absl::Status LikeLeadingInputs(ShapeContext& context) {
  for (int i = 0; i < std::ssize(context.def().outputs); ++i) {
    std::vector<TensorMeta> metas;
    for (const TensorInfo& info : context.list(i)) metas.push_back(info.meta);
    AddOutput(i, metas, context);
  }
  return absl::OkStatus();
}

}  // namespace proa::phi
