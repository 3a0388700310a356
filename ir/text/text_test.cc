#include <random>
#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/testing/tensors.h"

namespace proa::ir {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::testing::HasSubstr;

// Programs saved in this form must open in every later release.
constexpr const char* kVersion1 = R"(proa 1
%0 = data(name="图 \"x\"\n") : f32[?0,4,?1,2] @"op 0"
%1 = parameter(name="w") : f32[4]
%2 = constant(value=f32[4]{0.1, -0.0, inf, nan}) : f32[4]
%3 = constant(value=c64[1]{1.0, -2.5}) : c64[1]
%4 = constant(value=i64[]{-9223372036854775808}) : i64[]
%5 = constant(value=bool[]{true}) : bool[]
%6 = transfer_layout(%0, dst_layout=1) : f32[?0,?1,2,4]@nhwc
%7, %8, %9 = layer_norm(%6, _, %1, epsilon=1e-06, begin_norm_axis=3) : f32[?0,?1,2,4]@nhwc, f32[?0,?1,2], f32[?0,?1,2]
%10 = full(shape=[1], value=1, dtype=i32) : i32[1]
%11 = split_with_num(%0, %10, num=2) : [f32[?0,2,?1,2], f32[?0,2,?1,2]]
%12 = builtin.slice(%11, index=1) : f32[?0,2,?1,2]
%13 = while(%5, %1) : f32[*] { (%14: f32[*])
  %15 = if(%5) : f32[*] {
    yield(%14)
  } {
    yield(%12)
  }
  yield(%5, %15)
}
fetch(%13, name="y")
)";

std::string Reprinted(std::string_view text) { return Print(*Ok(Parse(text, StandardOps()))); }
std::string Error(std::string_view text) { return ErrorOf(Parse(text, StandardOps())); }

TEST(Text, RoundTrips) {
  // A bare name finds an op in any dialect.
  EXPECT_EQ(Reprinted(kVersion1),
            absl::StrReplaceAll(kVersion1, {{"transfer_layout", "proa.transfer_layout"}}));
}

TEST(Text, OpensOpsAsTheyWereReleased) {
  const std::string inputs = R"(
    %x = data(name="x") : f32[2]
    %rate = data(name="rate") : f64[1]
    %b1 = data(name="b1") : f32[1]
    %b2 = data(name="b2") : f32[1])";
  for (const std::string op : {"adam", "adamw"}) {
    const std::string released =
        "%p, %m, %v, %c1, %c2 = " + op +
        R"((%x, %x, %rate, %x, %x, %b1, %b2) : f32[2], f32[2], f32[2], f32[1], f32[1])";
    const std::string present =
        "%p, %m, %v, %most, %c1, %c2 = " + op + "(%x, %x, %rate, %x, %x, _, %b1, %b2)";
    const std::string_view fetches = R"( fetch(%v, name="v") fetch(%c2, name="c2"))";
    EXPECT_EQ(Reprinted(absl::StrCat("proa 1", inputs, released, fetches)),
              Reprinted(absl::StrCat(inputs, present, fetches)));
  }
  EXPECT_THAT(Reprinted(inputs + " %y = pd_op.sum_to(%x, [1])"), HasSubstr("proa.sum_to("));
}

TEST(Text, TakesLiteralsNamesCommentsAndWindowsFiles) {
  EXPECT_EQ(Reprinted("\xEF\xBB\xBF# Twice.\r\n%x = data(name=\"x\") : float32[?n]\r\n%y = "
                      "concat([%x, %x], 0)\r\n"),
            R"(proa 2
%0 = data(name="x") : f32[?0]
%1 = combine(%0, %0) : [f32[?0], f32[?0]]
%2 = full(shape=[1], value=0, dtype=i32) : i32[1]
%3 = concat(%1, %2) : f32[2*?0]
)");
}

TEST(Text, WritesRecordsAndChains) {
  const std::string inputs = R"(proa 1
%0 = data(name="x") : f32[1,4,4,2]
%1 = data(name="w") : f32[2,1,1,1]
%2 = combine(%0) : [f32[1,4,4,2]]
%3 = combine(%1, %1) : [f32[2,1,1,1], f32[2,1,1,1]]
%4, %5 = proa.fused_conv_block(%2, %3, stages=)";
  const std::string block =
      inputs +
      R"([{strides=[2, 2], groups=2, epilogue="swish $0"}, {groups=2}]) : f32[1,2,2,2]@nhwc, u8[0]
)";
  EXPECT_EQ(Reprinted(block), block);
  EXPECT_THAT(Error(inputs + "[{group=2}])"), HasSubstr("a stage with an unknown field 'group'"));
  EXPECT_THAT(Error(inputs + R"([{epilogue="cos $0"}]))"), HasSubstr("'cos $0', is malformed"));
  EXPECT_THAT(Error(inputs + "[1])"), HasSubstr("must be a list of records, but is a list"));
  std::string deep = inputs;
  for (int i = 0; i < 100; ++i) deep += "{a=";
  EXPECT_THAT(Error(deep), HasSubstr("records nest deeper than the limit"));
}

// How a dim of ?a and ?b is printed.
std::string Canonical(const std::string& dim) {
  const std::string text = Reprinted("%x = data(name=\"x\") : f32[?a,?b,?]\n" +
                                     ("%y = relu(%x) : f32[?a,?b," + dim + "]"));
  EXPECT_EQ(Reprinted(text), text);
  const size_t start = text.rfind("[?0,?1,") + 7;
  return text.substr(start, text.rfind(']') - start);
}

TEST(Text, PrintsExpressionsInOneForm) {
  EXPECT_EQ(Canonical("1 + ?b + ?a"), "?0 + ?1 + 1");
  EXPECT_EQ(Canonical("(?a + 1) - 1"), "?0");
  EXPECT_EQ(Canonical("?b * ?a * 8"), "8*?0*?1");
  EXPECT_EQ(Canonical("?a*?b*8/?b"), "8*?0");
  EXPECT_EQ(Canonical("(?a + 3)/2*?b"), "((?0 + 1)/2)*?1 + ?1");
  EXPECT_EQ(Canonical("?a*?b/3"), "?0*?1/3");
  EXPECT_EQ(Canonical("max(5, ?a)"), "max(?0 - 5, 0) + 5");
  EXPECT_EQ(Canonical("?a - ?b"), "max(?0 - ?1, 0)");  // No dim is negative.
  EXPECT_EQ(Canonical("?a/?b"), "?3");
  EXPECT_EQ(Canonical("?seq-len"), "?3");  // A name, as in version 1.
}

TEST(Text, RefusesMalformedExpressions) {
  const auto error = [](const std::string& dim) {
    return Error("%x = data(name=\"x\") : f32[" + dim + "]");
  };
  EXPECT_EQ(error("?n +"), "line 1: expected a dim, but found ']'");
  EXPECT_EQ(error("max(?n)"), "line 1: expected ',', but found ')'");
  EXPECT_EQ(error("?n/0"), "line 1: a dim is divided by 0");
  EXPECT_EQ(error("?n - (?n + 1)"), "line 1: a dim cannot be -1");
  EXPECT_THAT(error(std::string(100000, '(')), HasSubstr("nests deeper than the limit"));
}

TEST(Text, ElidesLargeConstantsOnRequest) {
  const std::string elided = Print(*Ok(Parse(kVersion1, StandardOps())), {.max_elements = 3});
  EXPECT_THAT(elided, HasSubstr("f32[4]{...}"));
  EXPECT_EQ(Error(elided), "line 4: this constant was printed without its elements");
}

TEST(Text, SaysWhatIsWrongAndWhere) {
  const std::string x = "%x = data(name=\"x\") : f32[2]\n";
  EXPECT_EQ(Error(x + "%y = rellu(%x)"), "line 2: unknown op 'rellu'");
  EXPECT_THAT(Error(x + "%y = proa.fused_separable_conv2d(%x)"),
              HasSubstr("optimize the model again"));
  EXPECT_EQ(Error(x + "%y = relu(%z)"), "line 2: %z is not defined here");
  EXPECT_EQ(Error(x + "%x = relu(%x)\n\n"), "line 2: %x is defined twice");
  EXPECT_EQ(Error(x + "%y = relu(%x"), "line 2: expected ')', but the text ends");
  EXPECT_EQ(Error(x + "%y = relu(%x, axis=1)"), "line 2: relu: has no attribute 'axis'");
  EXPECT_EQ(Error(x + "%y = relu(%x) : f32[3]"),
            "line 2: a result is written as f32[3], but is f32[2]");
  EXPECT_EQ(Error(x + "%y = add(%x)"), "line 2: add: input 'y' is missing");
  EXPECT_EQ(Error(x + "%y = relu(%x, %x)"), "line 2: relu: takes 1 inputs, but has 2");
  EXPECT_EQ(Error(x + "%y = stack(%x)"),
            "line 2: stack: input 'x' must be a list, but is a tensor");
  EXPECT_EQ(Error(x + "yield(%x)"), "yield: may only end a region");
  EXPECT_EQ(Error(x + "if(%x) { yield() } { yield() }"),
            "line 2: if: its condition must be one bool, but is float32 [2]");
  EXPECT_EQ(Error("%x = data(name=\"x\")"),
            "line 1: data: needs one result, with a stated tensor type");
  EXPECT_THAT(Error("proa 3"), HasSubstr("version 3 of text IR"));
  EXPECT_THAT(Error("%c = constant(value=f32[99999999999,99999999999]{})"),
              HasSubstr("past the limit"));

  const std::string p = x + "%p = data(name=\"p\") : bool[]\n";
  EXPECT_EQ(Error(p + "if(%p) { yield(%x) } { yield(%p) }"),
            "line 3: if: value 0 is float32 on one path and bool on another");
  EXPECT_EQ(Error(p + "if(%p) { } { yield() }"), "line 3: if: a region must end in a yield");
  std::string deep = p;
  for (int i = 0; i < 1000; ++i) deep += "if(%p) {";
  EXPECT_THAT(Error(deep), HasSubstr("nest deeper than the limit"));
}

TEST(Text, DamagedTextIsAnErrorOrAProgramThatRoundTrips) {
  const std::string whole = kVersion1;
  std::mt19937 bits(7);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string text = whole;
    const size_t at = bits() % text.size();
    const std::string piece = whole.substr(bits() % whole.size(), bits() % 4);
    text.replace(at, i % 10 == 0 ? std::string::npos : bits() % 4, piece);
    const auto program = Parse(text, StandardOps());
    refused += program.ok() ? 0 : 1;
    if (!program.ok()) continue;
    const std::string printed = Print(**program);
    EXPECT_EQ(Reprinted(printed), printed);
  }
  EXPECT_GT(refused, 1500);
}

}  // namespace
}  // namespace proa::ir
