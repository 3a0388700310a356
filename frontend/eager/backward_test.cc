#include "proa/frontend/eager/backward.h"

#include <vector>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"
#include "proa/frontend/eager/variable.h"

namespace proa::eager {
namespace {

using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Total;
using ::proa::testing::Trainable;
using ::proa::testing::Values;
using ::testing::ElementsAre;

TEST(Backward, AddsUpPathsAndPasses) {
  const Tensor x = Trainable(Floats({1, 2}));
  Total(x * x + x).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(3, 5));
  Backward({x * 2}, {Floats({10, 20})});
  EXPECT_THAT(Values(x.grad()), ElementsAre(23, 45));
}

TEST(Backward, TwoLeavesDoNotShareOneGradient) {
  const Tensor x = Trainable(Floats({1}));
  const Tensor y = Trainable(Floats({1}));
  Total(x + y).Backward();
  Total(x).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(2));
  EXPECT_THAT(Values(y.grad()), ElementsAre(1));
}

TEST(Backward, StopsAtWhatWasDetachedOrNotRecorded) {
  const Tensor x = Trainable(Floats({3}));
  Tensor unrecorded;
  {
    const GradMode no_grad(false);
    unrecorded = x * 2;
  }
  Total(x * x.Detach() * unrecorded).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(18));
}

TEST(Backward, GoesThroughAGraphTwiceOnlyIfItIsRetained) {
  const Tensor x = Trainable(Floats({3}));
  const Tensor loss = Total(x * x);
  loss.Backward(/*retain_graph=*/true);
  loss.Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(12));
  EXPECT_THAT([&] { loss.Backward(); }, ThrowsWith("freed by an earlier backward pass"));
}

TEST(Backward, RefusesASeedOfAnotherShape) {
  const Tensor y = Trainable(Floats({1, 2})) * 2;
  EXPECT_THAT([&] { Backward({y}, {Floats({1})}); }, ThrowsWith("gives the gradient float32[1]"));
}

TEST(Backward, AHookSeesTheWholeGradientOnceAndMayReplaceIt) {
  const Tensor x = Trainable(Floats({1}));
  const Tensor y = x * 2;
  std::vector<float> seen;
  HookHandle hook = RegisterHook(y, [&](const phi::Operand& grad) {
    seen.push_back(Values(grad)[0]);
    return grad * 10;
  });
  Total(y + y * 3).Backward(/*retain_graph=*/true);
  EXPECT_THAT(Values(x.grad()), ElementsAre(80));
  EXPECT_TRUE(hook.Remove());
  Total(y).Backward();
  EXPECT_THAT(seen, ElementsAre(4));
}

TEST(Backward, ALongChainNeedsNoDeepStack) {
  const Tensor x = Trainable(Floats({0}));
  Tensor y = x;
  for (int i = 0; i < 20000; ++i) y = math::Assign(y);
  y.Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(1));
}

TEST(Grad, GivesHigherOrdersAndLeavesTheLeavesAlone) {
  const Tensor x = Trainable(Floats({2}));
  const Tensor first = Grad({x * x * x}, {x}, {.create_graph = true})[0];
  EXPECT_THAT(Values(first), ElementsAre(12));
  EXPECT_THAT(Values(Grad({first * 5}, {x})[0]), ElementsAre(60));
  EXPECT_FALSE(x.grad());
}

TEST(Grad, AnUnusedInputIsAnErrorUnlessAllowed) {
  const Tensor x = Trainable(Floats({2}));
  const Tensor unused = Trainable(Floats({2}));
  EXPECT_THAT([&] { Grad({x * 2}, {x, unused}); }, ThrowsWith("input 1 does not appear"));
  EXPECT_FALSE(Grad({x * 2}, {x, unused}, {.allow_unused = true})[1]);
}

}  // namespace
}  // namespace proa::eager
