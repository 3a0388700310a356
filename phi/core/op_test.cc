// Ops from definition to run: attributes, the registries and shape rules. The op here is defined by
// hand, as opgen would.

#include "proa/phi/core/op.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/attribute.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using ::testing::HasSubstr;

// A tensor of x's dtype and layout, whose shape is the last input.
struct MarkAttrs {
  static const OpDef& Def();

  int32_t count = 0;
  float gain = 1;
};

absl::Status MarkShape(const void* attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(0);
  const std::optional<Dims> shape = context.ints(2);
  context.AddOutput(shape ? TensorMeta(x.dtype, *shape, x.layout) : TensorMeta::Unranked(x.dtype),
                    Dims{context.scalar(1)});
  return absl::OkStatus();
}

const OpDef& MarkAttrs::Def() {
  static constexpr std::array<OperandDef, 3> kInputs = {
      {{.name = "x"},
       {.name = "value", .kind = OperandKind::kScalar, .optional = true},
       {.name = "shape", .kind = OperandKind::kIntArray, .decides_shape = true}}};
  static constexpr std::array<OperandDef, 1> kOutputs = {{{.name = "out"}}};
  static constexpr std::array kAttributes = {
      DefineAttribute<MarkAttrs, &MarkAttrs::count>("count", "i32", true),
      DefineAttribute<MarkAttrs, &MarkAttrs::gain>("gain", "f32", false)};
  static const OpDef kDef = {.dialect = "test",
                             .name = "mark",
                             .inputs = kInputs,
                             .outputs = kOutputs,
                             .attributes = kAttributes,
                             .legacy_name = "mark_v2",
                             .default_attrs = DefaultAttrs<MarkAttrs>,
                             .shape_rule = MarkShape};
  return kDef;
}

template <typename T>
std::string Refusal(const Attribute& attribute) {
  T field{};
  return ErrorOf(FromAttribute(attribute, field));
}

TEST(AttributeTest, TakesANumberOfAnyWidthThatFits) {
  int32_t integer = 0;
  Ok(FromAttribute(Scalar(3.0), integer));
  EXPECT_EQ(integer, 3);
  std::vector<double> reals;
  Ok(FromAttribute(std::vector<Scalar>{1, 2.5, true}, reals));
  EXPECT_EQ(reals, std::vector<double>({1, 2.5, 1}));
  EXPECT_EQ(Refusal<int32_t>(Scalar(2.5)), "must fit int32, but is 2.5");
  EXPECT_THAT(Refusal<int32_t>(Scalar(int64_t{1} << 31)), HasSubstr("must fit int32"));
  EXPECT_THAT(Refusal<int64_t>(Scalar(std::nan(""))), HasSubstr("must fit int64"));
  EXPECT_THAT(Refusal<bool>(Scalar(2)), HasSubstr("must fit bool"));
  EXPECT_THAT(Refusal<std::vector<int64_t>>(std::vector<Scalar>{1, 0.5}), HasSubstr("0.5"));
}

TEST(AttributeTest, RefusesAnotherKind) {
  EXPECT_EQ(Refusal<float>(std::string("1")), "must be a number, but is a string");
  EXPECT_EQ(Refusal<std::vector<int64_t>>(Scalar(1)), "must be a list, but is a number");
  EXPECT_EQ(Refusal<DType>(F32({1})), "must be a dtype, but is a tensor");
}

TEST(AttributeTest, IsIdenticalBitForBit) {
  const auto distinct = [] {
    return std::vector<Attribute>{Scalar(0.0),
                                  Scalar(-0.0),
                                  Scalar(0),
                                  Scalar(false),
                                  Scalar(std::nan("")),
                                  std::vector<Scalar>{0},
                                  std::vector<Scalar>{0, std::nan("")},
                                  std::string("0"),
                                  DType::kBool,
                                  F32({0}),
                                  F32({-0.0F}),
                                  I32({0}),
                                  Record({{"a", Scalar(0.0)}}),
                                  Record({{"a", Scalar(-0.0)}}),
                                  Record({{"b", Scalar(0.0)}}),
                                  std::vector<Record>{Record({{"a", Scalar(0.0)}})},
                                  std::vector<Record>{Record()}};
  };
  const std::vector<Attribute> a = distinct();
  const std::vector<Attribute> b = distinct();
  for (size_t i = 0; i < a.size(); ++i) {
    EXPECT_EQ(Hash(a[i]), Hash(b[i])) << i;
    for (size_t j = 0; j < b.size(); ++j) EXPECT_EQ(Identical(a[i], b[j]), i == j) << i << " " << j;
  }
}

TEST(OpTest, IsCreatedFromNamedAttributesAndDefaults) {
  const Op op = Ok(Op::Create(MarkAttrs::Def(), {{"count", Scalar(3)}}));
  EXPECT_EQ(op.as<MarkAttrs>().count, 3);
  EXPECT_EQ(op.as<MarkAttrs>().gain, 1);
  EXPECT_TRUE(op == MarkAttrs{.count = 3});
  EXPECT_EQ(op.Hash(), Op(MarkAttrs{.count = 3}).Hash());
  const Op changed = Ok(op.With("gain", Scalar(2)));
  EXPECT_TRUE(changed == MarkAttrs({3, 2}));
  EXPECT_FALSE(changed == op);
}

TEST(OpTest, NamesTheAttributeThatIsWrong) {
  const OpDef& def = MarkAttrs::Def();
  EXPECT_EQ(ErrorOf(Op::Create(def, {})), "attribute 'count' is missing");
  EXPECT_EQ(ErrorOf(Op::Create(def, {{"size", Scalar(1)}})), "has no attribute 'size'");
  EXPECT_EQ(ErrorOf(Op::Create(def, {{"count", DType::kBool}})),
            "attribute 'count' must be a number, but is a dtype");
}

TEST(OpRegistryTest, FindsOpsByFullBareAndLegacyName) {
  const OpDef& mark = MarkAttrs::Def();
  const OpDef other = {.dialect = "other", .name = "mark"};
  OpRegistry registry;
  for (const OpDef* def : {&mark, &other, &mark}) registry.Add(*def);
  EXPECT_THAT(registry.ops(), ::testing::ElementsAre(&mark, &other));
  EXPECT_EQ(registry.Find("mark"), &mark);
  EXPECT_EQ(registry.Find("other.mark"), &other);
  EXPECT_EQ(registry.FindLegacy("mark_v2"), &mark);
  EXPECT_EQ(registry.Find("mark_v2"), nullptr);
  EXPECT_EQ(registry.FindLegacy(""), nullptr);
}

TEST(ShapeRuleTest, ChecksTheKindsOfInputs) {
  const MarkAttrs op;
  EXPECT_EQ(InferText(op, "_"), "input 'x' is missing");
  EXPECT_EQ(InferText(op, "f32[] _ _ f32[]"), "takes 3 inputs, but has 4");
  EXPECT_EQ(InferText(op, "f32[]+f32[]"), "input 'x' must be one tensor, but is a list of 2");
  EXPECT_EQ(InferText(op, "f32[] f32[2]"),
            "input 'value' must have one element, but has shape [2]");
  EXPECT_EQ(InferText(op, "f32[] _ f32[2]"), "input 'shape' must hold integers, but is float32");
  EXPECT_THAT(InferText(op, "f32[] _ i64[4096]+i64[1]"), HasSubstr("has 4097 elements"));
}

TEST(ShapeRuleTest, ChecksTheSizesOfOutputs) {
  EXPECT_THAT(InferText(MarkAttrs{}, "f32[] _ i64[1]{-2}"), HasSubstr("negative dim"));
  EXPECT_THAT(InferText(MarkAttrs{}, "f32[] _ i64[33]"), HasSubstr("its output: rank 33"));
  EXPECT_THAT(InferText(MarkAttrs{}, "f32[] _ i64[3]{4294967296,n,4294967296}"),
              HasSubstr("past the limit"));
}

TEST(ShapeRuleTest, JoinsIntArraysAndKeepsOnlyContentsThatFit) {
  const MarkAttrs op;
  EXPECT_EQ(InferText(op, "f32[] _ i64[2]{n,3}+i32[]"), "f32[n,3,?]");
  EXPECT_EQ(InferText(op, "f32[] _ i64[2]{n,3}+i32[k]"), "f32[*]");
  EXPECT_EQ(InferText(op, "i32[] i32[]{7} _"), "i32[]{7}");
  EXPECT_EQ(InferText(op, "i32[] i32[]{7} i64[1]{2}"), "i32[2]");
  EXPECT_EQ(InferText(op, "f32[] i32[]{7} _"), "f32[]");
}

TEST(ShapeRuleTest, NormalizesAxes) {
  EXPECT_EQ(Ok(NormalizeAxis(-3, 3)), 0);
  EXPECT_EQ(Ok(NormalizeAxis(2, 3)), 2);
  EXPECT_EQ(Ok(NormalizeAxis(-1, 0)), 0);
  EXPECT_EQ(ErrorOf(NormalizeAxis(3, 3)), "axis 3 is out of range for a tensor of rank 3");
  EXPECT_FALSE(NormalizeAxis(-4, 3).ok());
}

TEST(ShapeRuleTest, BroadcastsSymbols) {
  constexpr Dim kN = Dim::Symbol(0);
  const auto broadcast = [](const Dims& a, const Dims& b) {
    return Ok(Broadcast({DType::kFloat32, a}, {DType::kFloat32, b})).dims;
  };
  EXPECT_EQ(broadcast({kN, 1, kN, 0}, {5, kN, kN, 3, 1}), Dims({5, kN, kN, 3, 0}));
  EXPECT_TRUE(broadcast({kN}, {Dim::Symbol(1)})[0].is_unknown());
  EXPECT_FALSE(Broadcast({DType::kFloat32, {0}}, {DType::kFloat32, {2}}).ok());
}

// Each kernel writes its own number, which tells the test that it was chosen.
class KernelRegistryTest : public ::testing::Test {
 protected:
  template <int kNumber>
  static absl::Status Mark(const MarkAttrs& attrs, const KernelArgs& args) {
    const TensorView& out = args.outputs[0];
    VisitDType(out.dtype, [&]<typename T>() { *out.as<T>() = Convert<T>(kNumber); });
    return absl::OkStatus();
  }

  int Chosen(const Tensor& x, std::vector<Backend> backends = {Backend::kReference},
             const Op& op = MarkAttrs{}) const {
    const TensorLists inputs = {{x}, {}, {I64({1, 1, 1, 1})}};
    const TensorLists out = Ok(Evaluate(kernels_, op, inputs, {.backends = std::move(backends)}));
    return out[0][0].view().ScalarAt(0).as<int>();
  }

  KernelRegistry kernels_;
};

TEST_F(KernelRegistryTest, PicksTheLastAddedWhoseKeyFits) {
  kernels_.Add({}, Mark<1>);
  kernels_.Add({.dtype = DType::kInt32}, Mark<2>);
  kernels_.Add({.layout = Layout::kNhwc}, Mark<3>);
  EXPECT_EQ(Chosen(F32({0})), 1);
  EXPECT_EQ(Chosen(I32({0})), 2);
  EXPECT_EQ(Chosen(I32({0}).Reshaped({1, 1, 1, 1}, Layout::kNhwc)), 3);
}

TEST_F(KernelRegistryTest, PicksByPriorityWhateverTheOrder) {
  kernels_.Add({}, Mark<1>, Priority::kGeneral);
  kernels_.Add({.dtype = DType::kInt32}, Mark<2>);
  kernels_.Add({}, Mark<3>, Priority::kFallback);
  EXPECT_EQ(Chosen(F32({0})), 1);
  EXPECT_EQ(Chosen(I32({0})), 2);
}

TEST_F(KernelRegistryTest, PrefersTheFirstBackendThatHasAKernel) {
  kernels_.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, Mark<1>);
  kernels_.Add({}, Mark<2>);
  EXPECT_EQ(Chosen(F32({0})), 2);
  EXPECT_EQ(Chosen(F32({0}), {Backend::kCpu, Backend::kReference}), 1);
  EXPECT_EQ(Chosen(I32({0}), {Backend::kCpu, Backend::kReference}), 2);
  EXPECT_EQ(kernels_.KernelsOf(MarkAttrs::Def())[0].name, "cpu");
}

TEST_F(KernelRegistryTest, PassesOverAKernelThatDeclines) {
  KernelRegistry source;
  source.Add({}, Mark<2>);
  KernelDef choosy = source.KernelsOf(MarkAttrs::Def())[0];
  choosy.accepts = [](const PrepareArgs& args) { return args.op.as<MarkAttrs>().count == 5; };
  kernels_.Add({}, Mark<1>);
  kernels_.Add(MarkAttrs::Def(), choosy);
  EXPECT_EQ(Chosen(F32({0})), 1);
  EXPECT_EQ(Chosen(F32({0}), {Backend::kReference}, MarkAttrs{.count = 5}), 2);
}

TEST_F(KernelRegistryTest, NamesTheDTypeThatHasNoKernel) {
  kernels_.Add({.dtype = DType::kFloat32}, Mark<1>);
  EXPECT_EQ(Evaluate(kernels_, MarkAttrs{}, {{I64({0})}}).status(),
            absl::UnimplementedError("there is no kernel for int64"));
}

}  // namespace
}  // namespace proa::phi
