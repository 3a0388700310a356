#include "proa/phi/kernels/cpu/onednn/kernels.h"

#include <array>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/onednn/primitive.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi::cpu {
namespace {

class OneDnnTest : public RandomTest {
 protected:
  const KernelChecker onednn_{RegisterOneDnnKernels};
};

TEST_F(OneDnnTest, NeverRunsItsReferenceCode) {
  const auto expect_fast = [&](const Op& op, const Tensor& x, const Tensor& y) {
    Arity inputs;
    inputs.Append(1);
    const Arity outputs = inputs;
    while (inputs.size() < std::ssize(op.def().inputs)) inputs.Append(inputs.size() < 2 ? 1 : 0);
    const Tensor out = Ok(Evaluate(onednn_.kernels(), op, {{x}, {y}}))[0][0];
    const std::array<StaticOperand, 3> known = {{{x.meta()}, {y.meta()}, {out.meta()}}};
    const std::array views = {x.view(), y.view(), out.view()};
    Team team(2);
    const PrepareArgs args{op, {inputs, known.data()}, {outputs, &known[2]}, team};
    const auto kernel = Ok(Ok(onednn_.kernels().Select(args, {Backend::kCpu}))->prepare(args));
    const auto bound = Ok(kernel->Bind({{inputs, views.data()}, {outputs, &views[2]}, team}));
    EXPECT_THAT(std::string(bound->implementation()), ::testing::Not(::testing::HasSubstr("ref")));
  };
  const Tensor rows = Values({2, 600000});
  expect_fast(MatmulAttrs{.transpose_y = true}, rows, rows);
  const Tensor image = Values({1, 16, 16, 16});
  expect_fast(Conv2dAttrs{.paddings = {12, 12}, .dilations = {12, 12}, .groups = 16}, image,
              Values({16, 1, 3, 3}));
  expect_fast(Conv2dTransposeAttrs{.strides = {2, 2}, .dilations = {2, 2}}, image,
              Values({16, 8, 3, 3}));
}

TEST_F(OneDnnTest, OutOfMemoryIsResourceExhausted) {
  Team team(1);
  const auto failing = [&](dnnl_status_t status) {
    return onednn::Guarded(team, [&]() -> absl::Status { throw dnnl::error(status, "failed"); });
  };
  EXPECT_TRUE(absl::IsResourceExhausted(failing(dnnl_out_of_memory)));
  EXPECT_TRUE(absl::IsUnimplemented(failing(dnnl_unimplemented)));
}

}  // namespace
}  // namespace proa::phi::cpu
