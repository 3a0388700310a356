// The kernel of a composite op runs its decomposition, one op at a time.

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/register.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::phi::reference {
namespace {

// What all composite kernels of one back end share.
struct Parts {
  KernelRegistry kernels;
  RuleRegistry rules;
  std::vector<Backend> backends;
};

class Evaluator final : public Emitter {
 public:
  Evaluator(const Parts& parts, int threads) : parts_(parts), threads_(threads) {}

  static const Tensor& TensorOf(const Operand& x) {
    return static_cast<const Held&>(*x.state()).tensor;
  }

  Operand Constant(Tensor value) override {
    return Operand(std::make_shared<Held>(*this, std::move(value)));
  }

  OperandLists Emit(const Op& op, absl::Span<const OperandList> inputs, OutputSet wanted) override {
    if (op.def().has(Trait::kComposite)) return parts_.rules.DecompositionOf(op.def())(op, inputs);
    OrThrow(Limits::Check());
    TensorLists tensors(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (const Operand& input : inputs[i]) tensors[i].push_back(TensorOf(input));
    }
    const EvaluateOptions options{.backends = parts_.backends, .threads = threads_};
    OperandLists outputs;
    for (const auto& list : OrThrow(Evaluate(parts_.kernels, op, tensors, options))) {
      outputs.emplace_back();
      for (const Tensor& output : list) outputs.back().push_back(Constant(output));
    }
    return outputs;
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

  const Parts& parts_;
  int threads_;
};

class Composite final : public UnshapedKernel {
 public:
  Composite(std::shared_ptr<const Parts> parts, Op op)
      : parts_(std::move(parts)), op_(std::move(op)) {}

  absl::Status Run(const KernelArgs& args) const override {
    return Catch([&] {
      Evaluator evaluator(*parts_, args.team.size());
      OperandLists inputs(args.inputs.size());
      for (int i = 0; i < args.inputs.size(); ++i) {
        for (const TensorView& input : args.inputs.list(i)) {
          inputs[i].push_back(evaluator.Constant(OrThrow(Tensor::CopyOf(input))));
        }
      }
      const OperandLists results = evaluator.Emit(op_, inputs, kAllOutputs);
      for (int i = 0; i < std::ssize(results); ++i) {
        for (size_t j = 0; j < results[i].size(); ++j) {
          const TensorView& output = args.outputs.list(i)[j];
          if (output.data == nullptr || output.bytes() == 0) continue;
          const Tensor& result = Evaluator::TensorOf(results[i][j]);
          ABSL_CHECK(result.bytes() == output.bytes());
          std::memcpy(output.data, result.raw(), output.bytes());
        }
      }
    });
  }

 private:
  std::shared_ptr<const Parts> parts_;
  Op op_;
};

}  // namespace

void RegisterCompositeKernels(KernelRegistry& registry, Backend backend) {
  const auto parts =
      std::make_shared<Parts>(registry, RuleRegistry(), std::vector{backend, Backend::kReference});
  RegisterDecompositions(parts->rules);
  OpRegistry ops;
  RegisterOps(ops);
  for (const OpDef* def : ops.ops()) {
    if (!def->has(Trait::kComposite)) continue;
    const auto is_tuned = [&](const KernelDef& kernel) { return kernel.key.backend == backend; };
    if (std::ranges::any_of(registry.KernelsOf(*def), is_tuned)) continue;
    registry.Add(
        *def,
        {.key = {.backend = backend},
         .name = "composite",
         .prepare = [parts](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
           return std::make_unique<Composite>(parts, args.op);
         }});
  }
}

}  // namespace proa::phi::reference
