#include <string>

#include "gmock/gmock.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/simplify/fold_shapes.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

// `body` turns %x into %y.
std::string On(const std::string& type, const std::string& body) {
  return "%x = data(name=\"x\") : " + type + "\n" + body + "\nfetch(%y, name=\"y\")";
}

TEST(Canonicalize, RemovesOpsThatDoNothing) {
  EXPECT_EQ(After({Canonicalize()}, On("f32[?,4]", R"(
    %a = assign(%x)
    %b = scale(%a, 1.0)
    %c = cast(%b, dtype=f32)
    %d = reshape(%c, [0, 4])
    %e = concat([%d], 1)
    %f = dropout(%e, _, 0.5, is_test=true, mode="upscale_in_train")
    %y = transpose(%f, perm=[0, 1]))")),
            "");
}

TEST(Canonicalize, LeavesTheirNearMisses) {
  ExpectUnchanged(Canonicalize(), On("f32[?,4]", R"(
    %a = scale(%x, 1.0, bias=2)
    %b = cast(%a, dtype=i32)
    %c = cast(%b, dtype=f32)
    %d = reshape(%c, [4, -1])
    %y, %mask = dropout(%d, _, 0.5, is_test=true, mode="upscale_in_train")
    fetch(%mask, name="mask"))"));
}

TEST(Canonicalize, TurnsDownscalingDropoutIntoScale) {
  EXPECT_EQ(After({Canonicalize()}, On("f32[5]", "%y = dropout(%x, _, 0.25, is_test=true)")),
            "full scale");
}

TEST(Canonicalize, ComposesPermutations) {
  EXPECT_EQ(After({Canonicalize()}, On("f32[2,3,4,5]", R"(
    %a = transfer_layout(%x, src_layout=2, dst_layout=1)
    %y = transpose(%a, perm=[0, -1, 1, 2]))")),
            "");
  EXPECT_EQ(After({Canonicalize()}, On("f32[2,3,4]", R"(
    %a = transpose(%x, perm=[1, 2, 0])
    %y = transpose(%a, perm=[1, 2, 0]))")),
            "transpose");
}

TEST(Canonicalize, MovesUnitAxesByViews) {
  EXPECT_EQ(After({Canonicalize()}, On("f32[?,5,4,1]", "%y = transpose(%x, perm=[0, 3, 1, 2])")),
            "full_int_array squeeze full_int_array unsqueeze");
  ExpectUnchanged(Canonicalize(), On("f32[?,5,4,1]", "%y = transpose(%x, perm=[0, 3, 2, 1])"));
}

TEST(Canonicalize, FoldsATransposeOfTheLastAxesIntoMatmul) {
  EXPECT_EQ(After({Canonicalize()},
                  On("f32[2,3,3]",
                     "%t = transpose(%x, perm=[0, 2, 1])  %y = matmul(%t, %t, transpose_y=true)")),
            "matmul");
  ExpectUnchanged(Canonicalize(),
                  On("f32[3,3,3]", "%t = transpose(%x, perm=[1, 0, 2])  %y = matmul(%x, %t)"));
}

TEST(Canonicalize, DecidesControlFlowOnConstants) {
  EXPECT_EQ(After({Canonicalize()}, On("f32[3]", R"(
    %no = constant(value=bool[]{false})
    %a = if(%no) { %t = exp(%x) yield(%t) } { %u = tanh(%x) %v = assign(%u) yield(%v) }
    %y = while(%no, %a) { (%i: f32[3]) %j = relu(%i) yield(%no, %j) })")),
            "tanh");
}

TEST(PinLayouts, KeepsATransferRightWhenItsOperandIsSimplified) {
  EXPECT_EQ(After({PinLayouts(), Canonicalize()}, On("f32[2,3,4,5]", R"(
    %a = transfer_layout(%x, dst_layout=1)
    %b = reshape(%a, [2, 4, 5, 3])
    %y = transfer_layout(%b, dst_layout=1))")),
            "transpose");
}

TEST(Canonicalize, MovesATransposePastAViewThatKeepsItsNeighbours) {
  const auto after = [](const std::string& body) {
    return After({Canonicalize(), EliminateDeadCode()}, On("f32[?,?,?,4]", R"(
      %s = shape64(%x)
      %h = slice(%s, [1], [2], axes=[0])
      %w = slice(%s, [2], [3], axes=[0])
      %image = transpose(%x, perm=[0, 3, 1, 2]))" + body));
  };
  EXPECT_EQ(after(R"(%rows = flatten(%image, start_axis=2, stop_axis=3)
                     %y = transpose(%rows, perm=[0, 2, 1]))"),
            "flatten");
  EXPECT_EQ(after(R"(%rows = flatten(%image, start_axis=2, stop_axis=3)
                     %back = reshape(%rows, [0, 4, %w, %h])
                     %y = transpose(%back, perm=[0, 2, 3, 1]))"),
            "shape64 slice slice flatten flatten full full reshape");
  // If h were 0, it would copy the dim at its place.
  EXPECT_EQ(after("%y = reshape(%image, [0, 2, 2, %h, %w])"),
            "shape64 slice slice transpose reshape");
  EXPECT_EQ(after("%y = flatten(%image, start_axis=1, stop_axis=2)"), "transpose flatten");
}

TEST(Canonicalize, KeepsTheShapeOfAnEmptyViewOfATranspose) {
  for (const std::string batch : {"0", "%b"}) {
    const std::string text = On("f32[?,?,?,4]", R"(
      %s = shape64(%x)
      %b = slice(%s, [0], [1], axes=[0])
      %h = slice(%s, [1], [2], axes=[0])
      %w = slice(%s, [2], [3], axes=[0])
      %rows = flatten(%x, start_axis=1, stop_axis=2)
      %columns = transpose(%rows, perm=[0, 2, 1])
      %y = reshape(%columns, [)" + batch + ", 4, %h, %w])");
    EXPECT_THAT(After({Canonicalize(), EliminateDeadCode()}, text),
                ::testing::EndsWith("reshape transpose"));
    const phi::Executor before(Compile(text, 0));
    const phi::Executor after(Compile(text, 1));
    for (int64_t i = 0; i < 8; ++i) {
      const phi::Tensor x = phi::Random({i % 2 * 2, i / 2 % 2 * 3, i / 4 * 5, 4}, i);
      EXPECT_THAT(phi::Ok(after.Run({x}))[0], phi::TensorEq(phi::Ok(before.Run({x}))[0]));
    }
  }
}

TEST(Canonicalize, TakesATensorApartBeforeItsTranspose) {
  EXPECT_EQ(After({Canonicalize(), EliminateDeadCode()}, On("f32[?,3,2,4]", R"(
    %t = transpose(%x, perm=[2, 1, 0, 3])
    %parts = unbind(%t, axis=0)
    %a, %b = builtin.split(%parts)
    %y = transpose(%b, perm=[1, 0, 2]))")),
            "unbind");
}

TEST(Canonicalize, AsksNoTransposeForItsShape) {
  const std::string ops =
      After({Canonicalize(), EliminateDeadCode()},
            On("f32[?,3,?]", "%t = transpose(%x, perm=[2, 0, 1])  %y = shape(%t)"));
  EXPECT_THAT(ops, ::testing::Not(::testing::HasSubstr("transpose")));
}

TEST(FoldConstants, FoldsThroughLists) {
  EXPECT_EQ(After({FoldConstants(ReferenceKernels())}, On("f32[?,2]", R"(
    %w = parameter(name="w") : f32[4]
    %e = exp(%w)
    %halves = split_with_num(%e, 0, num=2)
    %y = add(%x, %x)
    %joined = stack(%halves)
    fetch(%joined, name="joined"))")),
            "add");
}

TEST(FoldConstants, FoldsAShortRange) {
  EXPECT_EQ(After({FoldConstants(ReferenceKernels())}, On("f32[2]", "%y = arange(0.0, 14.0, 1.5)")),
            "");
  ExpectUnchanged(FoldConstants(ReferenceKernels()), On("f32[2]", "%y = arange(0.0, 1e9, 1.0)"));
}

TEST(FoldConstants, LeavesWhatIsLargeOrFails) {
  ExpectUnchanged(FoldConstants(ReferenceKernels()), On("i64[2]", R"(
    %large = full(shape=[1000, 1000], value=1)
    %zero = constant(value=i64[]{0})
    %y = divide(%zero, %zero))"));
}

TEST(FoldShapes, ReplacesKnownDims) {
  EXPECT_EQ(After({FoldShapes()}, On("f32[?,6]", R"(
    %s = shape(%x)
    %y = slice(%s, [1], [2], axes=[0]))")),
            "");
}

TEST(FoldShapes, CopiesADimOnlyFromItsOwnPlace) {
  const std::string batch = "%s = shape64(%x)  %n = slice(%s, [0], [1], axes=[0])";
  EXPECT_EQ(After({FoldShapes()}, On("f32[?,6]", batch + "%y = reshape(%x, [%n, 2, 3])")),
            "reshape");
  ExpectUnchanged(FoldShapes(), On("f32[?,6]", batch + "%y = reshape(%x, [-1, %n])"));
}

constexpr const char* kSizes = R"(
  %s = shape64(%x)
  %b = slice(%s, [0], [1], axes=[0])
  %n = slice(%s, [1], [2], axes=[0])
)";

TEST(FoldShapes, TakesAProductOfDimsForTheRest) {
  const std::string rows = kSizes + std::string("%rows = multiply(%n, %b)");
  EXPECT_EQ(After({FoldShapes()}, On("f32[?,?,6]", rows + " %y = reshape(%x, [%rows, 2, 3])")),
            "reshape");
  // This one fails unless x is empty, and must go on failing.
  ExpectUnchanged(FoldShapes(), On("f32[?,?,6]", rows + " %y = reshape(%x, [%rows, 3])"));
}

TEST(FoldShapes, CopiesNoDimBesideAZeroThatMayBeASize) {
  const std::string text = kSizes + std::string("%y = reshape(%x, [%b, %n, 0, 6])");
  ExpectUnchanged(FoldShapes(), On("f32[?,?,1,?,6]", text));
  EXPECT_EQ(After({FoldShapes()}, On("f32[?,?,?,2,3]", text)), "reshape");
}

TEST(FoldShapes, KeepsAQuotientThatMayBeRounded) {
  ExpectUnchanged(FoldShapes(), On("f32[?,?]", kSizes + std::string(R"(
    %two = constant(value=i64[1]{2})
    %half = floor_divide(%n, %two)
    %y = reshape(%x, [%b, 2, %half]))")));
}

TEST(FoldShapes, SeesThroughArithmeticThatCancels) {
  EXPECT_EQ(After({FoldShapes(), Canonicalize()}, On("f32[?,?]", kSizes + std::string(R"(
    %more = scale(%n, 2.0, bias=2)
    %two = constant(value=i64[1]{2})
    %half = floor_divide(%more, %two)
    %same = scale(%half, 1.0, bias=-1)
    %y = reshape(%x, [%b, %same]))"))),
            "");
  ExpectUnchanged(FoldShapes(), On("f32[?,?]", kSizes + std::string("%y = scale(%n, 0.5)")));
}

TEST(Cse, MergesEqualOpsAndThenTheirUsers) {
  EXPECT_EQ(After({EliminateCommonSubexpressions()}, On("f32[?]", R"(
    %a = scale(%x, 2.0)
    %b = scale(%x, 2.0)
    %c = relu(%a)
    %d = relu(%b)
    %y = add(%c, %d))")),
            "scale relu add");
}

TEST(Cse, SwapsTheOperandsOfCommutativeOpsAlone) {
  const auto both_ways = [](const std::string& op) {
    return On("f32[?]", "%e = exp(%x)  %a = " + op + "(%x, %e)  %b = " + op +
                            "(%e, %x)  %y = maximum(%a, %b)");
  };
  EXPECT_EQ(After({EliminateCommonSubexpressions()}, both_ways("add")), "exp add maximum");
  ExpectUnchanged(EliminateCommonSubexpressions(), both_ways("subtract"));
}

TEST(Cse, TellsAttributesAndScopesApart) {
  ExpectUnchanged(EliminateCommonSubexpressions(), On("f32[?]", R"(
    %p = data(name="p") : bool[]
    %a = leaky_relu(%x, negative_slope=0.0)
    %b = leaky_relu(%x, negative_slope=-0.0)
    %c = if(%p) { %t = exp(%x) yield(%t) } { %t = exp(%x) yield(%t) }
    %y = exp(%x))"));
}

TEST(DeadCode, ErasesChainsAndRegionsButNoInput) {
  EXPECT_EQ(After({EliminateDeadCode()}, On("f32[?]", R"(
    %p = data(name="p") : bool[]
    %a = exp(%x)
    %b = if(%p) { %t = tanh(%a) yield(%t) } { yield(%a) }
    %y = if(%p) { %unused = abs(%x) yield(%x) } { %t = relu(%x) yield(%t) })")),
            "relu if");
  ExpectUnchanged(EliminateDeadCode(), On("f32[?]", "%y = exp(%x)"));
}

TEST(FreezeParameters, RefusesAMissingOrWrongValue) {
  const auto program = ParseWithWeights(R"(%w = parameter(name="w") : f32[4])");
  program->parameters()["w"] = phi::F32({1, 2});
  EXPECT_EQ(phi::ErrorOf(FreezeParameters().run(*program)),
            "parameter 'w' is float32 [2], but the program takes float32 [4]");
  program->parameters().clear();
  EXPECT_EQ(phi::ErrorOf(FreezeParameters().run(*program)), "parameter 'w' has no value");
}

}  // namespace
}  // namespace proa::passes
