#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/testing/taped_emitter.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// The program at level 2, which must give the numbers of level 0 if it is in float32.
std::string Optimized(const std::string& body, phi::DType precision = phi::DType::kUndefined) {
  const std::string text = body + "\nfetch(%y, name=\"y\")";
  Target target = CpuTarget();
  target.rules = &phi::AllRules();
  target.precision = precision;
  if (precision == phi::DType::kUndefined) After(InferencePipeline(2, target), text);
  const auto program = ParseWithWeights(text);
  phi::Ok(RunPasses(InferencePipeline(2, target), *program, {.verify_each = true}));
  return ir::Print(*program);
}

// %q is the input `shape` on a grid of that many bits, and %wq is %w on one of 8.
std::string OnGrids(const char* shape, const char* weights, int axis, int bits = 8) {
  return absl::Substitute(R"(
    %x = data(name="x") : f32[$0]
    %w = parameter(name="w") : f32[$1]
    %s = full(shape=[1], value=2.0)
    %levels = quantize_linear(%x, %s, quant_axis=-1, bit_length=$3)
    %q = dequantize_linear(%levels, %s, quant_axis=-1, bit_length=$3)
    %wq = fake_channel_wise_quantize_dequantize_abs_max(%w, quant_axis=$2)
  )",
                          shape, weights, axis, bits);
}

auto MultipliesLevels() { return HasSubstr("zero_points="); }

TEST(UseIntegers, FindsEachKindOfProduct) {
  EXPECT_THAT(Optimized(OnGrids("?,8", "8,16", 1) + "%y = matmul(%q, %wq)"), MultipliesLevels());
  EXPECT_THAT(Optimized(OnGrids("?,8,5,5", "4,8,3,3", 0) + "%y = conv2d(%q, %wq, paddings=[1, 1])"),
              MultipliesLevels());
  EXPECT_THAT(Optimized(OnGrids("?,8,5,5", "8,1,3,3", 0) + "%y = conv2d(%q, %wq, groups=8)"),
              MultipliesLevels());
  EXPECT_THAT(Optimized(OnGrids("?,8", "8,16", 1, 4) + "%y = matmul(%q, %wq)"), MultipliesLevels());
}

TEST(UseIntegers, LooksThroughAChangeOfShape) {
  EXPECT_THAT(Optimized(OnGrids("?,2,4", "8,16", 1) +
                        "%flat = flatten(%q, start_axis=1, stop_axis=2)  %y = matmul(%flat, %wq)"),
              MultipliesLevels());
}

TEST(UseIntegers, LeavesWhatEightBitsCannotHold) {
  const std::string grids = OnGrids("?,64", "64,16", 1);
  EXPECT_THAT(Optimized(grids + "%y = matmul(%q, %w)"), Not(MultipliesLevels()));
  EXPECT_THAT(Optimized(grids + "%y = matmul(%x, %wq)"), Not(MultipliesLevels()));
  EXPECT_THAT(Optimized(grids + "%t = tanh(%q)  %y = matmul(%t, %wq)"), Not(MultipliesLevels()));
  EXPECT_THAT(Optimized(OnGrids("?,64", "64,16", 1, 12) + "%y = matmul(%q, %wq)"),
              Not(MultipliesLevels()));
  // Each row has a scale of its own, and a sum runs over the rows.
  EXPECT_THAT(Optimized(OnGrids("?,64", "64,16", 0) + "%y = matmul(%q, %wq)"),
              Not(MultipliesLevels()));
}

TEST(FuseConversions, HasAProductWriteTheLevelsOfTheNext) {
  EXPECT_THAT(Optimized(OnGrids("?,8", "8,8", 1) + R"(
    %a = matmul(%q, %wq)
    %b = relu(%a)
    %c = quantize_linear(%b, %s, quant_axis=-1)
    %d = dequantize_linear(%c, %s, quant_axis=-1)
    %y = matmul(%d, %wq))"),
              ContainsRegex("fused_matmul[^\n]*to_uint8[^\n]* : u8"));
}

constexpr const char* kLayers = R"(
  %x = data(name="x") : f32[?,16]
  %w = parameter(name="w") : f32[16,16]
  %few = parameter(name="few") : f32[16,2]
  %a = matmul(%x, %w)
)";

TEST(UseBfloat16, KeepsTensorsNarrowBetweenProductsAndWideForASoftmax) {
  const std::string text = absl::StrCat(kLayers, "%b = matmul(%a, %w)  %y = softmax(%b)");
  EXPECT_THAT(Optimized(text, phi::DType::kBFloat16),
              ContainsRegex("fused_matmul[^\n]* : bf16[^\n]*\n(.*\n)*.*fused_matmul[^\n]* : f32"));
  EXPECT_THAT(Optimized(text), Not(HasSubstr("bf16")));
}

TEST(UseBfloat16, LeavesAShortSumIntoFewOutputs) {
  EXPECT_THAT(Optimized(absl::StrCat(kLayers, "%y = matmul(%x, %few)"), phi::DType::kBFloat16),
              Not(HasSubstr("bf16")));
}

}  // namespace
}  // namespace proa::passes
