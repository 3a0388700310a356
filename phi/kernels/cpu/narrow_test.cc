// The kernels for uint8 and bfloat16 against the reference ones, on each instruction set: the
// host's own, and by emulation those that it lacks.
//
// The numbers are small multiples of powers of 2, so every sum is exact in any order. Results must
// then be equal to the bit, even where they are rounded.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/emulation/trap.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/extensions.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr DType kF32 = DType::kFloat32;
constexpr DType kBf16 = DType::kBFloat16;
constexpr DType kU8 = DType::kUint8;

// What a product takes beside its input.
struct Factors {
  Tensor weights;
  std::vector<Tensor> bias, operands;
  ConvStage stage;
};

class NarrowTest : public RandomTest {
 protected:
  // Integers from `low` to `high`, times `unit`.
  Tensor Multiples(const Shape& shape, DType dtype, int64_t low, int64_t high, double unit = 1) {
    Tensor tensor = Ok(Tensor::Allocate(dtype, shape));
    VisitDType(dtype, [&]<typename T>() {
      for (T& value : tensor.values<T>())
        value = Convert<T>(static_cast<double>(Pick(low, high)) * unit);
    });
    return tensor;
  }
  Tensor Input(const Shape& shape, DType dtype) {
    return dtype == kU8 ? Multiples(shape, dtype, 0, 255) : Multiples(shape, dtype, -8, 8, 0.25);
  }
  DType AnyType() { return std::array{kF32, kBf16, kU8}[Pick(0, 2)]; }
  DType NarrowType() { return Coin() ? kBf16 : kU8; }

  // With a random bias, and an epilogue that ends in `to`: one that folds, or one that does not.
  Factors ProductOf(DType from, const Shape& filter, int64_t ins, const Shape& result, DType to,
                    ConvStage stage = {}) {
    const int64_t outs = result.back();
    Factors product{.stage = std::move(stage)};
    if (from == kU8) {
      // The smaller ones suit a BytePairDot.
      const int64_t limit = Coin() ? 64 : 128;
      product.weights = Multiples(filter, DType::kInt8, -limit, std::min<int64_t>(limit, 127));
      for (int64_t i = 0; i < ins; ++i) product.stage.zero_points.push_back(Pick(0, 255));
      for (int64_t i = 0; i < outs; ++i)
        product.stage.filter_scales.push_back((Coin() ? 1.0 : -0.5) / 4096);
    } else {
      product.weights = Multiples(filter, from, -2, 2, 0.5);
    }
    product.stage.has_bias = Coin();
    if (product.stage.has_bias) product.bias = {Multiples({outs}, kF32, -8, 8, 0.5)};
    constexpr auto kEpilogues = std::to_array<const char*>(
        {"add $0 $2", "multiply $0 $2; relu $3", "add $0 $1; relu $3; multiply $4 $2",
         "clip $0 -1 6; affine $3 -2 20; subtract $4 $2",
         "affine $1 0.5 -1; multiply $3 $2; relu $0; add $5 $4; clip $6 1 200", "abs $0; add $3 $1",
         "subtract $1 $0; to_uint8 $3; affine $4 0.5 0", "prelu $0 $2"});
    Chain& chain = product.stage.epilogue;
    chain = ParseChain(absl::StrCat("3: ", kEpilogues[Pick(0, kEpilogues.size() - 1)]));
    if (to == kBf16) chain.steps.push_back({Chain::Opcode::kClip, chain.result(), 0, -64, 64});
    if (to != kF32) {
      chain.steps.push_back(
          {to == kU8 ? Chain::Opcode::kToUint8 : Chain::Opcode::kToBfloat16, chain.result()});
    }
    Shape residual = result;
    if (Pick(0, 5) == 0) residual[residual.size() - 2] = 1;
    product.operands = {Input(residual, AnyType()), Multiples({outs}, kF32, -2, 2)};
    return product;
  }

  void Check(const Op& op, const std::vector<TestOperand>& inputs, CheckOptions options) {
    options.tolerance = tolerance_;
    const absl::Cleanup restore = [] { SetExtensionsForTest(std::nullopt); };
    const InstructionTrap trap;
    // A trap takes microseconds, so a large case runs on no more than the host has.
    const Extensions vectors = {.avx_vnni = true, .avx512_vnni = true, .avx512_bf16 = true};
    Extensions all = vectors;
    all.amx = true;
    for (const Extensions& extensions : emulates_ ? std::vector{Extensions(), vectors, all}
                                                  : std::vector{Extensions(), HostExtensions()}) {
      SCOPED_TRACE(absl::StrCat("vnni ", extensions.avx512_vnni, ", amx ", extensions.amx));
      SetExtensionsForTest(extensions);
      check_(op, inputs, options);
    }
  }

  template <typename Attrs>
  void CheckProduct(Attrs attrs, const Tensor& x, const Factors& product, std::string_view name) {
    attrs.epilogue = product.stage.epilogue;
    attrs.zero_points = product.stage.zero_points;
    attrs.filter_scales = product.stage.filter_scales;
    SCOPED_TRACE(attrs.epilogue.ToString());
    std::vector<TestOperand> inputs = {x, product.weights, product.bias, product.operands};
    if constexpr (std::is_same_v<Attrs, FusedConv2dTransposeAttrs>)
      inputs.insert(inputs.begin() + 2, I64({}));
    Check(attrs, inputs,
          {.constant = {false, true, true, true, true},
           .implementation = name.empty() ? "" : absl::StrCat(PrefixOf(x.dtype()), name)});
  }

  static Shape ResultOf(const ConvStage& stage, const Shape& image, const Shape& filter) {
    return Ok(ConvSpec::Parse({stage.strides, stage.paddings, stage.dilations,
                               stage.padding_algorithm, "NHWC", stage.groups}))
        .Geometry(image, filter)
        .OutputShape();
  }

  void CheckConv(DType from, const Shape& image, const Shape& filter, const ConvStage& stage,
                 std::string_view name) {
    const DType to = from == kF32 ? NarrowType() : AnyType();
    CheckProduct(FusedConv2dAttrs{stage.strides, stage.paddings, "EXPLICIT", stage.dilations,
                                  stage.groups, "NHWC"},
                 Input(image, from),
                 ProductOf(from, filter, image[3], ResultOf(stage, image, filter), to, stage),
                 name);
  }

  void CheckMatmul(DType from, int64_t m, int64_t k, int64_t n) {
    const bool transposed = Coin();
    CheckProduct(FusedMatmulAttrs{.transpose_y = transposed}, Input({m, k}, from),
                 ProductOf(from, transposed ? Shape{n, k} : Shape{k, n}, k, {m, n},
                           from == kF32 ? NarrowType() : AnyType()),
                 "packed");
  }

  ConvStage Window() {
    return {.strides = {Pick(1, 2), Pick(1, 3)},
            .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)}};
  }

  // Pointwise, depthwise and pointwise, each of any type.
  void CheckSeparable(const Shape& image, int64_t wide, ConvStage depthwise) {
    const bool expands = Pick(0, 2) > 0;
    Shape shape = {image[0], image[1], image[2], expands ? image[3] : wide};
    DType dtype = AnyType();
    const Tensor x = Input(shape, dtype);
    FusedConvBlockAttrs attrs;
    std::vector<Tensor> filters, biases, operands;
    const auto add = [&](const Shape& filter, const ConvStage& stage, DType to) {
      const Shape result = ResultOf(stage, shape, filter);
      const Factors product = ProductOf(dtype, filter, shape[3], result, to, stage);
      attrs.stages.push_back(product.stage);
      filters.push_back(product.weights);
      biases.insert(biases.end(), product.bias.begin(), product.bias.end());
      operands.insert(operands.end(), product.operands.begin(), product.operands.end());
      shape = result;
      dtype = to;
    };
    // Only levels are coarse enough for the next stage's sums to stay exact after int8's.
    const auto next = [&] { return dtype == kU8 ? kU8 : dtype == kF32 ? NarrowType() : AnyType(); };
    if (expands) add({wide, shape[3], 1, 1}, {}, next());
    depthwise.groups = static_cast<int32_t>(wide);
    const bool projects = Pick(0, 2) > 0;
    add({wide, 1, 3, 3}, depthwise, projects ? next() : AnyType());
    if (projects) add({Pick(1, 20), wide, 1, 1}, {}, AnyType());
    attrs.sums_channels = dtype == kF32;
    tolerance_ = attrs.sums_channels ? 1e-4 : 0;
    Check(attrs, {x, filters, biases, operands, {}}, {.constant = {false, true, true, true}});
  }

  const KernelChecker check_{RegisterKernels};
  bool emulates_ = true;
  double tolerance_ = 0;
};

TEST_F(NarrowTest, EmulatesWhatTheHostLacks) {
  const int64_t before = InstructionTrap::count();
  CheckMatmul(kU8, 3, 64, 16);
  const bool has_avx512 = __builtin_cpu_supports("avx512bw");
  const bool lacks = !HostExtensions().avx_vnni || (has_avx512 && !HostExtensions().amx);
  EXPECT_EQ(InstructionTrap::count() > before, lacks);
}

TEST_F(NarrowTest, MatmulOfEachWidth) {
  for (int64_t n = 1; n < 280; n += 1 + n / 4)
    CheckMatmul(AnyType(), Pick(1, n < 40 ? 40 : 9), Pick(1, 90), n);
}

TEST_F(NarrowTest, MatmulDeeperThanASliceOfTiles) {
  CheckMatmul(kU8, 34, 771, 9);
  CheckMatmul(kBf16, 3, 371, 37);
}

TEST_F(NarrowTest, ExtremeBytesDoNotSaturate) {
  for (const int64_t weight : {-128, -65, -64, 64, 65, 127}) {
    const FusedMatmulAttrs attrs{.zero_points = std::vector<int64_t>(64),
                                 .filter_scales = std::vector<double>(5, 1)};
    Check(attrs,
          {Multiples({2, 64}, kU8, 255, 255),
           Multiples({64, 5}, DType::kInt8, weight, weight),
           {},
           {}},
          {.constant = {false, true}});
  }
}

TEST_F(NarrowTest, DirectConvolution) {
  for (int i = 0; i < 24; ++i) {
    const Shape filter = {Pick(1, 36), Pick(1, 13), Pick(1, 3), Pick(2, 3)};
    ConvStage stage = Window();
    stage.dilations[0] = Pick(1, 2);
    CheckConv(NarrowType(), {Pick(1, 2), Pick(5, 6), Pick(4, 7), filter[1]}, filter, stage,
              "direct");
  }
}

TEST_F(NarrowTest, GroupsAndDilation) {
  for (const DType dtype : {kU8, kBf16}) {
    CheckConv(dtype, {1, 4, 5, 16}, {34, 8, 3, 3}, {.paddings = {1, 1}, .groups = 2}, "direct");
    CheckConv(dtype, {1, 5, 5, 12}, {7, 12, 3, 3}, {.paddings = {3, 3}, .dilations = {3, 3}},
              "direct");
  }
}

TEST_F(NarrowTest, DepthwiseConvolution) {
  for (int i = 0; i < 36; ++i) {
    const int64_t channels = i % 12 == 0 ? Pick(161, 260) : Pick(2, 40);
    const int64_t size = Pick(1, 7);
    ConvStage stage = Window();
    stage.groups = static_cast<int32_t>(channels);
    if (i % 5 == 0) stage.dilations = {2, 2};
    const int64_t side = size * stage.dilations[0];
    CheckConv(AnyType(), {1, side + 1, side + Pick(0, 9), channels},
              {channels, 1, size, Coin() ? size : std::min<int64_t>(size, 3)}, stage, "depthwise");
  }
}

TEST_F(NarrowTest, TransposedConvolution) {
  for (int i = 0; i < 12; ++i) {
    const DType from = NarrowType();
    const Shape image = {Pick(1, 2), Pick(1, 2), Pick(1, i < 4 ? 40 : 5), 4 * Pick(1, 18)};
    const int64_t outs = i % 2 == 0 ? Pick(1, 4) : Pick(5, 20);
    CheckProduct(FusedConv2dTransposeAttrs{.strides = {2, 2}, .data_format = "NHWC"},
                 Input(image, from),
                 ProductOf(from, {image[3], outs, 2, 2}, image[3],
                           {image[0], 2 * image[1], 2 * image[2], outs}, AnyType()),
                 outs <= 4 ? "narrow tiled deconv" : "tiled deconv");
  }
}

TEST_F(NarrowTest, SeparableInStages) {
  for (int i = 0; i < 16; ++i)
    CheckSeparable({1, Pick(3, 5), Pick(3, 9), Pick(1, 9)}, Pick(2, 20), Window());
}

TEST_F(NarrowTest, LargeEnoughForBandsAndStealing) {
  emulates_ = false;
  for (const DType dtype : {kU8, kBf16, kF32}) {
    CheckMatmul(dtype, 700, 24, 40);
    CheckMatmul(dtype, 50, 300, 410);
    CheckConv(dtype, {1, 9, 300, 24}, {24, 1, 3, 3}, {.paddings = {1, 1}, .groups = 24},
              "depthwise");
  }
  CheckConv(kU8, {2, 23, 41, 50}, {5, 50, 3, 3}, {.paddings = {1, 1}}, "direct");
  for (int i = 0; i < 4; ++i) CheckSeparable({2, 70, 91, 3}, 67, {.paddings = {1, 1}});
}

TEST_F(NarrowTest, ConvolutionOfPieces) {
  for (const DType dtype : {kU8, kBf16}) {
    const std::vector<Tensor> pieces = {Input({1, 4, 8, 3}, dtype), Input({1, 2, 4, 6}, dtype),
                                        Input({1, 1, 2, 18}, dtype)};
    const Factors product =
        ProductOf(dtype, {9, 27, 3, 3}, 27, {1, 4, 8, 9}, AnyType(), {.paddings = {1, 1}});
    Check(FusedConvBlockAttrs{.scales = {1, 2, 4}, .stages = {product.stage}},
          {pieces, product.weights, product.bias, product.operands, {}},
          {.constant = {false, true, true, true}});
    Check(FusedConvBlockAttrs{.scales = {1, 2, 4}}, {pieces, {}, {}, {}, {}}, {});
  }
}

TEST_F(NarrowTest, ActivationsAndEnlargingOperands) {
  tolerance_ = 2e-5;
  for (const char* text : {"hardswish $0; affine $3 0.3 0.1", "swish $0; add $3 $1", "gelu $0",
                           "relu $0; gelu_tanh $3", "sigmoid $0", "gelu $0; swish $3"}) {
    const DType from = NarrowType();
    Factors product = ProductOf(from, {20, 70}, 20, {5, 70}, kF32);
    product.stage.epilogue = ParseChain(absl::StrCat("3: ", text));
    CheckProduct(FusedMatmulAttrs{}, Input({5, 20}, from), product, "packed");
    product.operands[0] = Input({2, 5, 70}, AnyType());
    CheckProduct(FusedMatmulAttrs{}, Input({5, 20}, from), product, "packed");
  }
}

// Winograd's algorithm and oneDNN write floats, which a chain then narrows.
TEST_F(NarrowTest, FloatKernelsTakeNarrowEpilogues) {
  const Chain chain = ParseChain("add $0 $1; affine $2 1 0.0625; to_uint8 $3");
  const Tensor filter = Multiples({64, 32, 3, 3}, kF32, -1, 1);
  const CheckOptions options = {.tolerance = 0, .constant = {false, true}};
  check_(FusedConv2dAttrs{.paddings = {1, 1}, .data_format = "NHWC", .epilogue = chain},
         {Input({1, 24, 24, 32}, kF32), filter, {}, Input({1, 24, 24, 64}, kU8)}, options);
  check_(FusedConv2dAttrs{.paddings = {1, 1}, .epilogue = chain},
         {Input({1, 32, 5, 5}, kF32), filter, {}, Input({1, 64, 5, 5}, kBf16)}, options);
}

// Its weights and its result are each rounded to 8 bits.
TEST_F(NarrowTest, Attention) {
  tolerance_ = 1.0 / 128;
  for (int i = 0; i < 12; ++i) {
    const int64_t queries = Pick(1, i % 4 == 0 ? 70 : 20);
    const int64_t keys = Pick(1, i % 4 == 1 ? 160 : 20);
    const int64_t depth = Pick(1, 9);
    TestOperand mask;
    if (Coin()) mask = Values({1, 1, queries, keys});
    Check(FusedAttentionAttrs{.scale = 0.3F, .causal = Coin()},
          {Input({1, queries, 2, depth}, kBf16), Input({1, keys, Pick(1, 2), depth}, kBf16),
           Input({1, keys, 2, Pick(1, 18)}, kBf16), mask},
          {.implementation = "bfloat16 streaming"});
  }
}

TEST_F(NarrowTest, MaxPoolingOfBytes) {
  for (const int64_t channels : {1, 7, 64, 100}) {
    Check(Pool2dAttrs{.strides = {2, Pick(1, 2)},
                      .paddings = {1, 1},
                      .data_format = "NHWC",
                      .pooling_type = "max"},
          {Input({2, 7, 6, channels}, kU8), I64({3, Pick(2, 3)})}, {});
  }
}

TEST_F(NarrowTest, ChainsReadAndWriteEachType) {
  for (int i = 0; i < 30; ++i) {
    const Shape shape = {Pick(1, 4), Pick(1, 30), Pick(1, 70)};
    Shape other = shape;
    for (int64_t& dim : other) dim = Coin() ? 1 : dim;
    const auto* end = std::array{"abs", "to_uint8", "to_bfloat16"}[i % 3];
    Check(FusedElementwiseAttrs{ParseChain(absl::StrCat("multiply $0 $1; ", end, " $2"))},
          {std::vector{Input(shape, AnyType()), Input(other, AnyType())}}, {});
  }
}

TEST_F(NarrowTest, NarrowingRoundsAndSaturatesAsTheReferenceDoes) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Tensor x = F32({0.5, 1.5, 2.5, -0.5, -1, 254.5, 255.5, 1e10, -1e10, 3.4e38F, kInfinity,
                        -kInfinity, std::nanf(""), 1.00390625F, 1.01171875F, 1.0039064F});
  for (const char* text : {"to_uint8 $0", "to_bfloat16 $0", "to_bfloat16 $0; abs $1"})
    Check(FusedElementwiseAttrs{ParseChain(text)}, {x}, {});
}

}  // namespace
}  // namespace proa::phi::cpu
