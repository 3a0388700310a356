#include "proa/passes/simplify/hoist_invariants.h"

#include <string>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

// A loop of up to three rounds, in which `body` turns %sum and %kept into %next.
std::string Loop(const std::string& first_condition, const std::string& body) {
  return absl::Substitute(R"(
    %x = data(name="x") : f32[?,2]
    %n = data(name="n") : i64[]
    %zero = constant(value=i64[]{0})
    %three = constant(value=i64[]{3})
    %go = $0
    %i2, %y, %same = while(%go, %zero, %x, %x) { (%i: i64[], %sum: f32[?,2], %kept: f32[?,2])
      $1
      %i1 = scale(%i, 1, bias=1)
      %again = less_than(%i1, %three)
      yield(%again, %i1, %next, %kept)
    }
    fetch(%y, name="y")
    fetch(%same, name="same"))",
                          first_condition, body);
}

constexpr const char* kAlways = "constant(value=bool[]{true})";

TEST(HoistInvariants, MovesWhatReadsOnlyValuesThatDoNotChange) {
  EXPECT_EQ(
      After({HoistInvariants()}, Loop(kAlways,
                                      "%a = add(%sum, %x)  %b = tanh(%kept)  %c = multiply(%b, %x)"
                                      "%next = subtract(%a, %c)")),
      "tanh multiply add subtract scale less_than while");
}

TEST(HoistInvariants, LeavesWhatChangesAndWhatIsRandom) {
  ExpectUnchanged(HoistInvariants(), Loop(kAlways, "%next = tanh(%sum)"));
  ExpectUnchanged(HoistInvariants(),
                  Loop(kAlways, "%noise = bernoulli(%x)  %next = add(%sum, %noise)"));
}

TEST(HoistInvariants, RunsNothingForALoopOfNoRounds) {
  const std::string text =
      Loop("less_than(%n, %three)", "%row = gather(%x, %n, 0)  %next = add(%sum, %row)");
  const phi::Executor executor(Compile(text, 1));
  const phi::Tensor x = phi::Tensor::Of<float>({1, 2}, {1, 2});
  const auto run = [&](int64_t n) { return executor.Run({x, phi::Tensor::Of<int64_t>({n}, {})}); };
  EXPECT_THAT(phi::Ok(run(0))[0], phi::TensorEq(phi::Tensor::Of<float>({4, 8}, {1, 2})));
  EXPECT_THAT(phi::Ok(run(7))[0], phi::TensorEq(x));
  EXPECT_FALSE(run(2).ok());
  EXPECT_EQ(After({HoistInvariants()},
                  Loop("less_than(%n, %three)", "%a = tanh(%x)  %next = add(%sum, %a)")),
            "less_than tanh add scale less_than while if");
}

TEST(HoistInvariants, FindsNoFaultInAnOpThatNeverRuns) {
  const phi::Executor executor(Compile(R"(
    %x = data(name="x") : f32[2]
    %go = data(name="go") : bool[]
    %nine = constant(value=i64[1]{9})
    %y, %same = while(%go, %x, %nine) { (%sum: f32[?], %k: i64[1])
      %best, %indices = topk(%x, %k)
      %stop = logical_not(%go)
      yield(%stop, %best, %k)
    }
    fetch(%y, name="y"))",
                                       2));
  const phi::Tensor x = phi::F32({1, 2});
  const auto run = [&](bool go) { return executor.Run({x, phi::Tensor::Of<bool>({go}, {})}); };
  EXPECT_THAT(phi::Ok(run(false))[0], phi::TensorEq(x));
  EXPECT_FALSE(run(true).ok());
}

}  // namespace
}  // namespace proa::passes
