#include "proa/phi/core/evaluate.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<std::vector<Tensor>> BindAndRun(const Kernel& kernel, const OpDef& def,
                                               Operands<TensorView> inputs,
                                               Operands<StaticOperand> outputs, Team& team) {
  const size_t count = outputs.flat().size();
  std::vector<Tensor> tensors(count);
  std::vector<Shape> shapes(count);
  std::vector<TensorView> views(count);
  const auto allocate = [&](int at, absl::Span<const int64_t> shape) -> absl::StatusOr<TensorView> {
    const StaticOperand& output = outputs.flat()[at];
    shapes[at].assign(shape.begin(), shape.end());
    if (output.used) {
      PROA_ASSIGN_OR_RETURN(const Tensor tensor, Tensor::Allocate(output.meta.dtype, shape));
      tensors[at] = tensor.Reshaped(shape, output.meta.layout);
    }
    return views[at] = {tensors[at].raw(), shapes[at], output.meta.dtype, output.meta.layout};
  };

  bool has_work = def.has(Trait::kDataDependent) || def.has(Trait::kEffect);
  for (size_t i = 0; i < count && !def.has(Trait::kDataDependent); ++i) {
    const std::optional<Shape> shape = outputs.flat()[i].meta.shape();
    if (!shape) return Invalid("the size of its output overflows");
    PROA_RETURN_IF_ERROR(allocate(static_cast<int>(i), *shape).status());
    has_work |= tensors[i].bytes() > 0;
  }
  if (!has_work) return tensors;

  // Each call for a list is for its next member.
  std::vector<int> resized(outputs.size());
  const auto resize = [&](int output, absl::Span<const int64_t> shape) {
    const int member = resized[output]++ % outputs.arity().count(output);
    return allocate(outputs.arity().start(output) + member, shape);
  };
  const KernelArgs::Resizer resizer = resize;
  const BindArgs args{inputs, {outputs.arity(), views.data()}, team};
  PROA_ASSIGN_OR_RETURN(const auto bound, kernel.Bind(args));
  PROA_ASSIGN_OR_RETURN(const auto scratch,
                        Storage::Allocate(HostAllocator::Default(), bound->scratch_bytes()));
  PROA_RETURN_IF_ERROR(bound->Run({args, scratch->data(), &resizer}));
  return tensors;
}

absl::StatusOr<TensorLists> Evaluate(const KernelRegistry& kernels, const Op& op,
                                     const TensorLists& inputs, const EvaluateOptions& options) {
  const OpDef& def = op.def();
  Arity arity;
  std::vector<TensorView> views;
  std::vector<TensorInfo> infos;
  std::vector<StaticOperand> static_inputs;
  for (size_t i = 0; i < std::max(inputs.size(), def.inputs.size()); ++i) {
    const absl::Span<const Tensor> list =
        i < inputs.size() ? inputs[i] : absl::Span<const Tensor>();
    const bool constant = i < options.constant.size() && options.constant[i];
    arity.Append(list.size());
    for (const Tensor& tensor : list) {
      views.push_back(tensor.view());
      infos.push_back(tensor.view().info());
      static_inputs.push_back({tensor.meta(), constant ? tensor : Tensor()});
    }
  }
  PROA_ASSIGN_OR_RETURN(const OutputInfos inferred, InferOutputs(op, {arity, infos.data()}));
  std::vector<StaticOperand> static_outputs;
  for (int i = 0; i < inferred.arity.size(); ++i) {
    for (const TensorInfo& info : inferred.view().list(i)) {
      static_outputs.push_back(
          {info.meta, {}, options.optional_outputs || !def.outputs[i].optional});
    }
  }

  Team team(options.threads);
  const PrepareArgs args{
      op, {arity, static_inputs.data()}, {inferred.arity, static_outputs.data()}, team};
  PROA_ASSIGN_OR_RETURN(const KernelDef* selected, kernels.Select(args, options.backends));
  PROA_ASSIGN_OR_RETURN(const auto kernel, selected->prepare(args));
  for (int i = 0; i < arity.size(); ++i) {
    for (int j = 0; j < arity.count(i) && kernel->Absorbed(i); ++j)
      views[arity.start(i) + j].data = nullptr;
  }
  PROA_ASSIGN_OR_RETURN(const std::vector<Tensor> flat,
                        BindAndRun(*kernel, def, {arity, views.data()}, args.outputs, team));
  TensorLists outputs;
  for (int i = 0; i < inferred.arity.size(); ++i) {
    const auto list = Operands<Tensor>(inferred.arity, flat.data()).list(i);
    outputs.emplace_back(list.begin(), list.end());
  }
  return outputs;
}

}  // namespace proa::phi
