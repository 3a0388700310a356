#include "proa/frontend/api/indexing.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"

namespace proa::api {
namespace {

using ::proa::testing::Counting;
using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Values;
using ::testing::ElementsAre;

// What Python's range(size)[start:stop:step] holds.
std::vector<float> PythonSlice(int size, int start, int stop, int step) {
  const auto clamp = [&](int bound) {
    return std::clamp(bound < 0 ? bound + size : bound, step < 0 ? -1 : 0,
                      step < 0 ? size - 1 : size);
  };
  std::vector<float> picked;
  for (int i = clamp(start); step < 0 ? i > clamp(stop) : i < clamp(stop); i += step) {
    picked.push_back(static_cast<float>(i));
  }
  return picked;
}

TEST(GetItem, SlicesAsPythonDoes) {
  const Tensor x = Counting({4});
  for (int start = -6; start <= 6; ++start) {
    for (int stop = -6; stop <= 6; ++stop) {
      for (const int step : {-3, -1, 1, 2}) {
        EXPECT_EQ(Values(x[Slice{start, stop, step}]), PythonSlice(4, start, stop, step))
            << start << ":" << stop << ":" << step;
      }
    }
  }
}

TEST(GetItem, APositionDropsAnAxisAndNewAxisAddsOne) {
  const Tensor picked = Counting({2, 3, 4}).At({-1, NewAxis{}, Ellipsis{}, 2});
  EXPECT_THAT(picked.shape(), ElementsAre(1, 3));
  EXPECT_THAT(Values(picked), ElementsAre(14, 18, 22));
}

TEST(GetItem, TakesATensorAsAPosition) {
  EXPECT_THAT(Values(Counting({3, 2})[math::Number(Tensor::Of<int64_t>({1}, {}))]),
              ElementsAre(2, 3));
}

TEST(GetItem, SaysWhatIsWrongWithAnIndex) {
  const Tensor x = Counting({2, 3});
  EXPECT_THAT([&] { x.At({0, 3}); }, ThrowsWith("index 3 is out of range for axis 1 of size 3"));
  EXPECT_THAT([&] { x.At({0, 0, 0}); }, ThrowsWith("too many indices"));
  EXPECT_THAT([&] { x.At({Ellipsis{}, Ellipsis{}}); }, ThrowsWith("only one ellipsis"));
  EXPECT_THAT([&] { x.At({Slice{.step = 0}}); }, ThrowsWith("cannot be zero"));
  EXPECT_THAT([&] { x.At({math::Number(Floats({0}))}); }, ThrowsWith("must be one integer"));
}

TEST(SetItem, BroadcastsAndCastsTheValue) {
  Tensor x = Counting({2, 3});
  x.Set({Slice{}, Slice{.step = 2}}, Tensor::Of<int64_t>({7, 8}, {2}));
  x.Set({1, 1}, -1);
  EXPECT_THAT(Values(x), ElementsAre(7, 1, 8, 7, -1, 8));
}

TEST(SetItem, ReadsAnOverlappingValueBeforeItWrites) {
  Tensor x = Counting({5});
  x.Set({Slice{.start = 1}}, x[Slice{.stop = -1}]);
  EXPECT_THAT(Values(x), ElementsAre(0, 0, 1, 2, 3));
}

TEST(SetItem, SplitsTheGradientBetweenTheOldElementsAndTheValue) {
  const Tensor x = testing::Trainable(Counting({3}));
  const Tensor value = testing::Trainable(Floats({5}));
  Tensor y = x * 2;
  y.Set({Slice{.start = 1}}, value);
  testing::Total(y).Backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(2, 0, 0));
  EXPECT_THAT(Values(value.grad()), ElementsAre(2));
}

}  // namespace
}  // namespace proa::api
