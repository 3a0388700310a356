#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class BroadcastTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterBroadcastKernels};
};

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

TEST_F(BroadcastTest, Expand) {
  const Tensor x = F32({1, 2}, Shape{2, 1});
  const Tensor wanted = F32({1, 1, 2, 2}, Shape{1, 2, 2});
  EXPECT_THAT(run(ExpandAttrs{}, {x, I64({1, -1, 2})}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAsAttrs{}, {x, Iota({1, 2, 2}, DType::kInt32)}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAsAttrs{{1, 2, 2}}, {x}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAttrs{}, {x, I64({2, 0})}), TensorEq(Iota({2, 0})));
  EXPECT_EQ(InferText(ExpandAttrs{}, "f32[n,1,3] i64[3]{-1,m,?}"), "f32[n,m,3]");
  for (const Tensor& shape : {I64({2}), I64({3, 1}), I64({-1, 2, 1}), I64({2, -2})}) {
    EXPECT_THAT(run.Error(ExpandAttrs{}, {x, shape}), HasSubstr("cannot expand shape [2,1]"));
  }
  CheckGradient(ExpandAttrs{}, {x, I64({3, -1, 2})}, {.orders = 2});
  CheckGradient(ExpandAsAttrs{}, {x, Iota({3, 2, 2})}, {.constant = {ExpandAsAttrs::kY}});
  CheckDecomposition(ExpandAsAttrs{}, {x, Iota({3, 2, 2})});
  CheckDecomposition(ExpandAsAttrs{{2, 4}}, {x});
}

TEST_F(BroadcastTest, Tile) {
  EXPECT_THAT(run(TileAttrs{}, {I32({1, 2}), I64({2, 2})}),
              TensorEq(I32({1, 2, 1, 2, 1, 2, 1, 2}, Shape{2, 4})));
  EXPECT_THAT(run(TileAttrs{}, {Iota({2, 2}), I64({2})}),
              TensorEq(F32({0, 1, 0, 1, 2, 3, 2, 3}, Shape{2, 4})));
  EXPECT_THAT(run.Error(TileAttrs{}, {Iota({2}), I64({-1})}), HasSubstr("must not be negative"));
  EXPECT_THAT(run.Error(TileAttrs{}, {Iota({2}), I64({kMax})}), HasSubstr("overflows"));
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I32({2, 1, 3})});
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I64({2})});
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I64({2, 0})});
  CheckGradient(TileAttrs{}, {Random({}, 1), I64({})});
}

TEST_F(BroadcastTest, SumTo) {
  const Tensor x = Iota({2, 2, 3});
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({3})}), TensorEq(F32({18, 22, 26})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({2, 1})}), TensorEq(F32({24, 42}, Shape{2, 1})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({})}), TensorEq(F32({66}, Shape{})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({2, 2, 3})}), TensorEq(x));
  EXPECT_THAT(run(SumToAttrs{}, {Iota({0, 2}), I64({2})}), TensorEq(F32({0, 0})));
  EXPECT_THAT(run(SumToAttrs{}, {F32({1e8F, 1, -1e8F}), I64({1})}), TensorEq(F32({1})));
  EXPECT_THAT(run.Error(SumToAttrs{}, {x, I64({2})}), HasSubstr("does not broadcast"));
  CheckGradient(SumToAttrs{}, {x, I64({2, 1})}, {.orders = 2});
}

TEST_F(BroadcastTest, FullLikeEyeAndNumel) {
  EXPECT_THAT(run(FullLikeAttrs{}, {Iota({2}), I64({3})}), TensorEq(F32({3, 3})));
  EXPECT_THAT(run(FullLikeAttrs{DType::kInt64}, {Iota({1}), I64({kMax})}), TensorEq(I64({kMax})));
  CheckDecomposition(FullLikeAttrs{}, {Iota({2, 3}), F64({0.5})});
  CheckDecomposition(FullLikeAttrs{DType::kBool}, {Iota({}), F64({0.5})});
  EXPECT_THAT(run(EyeAttrs{}, {I64({3}), I64({2})}),
              TensorEq(F32({1, 0, 0, 1, 0, 0}, Shape{3, 2})));
  EXPECT_THAT(run(EyeAttrs{DType::kInt32}, {I64({2}), I64({-1})}),
              TensorEq(I32({1, 0, 0, 1}, Shape{2, 2})));
  EXPECT_THAT(run(NumelAttrs{}, {Iota({2, 3})}), TensorEq(I64({6}, Shape{})));
}

TEST_F(BroadcastTest, ArangeCountsAsALoopDoes) {
  for (const int64_t end : {-7, -6, 0, 1, 2, 7, 8}) {
    for (const int64_t step : {-7, -1, 1, 3}) {
      std::vector<int64_t> wanted;
      for (int64_t i = 1; step > 0 ? i < end : i > end; i += step) wanted.push_back(i);
      EXPECT_THAT(run(ArangeAttrs{}, {I64({1}), I64({end}), I64({step})}), TensorEq(I64(wanted)));
    }
  }
  EXPECT_THAT(run(ArangeAttrs{}, {I64({-kMax}), I64({kMax}), I64({kMax})}),
              TensorEq(I64({-kMax, 0})));
  EXPECT_THAT(run(ArangeAttrs{DType::kFloat32}, {F32({0}), F32({0.3F}), F32({0.1F})}),
              TensorNear(F32({0, 0.1F, 0.2F})));
  EXPECT_EQ(InferText(ArangeAttrs{}, "i64[]{0} i64[]{n} i64[]{1}"), "i64[n]");
  EXPECT_THAT(run.Error(ArangeAttrs{}, {F64({0}), F64({1}), F64({0})}), HasSubstr("must not be 0"));
  EXPECT_THAT(run.Error(ArangeAttrs{}, {F64({0}), F64({1e300}), F64({1e-300})}),
              HasSubstr("must be finite"));
  EXPECT_FALSE(run.All(ArangeAttrs{}, {F64({0}), F64({1e300}), F64({1})}).ok());
}

TEST_F(BroadcastTest, Pad) {
  const PadAttrs pad{{1, 0, 0, 1}};
  EXPECT_THAT(run(pad, {F32({1, 2}, Shape{1, 2}), F32({9})}),
              TensorEq(F32({9, 9, 9, 1, 2, 9}, Shape{2, 3})));
  EXPECT_THAT(run(PadAttrs{{1, 1}}, {Iota({0}), F32({9})}), TensorEq(F32({9, 9})));
  EXPECT_THAT(run.Error(pad, {Iota({2}), F32({0})}), HasSubstr("two widths for each axis"));
  EXPECT_THAT(run.Error(PadAttrs{{-1, 0}}, {Iota({2}), F32({0})}), HasSubstr("not be negative"));
  CheckGradient(pad, {Random({2, 3}, 1), F32({9})});
}

TEST_F(BroadcastTest, Pad3dRepeatsPositionsByMode) {
  // Where each position of an axis of 3 comes from, when it is padded by 2 and 1.
  const std::vector<std::pair<std::string, Shape>> modes = {{"constant", {-1, -1, 0, 1, 2, -1}},
                                                            {"reflect", {2, 1, 0, 1, 2, 1}},
                                                            {"replicate", {0, 0, 0, 1, 2, 2}},
                                                            {"circular", {1, 2, 0, 1, 2, 0}}};
  const Tensor widths = I64({2, 1, 0, 0, 2, 1});
  for (const auto& [mode, sources] : modes) {
    SCOPED_TRACE(mode);
    std::vector<float> wanted;
    for (const int64_t depth : sources) {
      for (const int64_t column : sources) {
        wanted.push_back(static_cast<float>(depth < 0 || column < 0 ? 50 : (depth * 3) + column));
      }
    }
    EXPECT_THAT(run(Pad3dAttrs{mode, 50}, {Iota({1, 1, 3, 1, 3}), widths}),
                TensorEq(F32(wanted, Shape{1, 1, 6, 1, 6})));
    EXPECT_THAT(run(Pad3dAttrs{mode, 50, "NDHWC"}, {Iota({1, 3, 1, 3, 1}), widths}),
                TensorEq(F32(wanted, Shape{1, 6, 1, 6, 1})));
    for (const char* format : {"NCDHW", "NDHWC"}) {
      CheckGradient(Pad3dAttrs{mode, 1, format},
                    {Random({1, 2, 2, 3, 2}, 1), I32({1, 0, 1, 1, 0, 1})});
    }
  }
  EXPECT_THAT(run.Error(Pad3dAttrs{"reflect"}, {Iota({1, 1, 3, 1, 2}), widths}),
              HasSubstr("size 2 is too short to pad by 2"));
  EXPECT_THAT(run.Error(Pad3dAttrs{"circular"}, {Iota({1, 1, 0, 1, 2}), widths}),
              HasSubstr("size 0 is too short"));
  EXPECT_THAT(run.Error(Pad3dAttrs{}, {Iota({1, 1, 1, 1, 1}), I64({1})}), HasSubstr("6 widths"));
}

TEST_F(BroadcastTest, Cumsum) {
  const Tensor x = I32({1, 2, 3, 4}, Shape{2, 2});
  EXPECT_THAT(run(CumsumAttrs{}, {x, I32({0})}), TensorEq(I32({1, 2, 4, 6}, Shape{2, 2})));
  EXPECT_THAT(run(CumsumAttrs{.flatten = true}, {x, I32({-1})}), TensorEq(I32({1, 3, 6, 10})));
  EXPECT_THAT(run(CumsumAttrs{.exclusive = true, .reverse = true}, {x, I32({-1})}),
              TensorEq(I32({2, 0, 4, 0}, Shape{2, 2})));
  EXPECT_THAT(run(CumsumAttrs{}, {F32({3}, Shape{}), I32({0})}), TensorEq(F32({3}, Shape{})));
  EXPECT_THAT(run.Error(CumsumAttrs{}, {x, I32({2})}), HasSubstr("axis 2 is out of range"));
  for (int bits = 0; bits < 8; ++bits) {
    CheckGradient(CumsumAttrs{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0},
                  {Random({3, 2}, 1), I32({0})});
  }
}

TEST_F(BroadcastTest, Prod) {
  const Tensor x = F32({2, 3, 4, 0, 5, 6, 0, 0, 7}, Shape{3, 3});
  EXPECT_THAT(run(ProdAttrs{}, {x, I64({1})}), TensorEq(F32({24, 0, 0})));
  EXPECT_THAT(run(ProdAttrs{true, true}, {I32({2, 3}, Shape{1, 2}), I64({0})}),
              TensorEq(I32({6}, Shape{1, 1})));
  EXPECT_THAT(run(ProdAttrs{}, {Iota({0, 2}), I64({0})}), TensorEq(F32({1, 1})));
  CheckGradient(ProdAttrs{}, {x, I64({1})});
  CheckGradient(ProdAttrs{true}, {Random({2, 3, 2}, 1, 1, 2), I64({0, -1})}, {.orders = 2});
  CheckGradient(ProdAttrs{false, true}, {Random({2, 3}, 1), I64({0})});
}

TEST_F(BroadcastTest, AllAndAny) {
  const Tensor x = F32({0.5F, 0, 2, 0}, Shape{2, 2});
  EXPECT_THAT(run(AllAttrs{{0}}, {x}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(AnyAttrs{{-1}, true}, {x}), TensorEq(Bool({1, 1}, Shape{2, 1})));
  EXPECT_THAT(run(AllAttrs{}, {Bool({})}), TensorEq(Bool({1}, Shape{})));
  EXPECT_THAT(run(AnyAttrs{}, {Bool({})}), TensorEq(Bool({0}, Shape{})));
  EXPECT_THAT(run.Error(AnyAttrs{{0, 0}}, {x}), HasSubstr("comes twice"));
}

}  // namespace
}  // namespace proa::phi::reference
