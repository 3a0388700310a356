#include "proa/phi/testing/taped_emitter.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/ops/support/evaluator.h"

namespace proa::phi {
namespace {

bool Has(uint32_t bits, size_t index) { return ((bits >> index) & 1U) != 0; }

}  // namespace

const KernelRegistry& AllReferenceKernels() {
  static const absl::NoDestructor kKernels([] {
    KernelRegistry registry;
    reference::RegisterKernels(registry);
    return registry;
  }());
  return *kKernels;
}

const RuleRegistry& AllRules() {
  static const absl::NoDestructor kRules([] {
    RuleRegistry registry;
    RegisterRules(registry);
    return registry;
  }());
  return *kRules;
}

struct TapedEmitter::Value final : Operand::State {
  static Value& Of(const Operand& operand) { return static_cast<Value&>(*operand.state()); }

  Emitter& emitter() const override { return *owner; }
  TensorMeta meta() const override { return shown.meta; }
  DType dtype() const override { return tensor.dtype(); }

  TapedEmitter* owner = nullptr;
  Tensor tensor;
  TensorInfo shown;
  bool differentiable = false;
};

// One walk back along the tape.
class TapedEmitter::Context final : public GradientContext {
 public:
  explicit Context(TapedEmitter& emitter) : emitter_(emitter) {}

  void Visit(const Record& record) {
    record_ = &record;
    rule_ = AllRules().GradientOf(record.op.def());
    bool reached = false;
    for (int i = 0; i < std::ssize(record.outputs); ++i) reached |= has_grad(i);
    if (!reached) return;
    OrThrow(WithContext(Catch([&] { rule_->run(record.op, *this); }),
                        absl::StrCat("the gradient of ", record.op.name())));
  }

  void Accumulate(const Operand& operand, const Operand& gradient) {
    const Tensor& wanted = ValueOf(operand);
    const Tensor& got = ValueOf(gradient);
    if (got.dtype() != wanted.dtype() || got.shape() != wanted.shape()) {
      throw Error(Invalid("a gradient is ", got.dtype(), ToString(got.shape()), ", but must be ",
                          wanted.dtype(), ToString(wanted.shape())));
    }
    Operand& total = gradients_[&Value::Of(operand)];
    total = total ? total + gradient : gradient;
  }

  Operand GradientOrZeros(const Operand& operand) const {
    const auto found = gradients_.find(&Value::Of(operand));
    if (found != gradients_.end()) return found->second;
    const Value& value = Value::Of(operand);
    return emitter_.Wrap(math::Filled(0, value.dtype(), value.tensor.shape()), {value.meta()},
                         false);
  }

  Emitter& emitter() const override { return emitter_; }

  OperandList inputs(int input) const override {
    CheckListed(rule_->reads_inputs, input, record_->op.def().inputs);
    return record_->inputs[input];
  }

  OperandList outputs(int output) const override {
    CheckListed(rule_->reads_outputs, output, record_->op.def().outputs);
    return record_->outputs[output];
  }

  int count(int input) const override { return static_cast<int>(record_->inputs[input].size()); }
  TensorMeta meta(int input, int member) const override { return At(input, member).meta(); }

  math::Ints shape(int input, int member) const override {
    const Operand& operand = At(input, member);
    const TensorMeta known = operand.meta();
    if (!known.ranked) return math::Shape64(operand);
    math::Ints dims;
    for (int i = 0; i < known.rank(); ++i) {
      if (known.dims[i].is_number()) {
        dims.parts.emplace_back(known.dims[i].number());
      } else {
        dims.parts.emplace_back(math::Slice(math::Shape64(operand), {i}, {i + 1}, {.axes = {0}}));
      }
    }
    return dims;
  }

  bool needs(int input, int member) const override {
    return member < count(input) && Value::Of(At(input, member)).differentiable;
  }

  OperandList grads(int output) const override {
    OperandList list;
    for (const Operand& operand : record_->outputs[output])
      list.push_back(GradientOrZeros(operand));
    return list;
  }

  bool has_grad(int output) const override {
    return std::ranges::any_of(record_->outputs[output], [&](const Operand& operand) {
      return gradients_.contains(&Value::Of(operand));
    });
  }

  void Set(int input, Operand gradient, int member) override {
    if (gradient && needs(input, member)) Accumulate(At(input, member), gradient);
  }

 private:
  static void CheckListed(uint32_t reads, int index, absl::Span<const OperandDef> operands) {
    if (Has(reads, index)) return;
    throw Error(Invalid("it reads '", operands[index].name, "', which its YAML does not list"));
  }

  const Operand& At(int input, int member) const {
    if (member < count(input)) return record_->inputs[input][member];
    throw Error(Invalid("it asks about input ", input, ", which is absent"));
  }

  TapedEmitter& emitter_;
  const Record* record_ = nullptr;
  const GradientRule* rule_ = nullptr;
  absl::flat_hash_map<const Value*, Operand> gradients_;
};

Operand TapedEmitter::Input(Tensor value, bool differentiable, int unknown_dims) {
  TensorInfo shown = value.view().info();
  std::fill_n(shown.meta.dims.begin(), std::min(unknown_dims, value.rank()), Dim::Unknown());
  if (unknown_dims > 0) shown.contents.reset();
  return Wrap(std::move(value), std::move(shown), differentiable);
}

const Tensor& TapedEmitter::ValueOf(const Operand& operand) {
  if (!operand) throw Error(Invalid("a tensor is absent"));
  return Value::Of(operand).tensor;
}

Operand TapedEmitter::Wrap(Tensor value, TensorInfo shown, bool differentiable) {
  for (Dim& dim : shown.meta.dims) {
    if (dim.is_unknown()) dim = symbols_.NewSymbol();
  }
  auto state = std::make_shared<Value>();
  state->owner = this;
  state->differentiable = differentiable && (IsFloat(value.dtype()) || IsComplex(value.dtype()));
  state->tensor = std::move(value);
  state->shown = std::move(shown);
  return Operand(std::move(state));
}

OperandLists TapedEmitter::Run(const Op& op, absl::Span<const OperandList> inputs,
                               bool differentiable) {
  TensorLists tensors;
  Arity arity;
  std::vector<TensorInfo> shown;
  for (const OperandList& list : inputs) {
    arity.Append(list.size());
    tensors.emplace_back();
    for (const Operand& operand : list) {
      tensors.back().push_back(ValueOf(operand));
      shown.push_back(Value::Of(operand).shown);
    }
  }
  const absl::StatusOr<TensorLists> values =
      EvaluateOrDecompose(AllReferenceKernels(), op, tensors);
  OrThrow(WithContext(values.status(), op.name()));
  const absl::StatusOr<OutputInfos> infos = InferOutputs(op, {arity, shown.data()});
  OrThrow(WithContext(infos.status(), op.name()));
  OperandLists outputs(values->size());
  for (int i = 0; i < std::ssize(outputs); ++i) {
    for (size_t j = 0; j < (*values)[i].size(); ++j) {
      outputs[i].push_back(Wrap((*values)[i][j], infos->view().list(i)[j], differentiable));
    }
  }
  return outputs;
}

OperandLists TapedEmitter::Emit(const Op& op, absl::Span<const OperandList> inputs,
                                OutputSet wanted) {
  OperandLists all(inputs.begin(), inputs.end());
  all.resize(op.def().inputs.size());
  bool differentiable = std::ranges::any_of(all, [](const OperandList& list) {
    return std::ranges::any_of(list, [](const Operand& x) { return Value::Of(x).differentiable; });
  });
  const GradientRule* rule = AllRules().GradientOf(op.def());
  if (differentiable && rule == nullptr) {
    if (const Decomposition decompose = AllRules().DecompositionOf(op.def())) {
      return decompose(op, all);
    }
  }
  differentiable &= rule == nullptr || rule->run != nullptr;
  OperandLists outputs = Run(op, all, differentiable);
  if (differentiable && !outputs[0].empty() && Value::Of(outputs[0][0]).differentiable &&
      rule == nullptr) {
    throw Error(Unsupported(op.name(), " has no gradient rule"));
  }
  if (differentiable && rule != nullptr) tape_.push_back({op, std::move(all), outputs});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (op.def().outputs[i].optional && !Has(wanted, i)) outputs[i].clear();
  }
  return outputs;
}

OperandList TapedEmitter::Gradients(const OperandList& outputs, const OperandList& seeds,
                                    const OperandList& inputs) {
  // Rules add to the tape.
  const std::vector<Record> records = tape_;
  Context context(*this);
  for (size_t i = 0; i < outputs.size(); ++i) context.Accumulate(outputs[i], seeds[i]);
  for (size_t i = records.size(); i > 0; --i) context.Visit(records[i - 1]);
  OperandList gradients;
  for (const Operand& input : inputs) gradients.push_back(context.GradientOrZeros(input));
  return gradients;
}

}  // namespace proa::phi
