#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"

namespace proa::passes {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// `body` turns the values here into %y.
std::string Optimized(const std::string& values, const std::string& body) {
  return After(InferencePipeline(2, CpuTarget()), values + body + "\nfetch(%y, name=\"y\")");
}

constexpr const char* kHeads = R"(
  %q = data(name="q") : f32[?,2,5,4]
  %k = data(name="k") : f32[?,2,5,4]
  %v = data(name="v") : f32[?,2,5,3]
  %mask = data(name="mask") : f32[5,5]
  %scores = matmul(%q, %k, transpose_y=true)
)";

TEST(FuseAttention, TakesAScaleAndAMask) {
  for (const char* weights : {
           "%p = softmax(%scores)",
           "%root = constant(value=f32[]{2.236})  %a = divide(%scores, %root)  %p = softmax(%a)",
           "%a = scale(%scores, 0.5)  %b = add(%mask, %a)  %p = softmax(%b, axis=3)",
           R"(%a = scale(%q, 0.5)  %t = transpose(%k, perm=[0, 1, 3, 2])
              %b = matmul(%a, %t)  %p = softmax(%b))",
       }) {
    const std::string ops = Optimized(kHeads, weights + std::string(" %y = matmul(%p, %v)"));
    EXPECT_THAT(ops, HasSubstr("fused_attention"));
    EXPECT_THAT(ops, Not(HasSubstr("matmul")));
  }
}

TEST(FuseAttention, LeavesNearMisses) {
  for (const char* body : {
           "%p = softmax(%scores, axis=2)  %y = matmul(%p, %v)",
           "%p = softmax(%scores)  %y = matmul(%p, %v, transpose_x=true)",
           R"(%p = softmax(%scores)  %y = matmul(%p, %v)  fetch(%p, name="p"))",
           "%a = tanh(%scores)  %p = softmax(%a)  %y = matmul(%p, %v)",
           "%a = add(%scores, %mask)  %b = scale(%a, 0.5)  %p = softmax(%b)  %y = matmul(%p, %v)",
       }) {
    EXPECT_THAT(Optimized(kHeads, body), Not(HasSubstr("attention")));
  }
}

constexpr const char* kMasks = R"(
  %zero = constant(value=f32[]{0})
  %never = constant(value=f32[]{-inf})
  %low = constant(value=f32[]{-1.5})
  %seen = greater_than(%mask, %zero)
  %ones = full(shape=[5, 5], value=1, dtype=bool)
  %lower = tril(%ones)
  %nevers = full(shape=[1, 5, 5], value=-inf, dtype=f32)
)";

std::string Masked(const std::string& scores) {
  return Optimized(absl::StrCat(kHeads, kMasks), scores + " %p = softmax(%s)  %y = matmul(%p, %v)");
}

TEST(FuseAttention, TakesSeveralMasksOrOneOfBools) {
  for (const char* scores : {
           "%a = add(%scores, %mask)  %m = tanh(%mask)  %s = add(%m, %a)",
           "%s = where(%seen, %scores, %low)",
           "%s = masked_fill(%scores, %seen, %low)",
           "%a = where(%seen, %scores, %low)  %s = where(%lower, %a, %never)",
           "%a = add(%scores, %mask)  %s = where(%lower, %a, %never)",
           "%s = where(%lower, %scores, %low)",
           "%wide = tril(%ones, diagonal=1)  %s = where(%wide, %scores, %never)",
           "%m = triu(%nevers, diagonal=2)  %s = add(%scores, %m)",
       }) {
    EXPECT_THAT(Masked(scores), HasSubstr("fused_attention")) << scores;
  }
  for (const char* scores : {
           "%a = where(%lower, %scores, %never)  %s = where(%seen, %a, %low)",
           "%a = add(%scores, %mask)  %s = where(%seen, %a, %low)",
           "%a = where(%seen, %scores, %low)  %s = add(%a, %mask)",
           "%s = where(%seen, %scores, %mask)",
       }) {
    EXPECT_THAT(Masked(scores), Not(HasSubstr("fused_attention"))) << scores;
  }
}

TEST(FuseAttention, BuildsNoCausalMask) {
  constexpr const char* kAnyLength = R"(
    %x = data(name="x") : f32[2,3,?,4]
    %scores = matmul(%x, %x, transpose_y=true)
    %p = fused_softmax_mask_upper_triangle(%scores)
    %y = matmul(%p, %x))";
  const std::string ops = Optimized("", kAnyLength);
  EXPECT_THAT(ops, HasSubstr("fused_attention"));
  EXPECT_THAT(ops, Not(HasSubstr("tril")));
  EXPECT_THAT(Masked("%m = triu(%nevers, diagonal=1)  %a = add(%scores, %m)  %s = add(%a, %mask)"),
              Not(HasSubstr("add")));
}

TEST(FuseAttention, ReadsSharedHeadsOnce) {
  constexpr const char* kGrouped = R"(
    %q = data(name="q") : f32[?,6,5,4]
    %k = data(name="k") : f32[?,2,7,4]
    %v = data(name="v") : f32[?,7,3,4]
    %values = repeat_interleave(%v, repeats=2, axis=2)
    %heads = transpose(%values, perm=[0, 2, 1, 3])
  )";
  const auto with = [&](const std::string& keys) {
    return Optimized(kGrouped, keys + R"(
      %scores = matmul(%q, %keys, transpose_y=true)  %p = softmax(%scores)  %y = matmul(%p, %heads))");
  };
  const std::string shared = with("%keys = repeat_interleave(%k, repeats=3, axis=1)");
  EXPECT_THAT(shared, HasSubstr("fused_attention"));
  EXPECT_THAT(shared, Not(HasSubstr("tile")));
  // Here the heads that share a key are not neighbours.
  EXPECT_THAT(with(R"(%a = unsqueeze(%k, [1])  %b = tile(%a, [1, 3, 1, 1, 1])
                      %keys = flatten(%b, start_axis=1, stop_axis=2))"),
              HasSubstr("tile"));
}

TEST(FuseAttention, TakesASingleHeadAndAMaskOfReshapedScores) {
  constexpr const char* kSingle = R"(
    %x = data(name="x") : f32[6,5,4]
    %bias = data(name="bias") : f32[6,1,5]
    %windows = data(name="windows") : f32[3,1,5,5]
    %scores = matmul(%x, %x, transpose_y=true)
  )";
  for (const char* scores : {
           "%s = add(%scores, %bias)",
           R"(%a = add(%scores, %bias)  %b = reshape(%a, [3, 2, 5, 5])  %c = add(%b, %windows)
              %s = reshape(%c, [6, 5, 5]))",
       }) {
    const std::string ops =
        Optimized(kSingle, absl::StrCat(scores, " %p = softmax(%s)  %y = matmul(%p, %x)"));
    EXPECT_THAT(ops, HasSubstr("fused_attention"));
    EXPECT_THAT(ops, Not(HasSubstr("transpose")));
  }
}

TEST(FuseAttention, ReadsACacheWhereItLies) {
  EXPECT_EQ(Optimized("", R"(
    %q = data(name="q") : f32[2,3,1,4]
    %cache = data(name="cache") : f32[2,3,?,4]
    %scores = matmul(%q, %cache, transpose_y=true)
    %p = softmax(%scores)
    %y = matmul(%p, %cache))"),
            "squeeze unsqueeze fused_attention squeeze unsqueeze");
}

TEST(FuseAttention, CopiesEachPartOfAJointProjectionOnce) {
  EXPECT_EQ(Optimized("", R"(
    %x = data(name="x") : f32[?,5,3,2,4]
    %t = transpose(%x, perm=[2, 0, 3, 1, 4])
    %q = slice(%t, [0], [1], axes=[0], decrease_axis=[0])
    %k = slice(%t, [1], [2], axes=[0], decrease_axis=[0])
    %v = slice(%t, [2], [3], axes=[0], decrease_axis=[0])
    %scores = matmul(%q, %k, transpose_y=true)
    %p = softmax(%scores)
    %o = matmul(%p, %v)
    %y = transpose(%o, perm=[0, 2, 1, 3]))"),
            "slice slice slice fused_attention");
}

}  // namespace
}  // namespace proa::passes
