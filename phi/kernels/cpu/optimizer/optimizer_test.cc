#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/optimizer/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

// The parameter is the number of elements.
class UpdateTest : public ::testing::TestWithParam<int64_t> {
 protected:
  Tensor Any(double low = -1, double high = 1) { return Random({GetParam()}, ++seed_, low, high); }

  void Check(const Op& op, const std::vector<TestOperand>& inputs) const {
    check(op, inputs);
    check(op, inputs, {.optional_outputs = false});
    CheckInPlace(op, inputs, Backend::kCpu);
    CheckInPlace(op, inputs, Backend::kReference);
  }

  const KernelChecker check{RegisterOptimizerKernels};
  const Tensor rate = F32({0.1F});

 private:
  // Runs an update with each output on the buffer of the input that it replaces.
  void CheckInPlace(const Op& op, const std::vector<TestOperand>& operands, Backend backend) const {
    const OpDef& def = op.def();
    const TensorLists wanted = Ok(Evaluate(check.kernels(), op, ToLists(operands)));
    std::vector<Tensor> copies(operands.size());
    std::vector<StaticOperand> input_types;
    std::vector<TensorView> inputs;
    Arity input_arity;
    for (size_t i = 0; i < operands.size(); ++i) {
      input_arity.Append(operands[i].tensors.size());
      if (operands[i].tensors.empty()) continue;
      copies[i] = Ok(Tensor::CopyOf(operands[i].tensors[0].view()));
      input_types.push_back({copies[i].meta()});
      inputs.push_back(copies[i].view());
    }
    std::vector<StaticOperand> output_types;
    std::vector<TensorView> outputs;
    std::vector<Tensor> updated;
    Arity output_arity;
    for (const OperandDef& output : def.outputs) {
      const int input = output.overwrites;
      output_arity.Append(1);
      updated.push_back(operands[input].tensors.empty() ? F32({}) : copies[input]);
      output_types.push_back({updated.back().meta()});
      outputs.push_back(updated.back().view());
    }
    Team team(3);
    const PrepareArgs prepare{
        op, {input_arity, input_types.data()}, {output_arity, output_types.data()}, team};
    const auto kernel = Ok(Ok(check.kernels().Select(prepare, {backend}))->prepare(prepare));
    const BindArgs args{{input_arity, inputs.data()}, {output_arity, outputs.data()}, team};
    Ok(Ok(kernel->Bind(args))->Run({args}));
    for (size_t i = 0; i < updated.size(); ++i) {
      EXPECT_THAT(updated[i], TensorNear(wanted[i][0])) << op.name() << " output " << i;
    }
  }

  uint32_t seed_ = 0;
};

TEST_P(UpdateTest, SgdAndMomentum) {
  Check(SgdAttrs{}, {Any(), rate, Any(), {}});
  Check(MomentumAttrs{}, {Any(), Any(), Any(), rate, {}});
  Check(MomentumAttrs{0.8, true, "l2_decay", 0.3, 0.5}, {Any(), Any(), Any(), rate, {}});
}

TEST_P(UpdateTest, Rmsprop) {
  Check(RmspropAttrs{}, {Any(), Any(0, 1), Any(), Any(), rate, {}, {}});
  for (const bool centered : {false, true}) {
    Check(RmspropAttrs{.epsilon = 0.1, .decay = 0.7, .momentum = 0.5, .centered = centered},
          {Any(), Any(1, 2), Any(), Any(), rate, Any(), {}});
  }
}

TEST_P(UpdateTest, Adam) {
  using A = AdamAttrs;
  std::vector<TestOperand> inputs = {Any(),        Any(), rate,        Any(),
                                     Any(0.01, 1), {},    F32({0.7F}), F32({0.9F})};
  inputs.resize(A::Def().inputs.size());
  Check(AdamAttrs{.epsilon = 0.1}, inputs);
  Check(AdamwAttrs{.lr_ratio = 0.5, .coeff = 0.3}, inputs);
  Check(AdamwAttrs{.with_decay = false, .use_global_beta_pow = true}, inputs);
  inputs[A::kMoment2Max] = Any(0.01, 1);
  inputs[A::kBeta2Tensor] = F64({0.5});
  for (const bool skips : {false, true}) {
    inputs[A::kSkipUpdate] = Bool({skips});
    Check(AdamwAttrs{.amsgrad = true}, inputs);
  }
}

TEST_P(UpdateTest, Lamb) {
  const std::vector<TestOperand> inputs = {Any(),       Any(),       rate, Any(), Any(0.01, 1),
                                           F32({0.7F}), F32({0.9F}), {},   {}};
  Check(LambAttrs{.weight_decay = 0.2, .epsilon = 0}, inputs);
  Check(LambAttrs{.weight_decay = 0}, inputs);
}

TEST_P(UpdateTest, SquaredL2Norm) { check(SquaredL2NormAttrs{}, {Any()}); }

INSTANTIATE_TEST_SUITE_P(Sizes, UpdateTest, ::testing::Values(1, 19, 40001));

}  // namespace
}  // namespace proa::phi::cpu
