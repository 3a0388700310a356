#include "proa/ir/rewrite/matcher.h"

#include <memory>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/norm_ops.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/phi/testing/tensors.h"

namespace proa::ir {
namespace {

class MatcherTest : public testing::Test {
 protected:
  // The value %out of `body`, which may read %x, %y and %two.
  Value Out(std::string_view body) {
    program_ = phi::Ok(Parse(absl::StrCat(R"(%x = data(name="x") : f32[3,4]
                                             %y = data(name="y") : f32[3,4]
                                             %two = constant(value=f32[1]{2}) )",
                                          body, R"( fetch(%out, name="out"))"),
                             StandardOps()));
    a_ = b_ = {};
    return program_->body().back()->operand(0);
  }
  Value x() const { return program_->body().front()->result(); }
  Value y() const { return program_->body().front()->next()->result(); }

  std::unique_ptr<Program> program_;
  Value a_;
  Value b_;
};

TEST_F(MatcherTest, CapturesValuesAndOps) {
  const Value out = Out("%r = relu(%y) %out = subtract(%x, %r)");
  ReluOp relu;
  Value whole;
  EXPECT_FALSE(Match(out, m::Op<SubtractOp>(&a_, m::Op<SigmoidOp>())));
  ASSERT_TRUE(Match(out, m::Op<SubtractOp>(&a_, m::Op<ReluOp>(&b_).As(&relu)).As(&whole)));
  EXPECT_TRUE(a_ == x() && b_ == y() && relu.x() == y() && whole == out);
}

TEST_F(MatcherTest, AFailureCapturesNothing) {
  ReluOp relu;
  double scalar = 7;
  EXPECT_FALSE(Match(Out("%r = relu(%y) %out = multiply(%r, %two)"),
                     m::Op<MultiplyOp>(m::Op<ReluOp>(&a_).As(&relu), m::Scalar(&scalar)).Rank(3)));
  EXPECT_TRUE(!a_ && !relu && scalar == 7);
}

TEST_F(MatcherTest, OnlyACommutativeOpMatchesInEitherOrder) {
  EXPECT_TRUE(Match(Out("%out = add(%two, %x)"), m::Op<AddOp>(&a_, m::Constant())));
  EXPECT_EQ(a_, x());
  EXPECT_FALSE(Match(Out("%out = subtract(%two, %x)"), m::Op<SubtractOp>(&a_, m::Constant())));
}

TEST_F(MatcherTest, ACaptureUsedTwiceIsOneValue) {
  const m::Matcher silu = m::Op<MultiplyOp>(&a_, m::Op<SigmoidOp>(&a_));
  EXPECT_TRUE(Match(Out("%s = sigmoid(%x) %out = multiply(%s, %x)"), silu));
  EXPECT_FALSE(Match(Out("%s = sigmoid(%y) %out = multiply(%x, %s)"), silu));
}

TEST_F(MatcherTest, ALaterPartMakesAnEarlierOneTryAgain) {
  EXPECT_TRUE(Match(Out("%s = add(%x, %y) %out = subtract(%s, %y)"),
                    m::Op<SubtractOp>(m::Op<AddOp>(&a_, &b_), &a_)));
  EXPECT_TRUE(a_ == y() && b_ == x());
}

TEST_F(MatcherTest, OptionalAndAlternativeParts) {
  const m::Matcher activated = m::AnyOf({m::Op<ReluOp>(&a_), m::Op<SigmoidOp>(&a_)});
  const m::Matcher shifted =
      m::Optional(activated, [&](const m::Matcher& inner) { return m::Op<AddOp>(inner, &b_); });
  EXPECT_TRUE(Match(Out("%s = sigmoid(%x) %out = add(%y, %s)"), shifted));
  EXPECT_TRUE(a_ == x() && b_ == y());
  EXPECT_TRUE(Match(Out("%out = relu(%x)"), shifted));
  EXPECT_FALSE(b_);
  EXPECT_FALSE(Match(Out("%out = add(%x, %y)"), shifted));
}

TEST_F(MatcherTest, Constants) {
  const Value out = Out("%out = divide(%x, %two)");
  double divisor = 0;
  EXPECT_TRUE(Match(out, m::Op<DivideOp>(m::Any(), m::Scalar(&divisor))));
  EXPECT_EQ(divisor, 2);
  EXPECT_TRUE(Match(out, m::Op<DivideOp>(m::Any(), m::ScalarIs(2))));
  EXPECT_FALSE(Match(out, m::Op<DivideOp>(m::Any(), m::ScalarIs(3))));
  EXPECT_FALSE(Match(Out("%c = constant(value=f32[4]{2, 2, 2, 2}) %out = divide(%x, %c)"),
                     m::Op<DivideOp>(m::Any(), m::Scalar(&divisor))));
}

TEST_F(MatcherTest, AttributesAndTraits) {
  const Value out = Out("%out = softmax(%x, axis=0)");
  const auto on = [](int axis) {
    return m::Op<SoftmaxOp>().With([=](const auto& attrs) { return attrs.axis == axis; });
  };
  EXPECT_TRUE(Match(out, on(0)));
  EXPECT_FALSE(Match(out, on(1)));
  EXPECT_FALSE(Match(out, m::OpWithTrait(phi::Trait::kElementwise, {})));
  EXPECT_TRUE(Match(Out("%out = relu(%x)"), m::OpWithTrait(phi::Trait::kElementwise, {&a_})));
  EXPECT_FALSE(Match(Out("%out = relu(%x)"), m::OpWithTrait(phi::Trait::kElementwise, {&a_, &b_})));
}

TEST_F(MatcherTest, AbsentOperandsAndLaterResults) {
  const Value out = Out("%out = layer_norm(%x)");
  EXPECT_TRUE(Match(out, m::Op<LayerNormOp>(&a_, m::Absent(), &b_)));
  for (const m::Matcher& present : {m::Constant(), m::Any().Rank(1), m::Any().OneUse()}) {
    EXPECT_FALSE(Match(out, m::Op<LayerNormOp>(m::Any(), present)));
  }
  EXPECT_FALSE(Match(Out("%normed, %out = layer_norm(%x)"), m::Op<LayerNormOp>()));
}

TEST_F(MatcherTest, OneUseIsOneInTheSameBlock) {
  const m::Matcher matcher = m::Op<SigmoidOp>(m::Op<ReluOp>().OneUse());
  EXPECT_TRUE(Match(Out("%r = relu(%x) %out = sigmoid(%r)"), matcher));
  EXPECT_FALSE(Match(Out(R"(%r = relu(%x) fetch(%r, name="r") %out = sigmoid(%r))"), matcher));
  const Value chosen = Out(R"(%p = data(name="p") : bool[]
                              %r = relu(%x)
                              %out = if(%p) { %s = sigmoid(%r) yield(%s) } { yield(%x) })");
  EXPECT_FALSE(Match(chosen.defining_op()->region(0).front()->result(), matcher));
}

}  // namespace
}  // namespace proa::ir
