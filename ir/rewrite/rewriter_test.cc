#include "proa/ir/rewrite/rewriter.h"

#include "gmock/gmock.h"
#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/testing/tensors.h"

namespace proa::ir {
namespace {

using ::proa::phi::Ok;

constexpr const char* kProgram = R"(
  %x = data(name="x") : f32[2]
  %p = data(name="p") : bool[]
  %y = if(%p) { %a = relu(%x) %b = relu(%a) %c = relu(%b) yield(%c) } { yield(%x) }
  fetch(%y, name="y"))";

absl::StatusOr<bool> ReluOfRelu(ReluOp relu, Rewriter& rewriter) {
  const auto inner = ReluOp::Of(relu.x());
  if (!inner) return false;
  return rewriter.ReplaceWith(relu.operation(), phi::ReluAttrs{}, {inner.x()});
}

TEST(Rewriter, RewritesInRegionsAndErasesWhatDies) {
  const auto program = Ok(Parse(kProgram, StandardOps()));
  EXPECT_TRUE(Ok(ApplyPatterns(*program, {ReluOfRelu})));
  EXPECT_THAT(Print(*program), ::testing::HasSubstr("{\n  %3 = relu(%0) : f32[2]\n  yield(%3)\n}"));
  EXPECT_FALSE(Ok(ApplyPatterns(*program, {ReluOfRelu})));
}

TEST(Rewriter, InfersOnlyWhatFollowsAnEdit) {
  const auto program = Ok(Parse(R"(
    %x = data(name="x") : f32[?,2]
    %w = data(name="w") : f32[3]
    %p = data(name="p") : bool[]
    %a = relu(%x)
    %b = relu(%a)
    %y = if(%p) { %c = relu(%b) yield(%c) } { yield(%b) }
    %z = relu(%y)
    fetch(%z, name="z"))",
                                StandardOps()));
  Ok(ApplyPatterns(*program, {}));
  const Value x = program->body().front()->result();
  const Value w = x.defining_op()->next()->result();
  const Value z = program->body().back()->operand(0);
  Operation* a = x.uses()[0]->user();

  const phi::Dim batch = x.meta().dims[0];  // Inferring x again would give it a new symbol.
  Ok(ApplyPatterns(*program, {}));
  EXPECT_EQ(z.meta().dims[0], batch);

  a->set_operand(0, w);
  Ok(ApplyPatterns(*program, {}));
  EXPECT_EQ(z.meta().ShapeString(), "[3]");

  w.set_type(phi::TensorMeta{phi::DType::kFloat32, {5, 7}});
  Ok(ApplyPatterns(*program, {}));
  EXPECT_EQ(z.meta().ShapeString(), "[5,7]");

  a->result().set_type(x.type());  // Which its operand contradicts.
  Ok(ApplyPatterns(*program, {}));
  EXPECT_EQ(z.meta().ShapeString(), "[5,7]");
}

absl::StatusOr<bool> Rebuild(ReluOp relu, Rewriter& rewriter) {
  return rewriter.ReplaceWith(relu.operation(), phi::ReluAttrs{}, {relu.x()});
}

TEST(Rewriter, StopsPatternsThatNeverSettle) {
  EXPECT_EQ(phi::ErrorOf(ApplyPatterns(*Ok(Parse(kProgram, StandardOps())), {Rebuild})),
            "the rewrites do not settle");
}

}  // namespace
}  // namespace proa::ir
