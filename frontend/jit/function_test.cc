// Traces functions of the tensor API, and replays them.

#include "proa/frontend/jit/function.h"

#include <functional>
#include <memory>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/region.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"

namespace proa::jit {
namespace {

using ::proa::phi::Device;
using ::proa::testing::Counting;
using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Total;
using ::proa::testing::Trainable;
using ::proa::testing::Values;
using ::testing::ElementsAre;

// Of one float32 vector of any length, as a stand-in for eager code.
Function Trace(const std::function<Operands(Tensor)>& body, bool stop_gradient = true) {
  const auto graph = std::make_shared<Graph>(/*like_eager=*/true);
  const phi::Operand x =
      graph->AddInput("x", {phi::DType::kFloat32, {phi::Dim::Unknown()}}, stop_gradient);
  const eager::TracerScope tracing(graph);
  const Operands outputs = body(x);
  return {*graph, {x}, outputs};
}

TEST(Function, RunsOnAnyLengthAndReadsItsCapturesAnew) {
  Tensor weight = Floats({2});
  Function scale = Trace([&](const Tensor& x) -> Operands { return {x * weight + 1}; });
  EXPECT_THAT(Values(scale({Floats({1, 2})})[0]), ElementsAre(3, 5));
  eager::Assign(weight, Floats({10}));
  EXPECT_FALSE(scale.IsStale());
  EXPECT_THAT(Values(scale({Floats({1, 2, 3})})[0]), ElementsAre(11, 21, 31));
}

TEST(Function, ChecksItsArguments) {
  Function twice = Trace([](const Tensor& x) -> Operands { return {x * 2}; });
  EXPECT_THAT([&] { twice({Counting({2, 2})}); }, ThrowsWith("input 'x' must be float32["));
  EXPECT_THAT([&] { twice({}); }, ThrowsWith("takes 1 inputs"));
}

TEST(Function, AValueHasNoElementsWhileItIsTraced) {
  const auto reads = [](const Tensor& x) -> Operands { return {x * Total(x).item().as<double>()}; };
  EXPECT_THROW(Trace(reads), eager::TracedValueError);
}

TEST(Function, GoesStaleWhenATensorThatDecidedItsTraceIsWritten) {
  Tensor factor = Floats({2});
  const Function scale =
      Trace([&](const Tensor& x) -> Operands { return {x * factor.item().as<double>()}; });
  EXPECT_FALSE(scale.IsStale());
  eager::Assign(factor, Floats({3}));
  EXPECT_TRUE(scale.IsStale());
}

TEST(Function, WritesOnEachCallAndNotWhileItIsTraced) {
  Tensor total = Floats({0});
  Function add = Trace([&](const Tensor& x) -> Operands {
    eager::Assign(total, total + Total(x));
    return {};
  });
  EXPECT_THAT(Values(total), ElementsAre(0));
  add({Floats({1, 2})});
  add({Floats({10})});
  EXPECT_THAT(Values(total), ElementsAre(13));
}

TEST(Function, AnOutputThatIsAViewOfAnArgumentStaysOne) {
  Function head = Trace([](const Tensor& x) -> Operands { return {x[api::Slice{.stop = 2}]}; });
  const Tensor x = Counting({3});
  Tensor view = head({x})[0];
  view.Set({0}, 9);
  EXPECT_THAT(Values(x), ElementsAre(9, 1, 2));
}

TEST(Function, HasGradientsOfAnyOrder) {
  const Tensor weight = Trainable(Floats({3}));
  Function f = Trace([&](const Tensor& x) -> Operands { return {Total(x * x * weight)}; },
                     /*stop_gradient=*/false);
  const Tensor x = Trainable(Floats({1, 2}));
  Tensor(f({x})[0]).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(6, 12));
  EXPECT_THAT(Values(weight.grad()), ElementsAre(5));
  const Tensor first = eager::Grad(f({x}), {x}, {.create_graph = true})[0];
  EXPECT_THAT(Values(eager::Grad({Total(first)}, {x})[0]), ElementsAre(6, 6));
}

TEST(Function, TakesTheBranchThatItsArgumentPicks) {
  Function f = Trace([](const Tensor& x) {
    const auto branch = [&](Region& region, double factor) -> Operands {
      region.Enter();
      const Tensor value = x * factor;
      region.Leave();
      return {value};
    };
    const auto then = Region::Branch(Graph::Of(x));
    const auto otherwise = Region::Branch(Graph::Of(x));
    const Tensor condition = Total(x) > 0;
    return Region::AddIf(condition, *then, branch(*then, 2), *otherwise, branch(*otherwise, -3));
  });
  EXPECT_THAT(Values(f({Floats({1})})[0]), ElementsAre(2));
  EXPECT_THAT(Values(f({Floats({-1})})[0]), ElementsAre(3));
}

TEST(Function, LeavesResultsAndGradientsWhereEagerModeWould) {
  const phi::cuda::Emulator emulator;
  eager::AddGpu(emulator);
  const Device gpu = Device::Gpu(0);
  const Tensor weight = Trainable(Floats({2, 3}).To(gpu));
  Function f = Trace(
      [&](const Tensor& x) -> Operands {
        const Tensor product = x * weight;
        return {product, Total(product).To(Device::kCpu), x + 1};
      },
      /*stop_gradient=*/false);
  const Tensor x = Trainable(Floats({10, 100}));
  const Operands results = f({x});
  EXPECT_GT(emulator.counters().launches, 0);
  EXPECT_EQ(Tensor(results[0]).device(), gpu);
  EXPECT_EQ(Tensor(results[1]).device(), Device::kCpu);
  EXPECT_EQ(Tensor(results[2]).device(), Device::kCpu);
  EXPECT_THAT(Values(results[1]), ElementsAre(320));

  Tensor(results[1]).Backward();
  EXPECT_EQ(x.grad().device(), Device::kCpu);
  EXPECT_EQ(weight.grad().device(), gpu);
  EXPECT_THAT(Values(x.grad()), ElementsAre(2, 3));
  EXPECT_THAT(Values(weight.grad()), ElementsAre(10, 100));

  eager::Concrete(weight).set_array(eager::Concrete(weight).array().CopyTo(Device::kCpu));
  EXPECT_TRUE(f.IsStale());
}

}  // namespace
}  // namespace proa::jit
