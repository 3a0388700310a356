#include "proa/tools/opgen/emit_python.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// An op whose `python` key is on line 8.
absl::StatusOr<Family> FamilyWith(std::string_view python) {
  return ParseFamily("my.yaml", absl::StrCat(R"(dialect: mine
ops:
  - op: mix
    doc: 'Mixes "x" and y.'
    inputs: [x, y, {name: mask, optional: true}]
    attributes: {axes: {type: "i64[]", default: [1]}, dtype: {type: dtype, default: undefined}}
    outputs: [out, {name: parts, kind: tensors}]
    python: )",
                                             python, "\n"));
}

// The module, or the error.
std::string Module(std::string_view python, std::string_view package = "tensor") {
  const absl::StatusOr<Family> family = FamilyWith(python);
  if (!family.ok()) return std::string(family.status().message());
  const absl::StatusOr<std::string> text = PythonModule({*family}, package);
  return text.ok() ? *text : std::string(text.status().message());
}

TEST(PythonModule, FollowsTheOpByDefault) {
  EXPECT_THAT(Module("true"),
              AllOf(HasSubstr("def mix(x: Tensor, y: Tensor, mask: Tensor | None = None, axes: "
                              "Sequence[int] = (1,), dtype: DTypeLike | None = None, name: str | "
                              "None = None) -> Tensor:\n    \"\"\"Mixes \\\"x\\\" and y.\"\"\"\n"
                              "    return ops.mix(x, y, mask, axes=axes, dtype=None if dtype is "
                              "None else to_dtype(dtype))\n"),
                    HasSubstr("\"mix\",\n"), HasSubstr("    mix = mix\n")));
}

TEST(PythonModule, TakesASignatureAndExpressions) {
  EXPECT_THAT(
      Module(R"yaml({signature: "a, b, *, at: tuple[int, int] = (0, 1)", returns: [parts, out],
                         call: {
x:
  a, y : b, axes : listed(at)}})yaml"),
      AllOf(HasSubstr("def mix(a: Tensor, b: Tensor, *, at: tuple[int, int] = (0, 1)) -> "
                      "tuple[list[Tensor], Tensor]:"),
            HasSubstr("ops.mix.all(a, b, None, axes=listed(at))"),
            HasSubstr("= outputs[1], outputs[0]")));
}

TEST(PythonModule, PromotesAllButWhatIsWrittenInPlace) {
  EXPECT_THAT(Module("{signature: 'x, y, out=None', in_place: true, synonyms: [blend]}\n"
                     "    promote: widest"),
              AllOf(HasSubstr("x, y = widened(x, y)\n    return deliver(ops.mix(x, y, None), out)"),
                    HasSubstr("def mix_(x: Tensor, y: Operand) -> Tensor:"),
                    HasSubstr("\"\"\"\n    return ops.mix.inplace(x, assignable(x, y), None)"),
                    HasSubstr("blend = mix\nblend_ = mix_\n")));
}

TEST(PythonModule, ComputesAnOperatorsOperandOnce) {
  EXPECT_THAT(Module("{signature: 'x, y: Operand', call: {y: 2 * y}, operator: '+'}"),
              HasSubstr("    y = 2 * y\n    return left_operand(x, y) + y\n"));
}

TEST(PythonModule, DefinesAFunctionOnce) {
  constexpr std::string_view kShared = "{in: [Tensor, linalg]}";
  EXPECT_THAT(Module(kShared), AllOf(HasSubstr("def mix("), Not(HasSubstr("\"mix\","))));
  EXPECT_THAT(Module(kShared, "linalg"),
              AllOf(HasSubstr("from proa.tensor._generated import mix\n"), HasSubstr("\"mix\","),
                    Not(HasSubstr("def "))));
  EXPECT_THAT(Module(kShared, "nn.functional"), Not(HasSubstr("mix")));
  EXPECT_THAT(Module("{in: [proa]}"), Not(HasSubstr("mix = mix")));
  EXPECT_THAT(Module("[{}, {}]"), HasSubstr("both define proa.tensor.mix"));
}

TEST(PythonModule, AMistakeNamesItsFileAndLine) {
  const struct {
    std::string_view python;
    std::string_view message;
  } mistakes[] = {
      {"false", "unknown value 'false'"},
      {"{method: true}", "unknown key 'method'"},
      {"{in: [F]}", "unknown place 'F'"},
      {"{signature: x}", "nothing gives 'y'"},
      {"{signature: 'x, y, z'}", "the parameter 'z' needs a type"},
      {"{signature: 'x, y, x'}", "the parameter 'x' is used twice"},
      {"{signature: 'x=None, y'}", "the parameter 'y' needs a default"},
      {"{signature: 'x, y, lambda: int'}", "a Python parameter cannot be called 'lambda'"},
      {"{signature: 'axes, x, y'}", "a method takes a Tensor first"},
      {"{call: {z: x}}", "the op has no input or attribute 'z'"},
      {"{returns: z}", "the op has no output 'z'"},
      {"{spread: z}", "the op has no parameter 'z'"},
      {"{signature: 'y, x', in_place: true}", "in place, the first parameter"},
      {"{call: {y: x + y}}\n    promote: float", "'y' is promoted"},
  };
  for (const auto& [python, message] : mistakes) {
    EXPECT_THAT(Module(python), HasSubstr(absl::StrCat("my.yaml:8: ", message)));
  }
}

TEST(PythonOpStubs, TypeEachInputAndAttribute) {
  const absl::StatusOr<Family> family = FamilyWith("true");
  ASSERT_TRUE(family.ok()) << family.status();
  EXPECT_THAT(
      PythonOpStubs({*family}),
      AllOf(HasSubstr("def __call__(self, x: Tensor, y: Tensor, mask: Tensor | None = None, "
                      "/, *, axes: Sequence[Size] = ..., dtype: _C.dtype | str | None = "
                      "...) -> Tensor"),
            HasSubstr("\nmix: _MixOp\n")));
}

}  // namespace
}  // namespace proa::opgen
