// Views, and writes through them.

#include "proa/frontend/eager/in_place.h"

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/views.h"

namespace proa::eager {
namespace {

using ::proa::api::Slice;
using ::proa::testing::Counting;
using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Total;
using ::proa::testing::Trainable;
using ::proa::testing::Values;
using ::testing::ElementsAre;

void MultiplyInPlace(const Tensor& x, const Tensor& factor) {
  phi::OperandList target = {x};
  EmitInto(phi::MultiplyAttrs{}, {{x}, {factor}}, {&target, 1});
}

bool Share(const Tensor& a, const Tensor& b) {
  return Overlap(Concrete(a).array(), Concrete(b).array());
}

TEST(Views, ShareTheirElementsWhereStridesAllow) {
  const Tensor x = Counting({2, 3});
  const Tensor transposed = math::Transpose(x, {.perm = {1, 0}});
  EXPECT_TRUE(Share(x, transposed));
  EXPECT_TRUE(Share(x, math::Reshape(transposed, {3, 1, 2})));
  EXPECT_FALSE(Share(x, math::Reshape(transposed, {6})));
  EXPECT_FALSE(Share(x, math::Assign(x)));
  EXPECT_FALSE(Share(x[0], x[1]));
}

TEST(InPlace, AWriteThroughAViewReachesTheBaseAndItsOtherViews) {
  const Tensor x = Counting({2, 3});
  const Tensor row = x[1];
  MultiplyInPlace(x.At({Slice{}, 1}), Floats({10}));
  EXPECT_THAT(Values(x), ElementsAre(0, 10, 2, 3, 40, 5));
  EXPECT_THAT(Values(row), ElementsAre(3, 40, 5));
}

TEST(InPlace, AnInputThatOverlapsTheTargetIsReadFirst) {
  const Tensor x = Floats({2, 3, 4, 5});
  MultiplyInPlace(x[Slice{.start = 1}], x[Slice{.stop = -1}]);
  EXPECT_THAT(Values(x), ElementsAre(2, 6, 12, 20));
}

TEST(InPlace, AResultThatDoesNotFitLeavesTheTargetAsItWas) {
  const Tensor x = Floats({1, 2});
  EXPECT_THAT([&] { MultiplyInPlace(x, Counting({3, 2})); }, ThrowsWith("cannot write a"));
  EXPECT_THAT(Values(x), ElementsAre(1, 2));
}

TEST(InPlace, ATrainableLeafIsWrittenOnlyWithoutRecording) {
  const Tensor x = Trainable(Floats({1, 2}));
  EXPECT_THAT([&] { MultiplyInPlace(x, Floats({3})); }, ThrowsWith("a leaf tensor"));
  const GradMode no_grad(false);
  MultiplyInPlace(x, Floats({3}));
  EXPECT_THAT(Values(x), ElementsAre(3, 6));
  EXPECT_TRUE(Concrete(x).is_leaf());
}

TEST(InPlace, GradientsFollowAWriteToAnotherView) {
  const Tensor x = Trainable(Counting({2, 2}));
  const Tensor factor = Trainable(Floats({10}));
  const Tensor y = x + 1;
  const Tensor row = y[1];
  MultiplyInPlace(y.At({Slice{}, 0}), factor);
  Total(row).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(0, 0, 10, 1));
  EXPECT_THAT(Values(factor.grad()), ElementsAre(3));
}

TEST(InPlace, BackwardRefusesASavedTensorThatWasWritten) {
  const Tensor y = math::Exp(Trainable(Floats({1})));
  const Tensor loss = Total(y);
  MultiplyInPlace(y, Floats({2}));
  EXPECT_THAT([&] { loss.Backward(); }, ThrowsWith("modified by an inplace operation"));
}

TEST(InPlace, ASavedViewOutlastsAWrite) {
  const Tensor weight = Trainable(Floats({1, 1}));
  const Tensor x = Counting({2, 2});
  const Tensor loss = Total(weight * x[1]);
  MultiplyInPlace(x, Floats({0}));
  loss.Backward();
  EXPECT_THAT(Values(weight.grad()), ElementsAre(2, 3));
}

TEST(Windows, AnElementGetsTheGradientOfEachWindowThatHoldsIt) {
  const Tensor x = Trainable(Counting({4}));
  const Tensor windows = Windows(x, /*axis=*/0, /*size=*/3, /*step=*/1);
  EXPECT_THAT(Values(windows), ElementsAre(0, 1, 2, 1, 2, 3));
  Total(windows).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(1, 2, 2, 1));
}

}  // namespace
}  // namespace proa::eager
