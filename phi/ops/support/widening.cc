#include "proa/phi/ops/support/widening.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi {
namespace {

Operand As(const Operand& x, DType dtype) {
  if (!x || x.dtype() == dtype) return x;
  return x.emitter().Emit(CastAttrs{.dtype = dtype}, {{x}}, 0)[0][0];
}

OperandList InFloat32(OperandList list) {
  for (Operand& x : list) {
    if (x) x = As(x, Widened(x.dtype()));
  }
  return list;
}

// With float32 in each attribute that asks for a half result, as sum's dtype may.
Op InFloat32(Op op, const DTypeLists& results) {
  for (const AttributeDef& attribute : op.def().attributes) {
    if (attribute.type != "dtype") continue;
    const DType dtype = std::get<DType>(op.Get(attribute));
    const auto has_it = [&](const auto& list) { return std::ranges::count(list, dtype) > 0; };
    if (IsHalf(dtype) && std::ranges::any_of(results, has_it))
      op = OrThrow(op.With(attribute.name, DType::kFloat32));
  }
  return op;
}

class WidenedContext final : public GradientContext {
 public:
  explicit WidenedContext(GradientContext& narrow) : narrow_(narrow) {}

  Emitter& emitter() const override { return narrow_.emitter(); }
  OperandList inputs(int input) const override { return InFloat32(narrow_.inputs(input)); }
  OperandList outputs(int output) const override { return InFloat32(narrow_.outputs(output)); }

  int count(int input) const override { return narrow_.count(input); }
  TensorMeta meta(int input, int member) const override {
    TensorMeta meta = narrow_.meta(input, member);
    meta.dtype = Widened(meta.dtype);
    return meta;
  }
  math::Ints shape(int input, int member) const override { return narrow_.shape(input, member); }

  bool needs(int input, int member) const override { return narrow_.needs(input, member); }
  OperandList grads(int output) const override { return InFloat32(narrow_.grads(output)); }
  bool has_grad(int output) const override { return narrow_.has_grad(output); }

  void Set(int input, Operand gradient, int member) override {
    if (needs(input, member))
      narrow_.Set(input, As(gradient, narrow_.meta(input, member).dtype), member);
  }

 private:
  GradientContext& narrow_;
};

bool HasHalfInputs(const OpDef& def, const GradientContext& context) {
  for (int input = 0; input < std::ssize(def.inputs); ++input) {
    for (int member = 0; member < context.count(input); ++member) {
      if (IsHalf(context.meta(input, member).dtype)) return true;
    }
  }
  return false;
}

}  // namespace

bool ConvertsItself(const OpDef& def) {
  // The next float32 after a half would round back to that half.
  return &def == &CastAttrs::Def() || &def == &NextafterAttrs::Def() ||
         std::ranges::count(def.attributes, "Chain", &AttributeDef::type) > 0;
}

bool HasHalves(absl::Span<const OperandList> inputs) {
  return std::ranges::any_of(inputs, [](const OperandList& list) {
    return std::ranges::any_of(list, [](const Operand& x) { return x && IsHalf(x.dtype()); });
  });
}

bool CanWiden(const KernelRegistry& kernels, const OpDef& def) {
  if (ConvertsItself(def)) return false;
  return def.has(Trait::kComposite) ||
         std::ranges::any_of(kernels.KernelsOf(def), [](const KernelDef& kernel) {
           return kernel.key.dtype == DType::kFloat32 || kernel.key.dtype == DType::kUndefined;
         });
}

OperandLists ComputeWidened(
    const Op& op, absl::Span<const OperandList> inputs, const DTypeLists& results,
    absl::FunctionRef<OperandLists(const Op&, absl::Span<const OperandList>)> compute) {
  OperandLists wide;
  for (const OperandList& list : inputs) wide.push_back(InFloat32(list));
  OperandLists outputs = compute(InFloat32(op, results), wide);
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; j < outputs[i].size(); ++j) outputs[i][j] = As(outputs[i][j], results[i][j]);
  }
  return outputs;
}

OperandLists EmitWidened(Emitter& emitter, const Op& op, absl::Span<const OperandList> inputs,
                         const DTypeLists& results, OutputSet wanted) {
  return ComputeWidened(op, inputs, results,
                        [&](const Op& wide, absl::Span<const OperandList> operands) {
                          return emitter.Emit(wide, operands, wanted);
                        });
}

void RunGradientRule(const GradientRule& rule, const Op& op, GradientContext& context) {
  // The gradients of views and casts do no arithmetic.
  if (op.def().has(Trait::kView) || op.is<CastAttrs>() || !HasHalfInputs(op.def(), context))
    return rule.run(op, context);
  WidenedContext widened(context);
  rule.run(op, widened);
}

}  // namespace proa::phi
