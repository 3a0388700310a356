#include "proa/tools/opgen/schema.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace proa::opgen {
namespace {

using ::testing::StartsWith;

std::string ErrorIn(const std::string& text) {
  return std::string(ParseFamily("ops/my.yaml", text).status().message());
}

// The error in an op that is valid but for `entry`, which is on line 6.
std::string ErrorWith(std::string_view entry) {
  return ErrorIn(absl::StrCat(
      "dialect: mine\nops:\n  - op: twice\n    doc: 2x.\n    outputs: [out]\n    ", entry, "\n"));
}

TEST(SchemaTest, ReadsAFamily) {
  const absl::StatusOr<Family> family = ParseFamily("ops/my.yaml", R"(
dialect: mine
ops:
  - op: cut
    doc: >
      Cuts x.
    inputs: [x_in, {name: sizes, kind: int_array}, {name: axis, kind: scalar, literal: int32}]
    attributes: {mode: str, gain: {type: f32, default: 0.5}, pads: {type: "i64[]", default: [1, 2]}}
    outputs: [{name: out, kind: tensors}]
    kernel_input: sizes
    layout: {images: [x_in], axes: axis, format: mode}
    legacy: {op: cut2, inputs: {sizes: {list: SizeList}}, attributes: {gain: alpha}}
)");
  ASSERT_TRUE(family.ok()) << family.status();
  EXPECT_EQ(family->name, "my");
  const Op& op = family->ops.at(0);
  EXPECT_EQ(op.doc, "Cuts x.");
  EXPECT_EQ(op.kernel_input, 1);
  EXPECT_EQ(op.layout.images, 1U);
  EXPECT_EQ(op.layout.axes, 2);
  EXPECT_EQ(op.layout.format, "mode");
  EXPECT_EQ(op.legacy_name, "cut2");
  EXPECT_EQ(op.inputs.at(0).legacy_slot, "XIn");
  EXPECT_TRUE(op.inputs.at(1).decides_shape);
  EXPECT_EQ(op.inputs.at(1).legacy_list_slot, "SizeList");
  EXPECT_EQ(op.inputs.at(1).legacy_attribute, "sizes");
  EXPECT_FALSE(op.inputs.at(2).decides_shape);
  EXPECT_EQ(op.inputs.at(2).literal_dtype, "int32");
  EXPECT_FALSE(op.attributes.at(0).default_text);
  EXPECT_EQ(op.attributes.at(1).cpp_default, "0x1p-1F");
  EXPECT_EQ(op.attributes.at(1).legacy_name, "alpha");
  EXPECT_EQ(op.attributes.at(2).cpp_default, "{1, 2}");
}

TEST(SchemaTest, AMistakeInAnOpNamesItsFileAndLine) {
  const struct {
    std::string_view entry;
    std::string_view message;
  } mistakes[] = {
      {"input: [x]", "unknown key 'input'; expected one of: op, doc, inputs"},
      {"doc: Again.", "the key 'doc' is used twice"},
      {"inputs: x", "expected a list"},
      {"inputs: [X]", "'X' must be a lower_case name"},
      {"inputs: [x, x]", "the name 'x' is used twice"},
      {"inputs: [{kind: scalar}]", "'name' is missing"},
      {"inputs: [{name: x, kind: list}]", "unknown kind 'list'"},
      {"inputs: [{name: x, optional: perhaps}]", "this value has the wrong type"},
      {"inputs: [{name: x, literal: float}]", "unknown dtype 'float'"},
      {"attributes: [a]", "expected a mapping"},
      {"attributes: {out: i32}", "the name 'out' is used twice"},
      {"attributes: {a: int}", "unknown type 'int'"},
      {"attributes: {a: {default: 1}}", "'type' is missing"},
      {"attributes: {a: {type: i32, default: 0.5}}", "this value has the wrong type"},
      {"attributes: {a: {type: i32, default: 3000000000}}", "this value has the wrong type"},
      {"attributes: {a: {type: f32, default: .inf}}", "a default must be finite"},
      {"attributes: {a: {type: 'i64[]', default: 1}}", "expected a list"},
      {"attributes: {a: {type: i64, saved: i16}}", "unknown saved type 'i16'"},
      {"attributes: {a: {type: i64, saved: 'i32[]'}}",
       "an attribute of type i64 cannot be saved as i32[]"},
      {"inputs: [{name: x, overwrites: x}]", "unknown key 'overwrites'"},
      {"traits: [pure]", "unknown trait 'pure'"},
      {"traits: [view]", "this trait needs an input"},
      {"layout: {images: [y]}", "the op has no input 'y'"},
      {"layout: {images: []}", "'images' must name an input"},
      {"kernel_input: y", "the op has no input 'y'"},
      {"legacy: {inputs: {}}", "'op' is missing"},
      {"legacy: {op: a, outputs: {y: Y}}", "the op has no output 'y'"},
      {"legacy: {op: a, attributes: {b: c}}", "the op has no attribute 'b'"},
      {"inputs: [x}", "illegal flow end"},
  };
  EXPECT_EQ(ErrorWith("inputs: [x]"), "");
  for (const auto& [entry, message] : mistakes) {
    EXPECT_THAT(ErrorWith(entry), StartsWith(absl::StrCat("ops/my.yaml:6: ", message)));
  }
}

TEST(SchemaTest, AMistakeInAFamilyNamesItsFileAndLine) {
  const std::string start = "dialect: mine\nops:\n  - {op: a, doc: A., outputs: [out]}\n";
  EXPECT_EQ(ErrorIn(""), "ops/my.yaml:1: expected a mapping");
  EXPECT_EQ(ErrorIn("ops: []"), "ops/my.yaml:1: 'dialect' is missing");
  EXPECT_EQ(ErrorIn(start + "  - {op: b, outputs: [out]}"), "ops/my.yaml:4: 'doc' is missing");
  EXPECT_EQ(ErrorIn(start + "  - {op: b, doc: B., outputs: []}"),
            "ops/my.yaml:4: an op needs an output");
  EXPECT_EQ(ErrorIn(start + "  - {op: b, doc: B., outputs: [{name: y, overwrites: x}]}"),
            "ops/my.yaml:4: the op has no input 'x'");
  EXPECT_EQ(ErrorIn(start + "  - {op: a, doc: A., outputs: [out]}"),
            "ops/my.yaml:4: op 'a' is defined twice");
  EXPECT_THAT(ErrorIn(start + "  - {op: b, doc: B., outputs: [{name: y, kind: scalar}]}"),
              StartsWith("ops/my.yaml:4: unknown kind 'scalar'"));
}

TEST(SchemaTest, CamelCase) { EXPECT_EQ(CamelCase("conv2d_transpose"), "Conv2dTranspose"); }

TEST(ParseFamily, ReadsThePositionalForm) {
  const std::string op = R"(
dialect: pd_op
ops:
  - op: cut
    doc: Cuts.
    inputs: [x, {name: starts, kind: int_array}]
    attributes: {axes: "i64[]", ours: {type: bool, default: false, saved: none}}
    outputs: [out, rest]
)";
  const auto read = [&](const std::string& more) {
    return ParseFamily("f.yaml", op + more).value().ops[0].c_ops.value_or(Positional{});
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(read("").arguments, (Names{"x", "starts", "axes"}));
  EXPECT_EQ(read("").returns, (Names{"out", "rest"}));
  EXPECT_EQ(read("    c_ops: {arguments: [x, axes, _hint]}").arguments,
            (Names{"x", "axes", "_hint"}));
  EXPECT_EQ(read("    c_ops: false").returns, Names{});
  EXPECT_THAT(ParseFamily("f.yaml", op + "    c_ops: {returns: [y]}").status().message(),
              ::testing::HasSubstr("'y' is not among: out, rest"));
}

}  // namespace
}  // namespace proa::opgen
