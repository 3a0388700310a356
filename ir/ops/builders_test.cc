#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/compare_ops.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::ir {
namespace {

using ::proa::phi::Dim;
using ::proa::phi::DType;
using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::testing::HasSubstr;

class BuilderTest : public ::testing::Test {
 protected:
  Value Input(phi::Dims dims, DType dtype = DType::kFloat32) {
    return Ok(DataOp::Build(builder_, "x", {dtype, std::move(dims)})).out();
  }

  Program program_;
  Builder builder_{program_.body()};
};

TEST_F(BuilderTest, SplitsAnUnknownAxisInTwo) {
  const auto split =
      Ok(SplitWithNumOp::Build(builder_, Input({Dim::Unknown(), 4, 5}), 0, {.num = 2}));
  EXPECT_EQ(ToString(split.out().type()), "[f32[?,4,5], f32[?,4,5]]");
}

TEST_F(BuilderTest, BuildsSplitFromLiterals) {
  const auto split = Ok(SplitOp::Build(builder_, Input({2, Dim::Unknown()}), {3, -1, 1}, 1));
  EXPECT_EQ(ToString(split.out().type()), "[f32[2,3], f32[2,?], f32[2,1]]");
  EXPECT_TRUE(split.sections().defining_op()->is<phi::FullIntArrayAttrs>());
  EXPECT_TRUE(split.axis().defining_op()->is<phi::FullAttrs>());
  Ok(Verify(program_));
}

TEST_F(BuilderTest, BuildsSplitFromValues) {
  const Value x = Input({2, 6});
  const Value sections = Input({2}, DType::kInt64);
  const Value number = Input({1}, DType::kInt32);
  const auto type_of = [](const auto& split) { return ToString(Ok(split).out().type()); };
  const auto fed = Ok(SplitOp::Build(builder_, x, sections, number));
  EXPECT_EQ(fed.sections(), sections);
  EXPECT_EQ(fed.axis(), number);
  EXPECT_EQ(ToString(fed.out().type()), "[f32[?,?], f32[?,?]]");
  EXPECT_EQ(type_of(SplitOp::Build(builder_, x, sections, 1)), "[f32[2,?], f32[2,?]]");
  EXPECT_EQ(type_of(SplitOp::Build(builder_, x, {1, number, -1}, 1)),
            "[f32[2,1], f32[2,?], f32[2,?]]");
  Ok(Verify(program_));
}

TEST_F(BuilderTest, AddsNothingOnAnErrorAndNamesThePlace) {
  const Value x = Input({2});
  const Value y = Input({3});
  builder_.set_location("op 7, head");
  EXPECT_EQ(ErrorOf(AddOp::Build(builder_, x, y)),
            "add (op 7, head): shapes [2] and [3] do not broadcast: dim 0 has 2 against 3");
  EXPECT_FALSE(x.used());
  EXPECT_EQ(program_.body().back(), y.defining_op());
}

TEST_F(BuilderTest, KeepsUseLists) {
  const Value x = Input({2});
  const Value y = Input({2});
  const auto add = Ok(AddOp::Build(builder_, x, x));
  const auto relu = Ok(ReluOp::Build(builder_, x));
  EXPECT_EQ(x.uses().size(), 3);
  relu->Erase();
  add->set_operand(1, y);
  EXPECT_TRUE(x.has_one_use());
  x.ReplaceAllUsesWith(y);
  EXPECT_FALSE(x.used());
  EXPECT_EQ(add.x(), y);
  EXPECT_EQ(y.uses()[0]->user(), add.operation());
}

TEST_F(BuilderTest, WidensALoopValueWhoseShapeChanges) {
  const Value go = Input({}, DType::kBool);
  const Value x = Input({1, 3});
  std::unique_ptr<Block> body = WhileOp::NewBody(program_, {x, x});
  Builder inner(*body);
  const Value longer = Ok(ConcatOp::Build(inner, {body->argument(0), x}, 0)).out();
  Ok(YieldOp::Build(inner, {go, longer, body->argument(0)}));
  const auto loop = Ok(WhileOp::Build(builder_, go, {x, x}, std::move(body)));
  EXPECT_EQ(ToString(longer.type()), "f32[?,3]");
  EXPECT_EQ(ToString(loop->result(1).type()), "f32[?,3]");
  EXPECT_NE(loop->result(0).meta().dims[0], loop->result(1).meta().dims[0]);
}

TEST_F(BuilderTest, VerifierRefusesAValueFromAnotherRegionAndAWrongType) {
  const Value go = Input({}, DType::kBool);
  auto then_block = std::make_unique<Block>(program_);
  auto else_block = std::make_unique<Block>(program_);
  Builder then_builder(*then_block);
  Builder else_builder(*else_block);
  const Value inner = Ok(LogicalNotOp::Build(then_builder, go)).out();
  Ok(YieldOp::Build(then_builder, {inner}));
  const auto yield = Ok(YieldOp::Build(else_builder, {inner}));
  Ok(IfOp::Build(builder_, go, std::move(then_block), std::move(else_block)));
  EXPECT_EQ(ErrorOf(Verify(program_)),
            "yield: operand 0 is not defined before this use, or is out of scope");
  yield->set_operand(0, go);
  Ok(Verify(program_));
  inner.set_type(phi::TensorMeta(DType::kBool, {2}));
  EXPECT_THAT(ErrorOf(Verify(program_)),
              HasSubstr("logical_not: the type of result 0 contradicts its operands"));
}

}  // namespace
}  // namespace proa::ir
