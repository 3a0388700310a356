#include "proa/passes/target/target.h"

#include <memory>

#include "gmock/gmock.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::Backend;
using ::proa::phi::DType;
using ::proa::phi::MatmulAttrs;
using ::proa::phi::TensorMeta;

struct Idle : phi::UnshapedKernel {
  absl::Status Run(const phi::KernelArgs&) const override { return absl::OkStatus(); }
};

class TargetTest : public ::testing::Test {
 protected:
  void Add(phi::KernelDef kernel) {
    kernel.prepare = [](const phi::PrepareArgs&) { return std::make_unique<Idle>(); };
    kernels_.Add(MatmulAttrs::Def(), kernel);
  }

  const TensorMeta square_{DType::kFloat32, {2, 2}};
  phi::KernelRegistry kernels_;
};

TEST_F(TargetTest, AsksTheShapeRuleTheKeyAndTheKernel) {
  Add({.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
       .accepts = [](const phi::PrepareArgs& args) {
         return args.inputs[MatmulAttrs::kY].constant.defined();
       }});
  const Target target = Target::Cpu(kernels_);
  const phi::Tensor weights = phi::Random({2, 2}, 0);
  EXPECT_TRUE(target.Accepts(MatmulAttrs{}, {square_, weights}));
  EXPECT_FALSE(target.Accepts(MatmulAttrs{}, {square_, square_}));
  EXPECT_FALSE(target.Accepts(MatmulAttrs{}, {square_, phi::Random({3, 2}, 0)}));
  EXPECT_FALSE(target.Accepts(MatmulAttrs{}, {TensorMeta(DType::kFloat64, {2, 2}),
                                              phi::Random({2, 2}, 0, -1, 1, DType::kFloat64)}));
}

TEST_F(TargetTest, CountsOnlyTheKernelsOfItsOwnDevice) {
  Add({.key = {.backend = Backend::kCpu}});
  EXPECT_FALSE(Target::Reference(kernels_).Accepts(MatmulAttrs{}, {square_, square_}));
  EXPECT_FALSE(Target::Gpu(kernels_).Accepts(MatmulAttrs{}, {square_, square_}));
  EXPECT_TRUE(Target::Gpu(kernels_).Host().Accepts(MatmulAttrs{}, {square_, square_}));
}

TEST_F(TargetTest, ANarrowerKernelRunsOnlyWhereItsPrecisionWasAskedFor) {
  Add({.name = "exact"});
  Add({.name = "narrow", .precision = DType::kBFloat16});
  Target target = Target::Cpu(kernels_);
  const auto lowered = [&] {
    const auto plan = phi::Ok(
        Lower(ParseWithWeights(R"(%x = data(name="x") : f32[2,2] %y = matmul(%x, %x))"), target));
    return std::get<phi::Segment>(plan->main.instructions[0].action).steps[0].kernel_name;
  };
  EXPECT_EQ(target.KernelFor(MatmulAttrs{}, {square_, square_})->name, "exact");
  EXPECT_EQ(lowered(), "exact");
  target.precision = DType::kBFloat16;
  EXPECT_EQ(target.KernelFor(MatmulAttrs{}, {square_, square_})->name, "narrow");
  EXPECT_EQ(lowered(), "narrow");
}

}  // namespace
}  // namespace proa::passes
