#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"
#include "proa/phi/ops/transformer_rules.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::Iota;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;
using composite::Size;
using math::First;

Operand As(const Operand& x, DType dtype) {
  return x.dtype() == dtype ? x : math::Cast(x, {.dtype = dtype});
}

// 16-bit floats are too coarse for a sum of squares, or for an angle.
DType AtLeastFloat32(DType dtype) { return dtype == DType::kFloat64 ? dtype : DType::kFloat32; }

Operand Affine(const Operand& x, const Operand& weight, const Operand& bias,
               const MatmulAttrs& attrs) {
  RequireRank(weight, "weight", 2, 2);
  RequireRank(bias, "bias", 0, 2);
  return math::Matmul(x, weight, attrs) + bias;
}

struct RmsNormed {
  Operand out;
  Operand inverse;  // Of the root mean square, without the normalized axes.
};

// `scale` and `shift` may be absent. Each has an element for each of a row's, in any shape.
RmsNormed NormalizeRms(const Operand& x, int first_axis, double epsilon, const Operand& scale,
                       const Operand& shift) {
  const std::vector<int64_t> axes = math::AxisRange(first_axis, x.rank());
  math::Ints row;
  for (int axis = first_axis; axis < x.rank(); ++axis) row.parts.push_back(Size(x, axis));
  const Operand wide = As(x, AtLeastFloat32(x.dtype()));
  const auto spread = [&](const Operand& vector) {
    return math::Reshape(As(vector, wide.dtype()), row);
  };
  const Operand inverse =
      math::Rsqrt(math::Mean(math::Square(wide), axes, {.keepdim = true}) + epsilon);
  Operand out = wide * inverse;
  if (scale) out = out * spread(scale);
  if (shift) out = out + spread(shift);
  return {As(out, x.dtype()), math::Squeeze(inverse, axes)};
}

// (a, b) becomes (-b, a), for each pair of features.
Operand QuarterTurn(const Operand& x, bool neighbours) {
  if (!neighbours) {
    const OperandList halves = math::SplitWithNum(x, 3, {.num = 2});
    return math::Concat({-halves[1], halves[0]}, 3);
  }
  math::Ints shape = math::SizesOf(x);
  shape.parts.back() = Size(x, 3) / 2;
  shape.parts.emplace_back(2);
  const OperandList pair = math::SplitWithNum(math::Reshape(x, shape), 4, {.num = 2});
  return math::Reshape(math::Concat({-pair[1], pair[0]}, 4), math::SizesOf(x));
}

// The rows of a table of sines or cosines at `positions`.
Operand RowsAt(const Operand& positions, const Operand& table, std::string_view name,
               Dim features) {
  if (table.rank() == 2) {
    RequireShape(table, name, {Dim::Unknown(), features});
    return math::Embedding(positions, table);
  }
  RequireShape(table, name, {1, Dim::Unknown(), 1, features});
  return math::Embedding(positions, math::Squeeze(table, {0, 2}));
}

// Keys or values with a head for each of the query's.
Operand WithHeadsOf(const Operand& query, const Operand& x, std::string_view name) {
  const Dim any = Dim::Unknown();
  const Dim heads = x.meta().dims[2];
  Require(heads != 0, "input '", name, "' must have a head");
  // To check_shape, -2 is any size from 1 up.
  if (!AtLeast(heads, 1)) x.emitter().CheckLater(x, name, {any, any, -2, any});
  Operand out = x;
  if (heads != query.meta().dims[2]) {
    const Size sharers = Size(query, 2) / Size(x, 2);
    out = math::Flatten(math::Tile(math::Unsqueeze(x, {3}), {1, 1, 1, sharers, 1}),
                        {.start_axis = 2, .stop_axis = 3});
  }
  RequireShape(out, name, {query.meta().dims[0], any, query.meta().dims[2], any});
  return out;
}

// The first three inputs are the query, the key and the value. A negative scale is the usual one.
Operand Attend(Inputs inputs, Operand mask, bool causal, float scale) {
  Operand query = Floats(inputs[0]);
  const Operand& key = inputs[1][0];
  const Operand& value = inputs[2][0];
  for (const Operand& x : {query, key, value}) RequireRank(x, "each of q, k and v", 4, 4);
  if (mask) {
    RequireRank(mask, "mask", 2, 4);
    if (mask.rank() < 4) mask = math::Unsqueeze(mask, math::AxisRange(0, 4 - mask.rank()));
  }
  if (causal) {
    // Where the lengths differ, Paddle's kernels do not all put the diagonal in one place.
    const Dim any = Dim::Unknown();
    RequireShape(key, "key", {any, query.meta().dims[1], any, any});
    const Operand places = Iota(query.emitter(), Size(query, 1));
    const Operand ahead = math::Unsqueeze(math::Unsqueeze(places, {1}) < places, {0, 1});
    mask = math::Where(ahead, math::Like(query, -std::numeric_limits<double>::infinity()),
                       mask ? mask : math::Like(query, 0));
  }
  if (const Dim features = query.meta().dims[3]; scale < 0 && features.is_number()) {
    scale = static_cast<float>(1 / std::sqrt(features.number()));
  } else if (scale < 0) {
    query = query * math::Rsqrt(Size(query, 3).As(query));
    scale = 1;
  }
  const Operand keys = WithHeadsOf(query, key, "key");
  return math::FusedAttention(query, keys, WithHeadsOf(query, value, "value"), mask,
                              {.scale = scale});
}

void RequireNoDropout(bool is_test, double probability) {
  Require(is_test || probability == 0,
          "dropout in training mode is not supported: export the model after eval()");
}

}  // namespace

OperandLists DecomposeLinearV2(const LinearV2Attrs& attrs, Inputs inputs) {
  using A = LinearV2Attrs;
  return {{Affine(inputs[A::kInput][0], inputs[A::kWeight][0], inputs[A::kBias][0],
                  {.transpose_y = attrs.transpose_weight})}};
}

OperandLists DecomposeFusedGemmEpilogue(const FusedGemmEpilogueAttrs& attrs, Inputs inputs) {
  using A = FusedGemmEpilogueAttrs;
  const Operand& x = Floats(inputs[A::kX]);
  if (attrs.trans_x) RequireRank(x, "x", 2, 2);
  const Operand sum = Affine(x, inputs[A::kY][0], inputs[A::kBias][0],
                             {.transpose_x = attrs.trans_x, .transpose_y = attrs.trans_y});
  if (attrs.activation == "relu") return {{math::Relu(sum)}, {}};
  if (attrs.activation == "gelu") return {{math::Gelu(sum, {.approximate = true})}, {}};
  Require(attrs.activation == "none", "activation must be none, relu or gelu, but is '",
          attrs.activation, "'");
  return {{sum}, {}};
}

OperandLists DecomposeRmsNorm(const RmsNormAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[RmsNormAttrs::kX]);
  const int64_t count = std::ssize(attrs.normalized_shape);
  Require(count >= 1 && count <= x.rank(), "normalized_shape must have 1 to ", x.rank(),
          " dims, but has ", count);
  composite::RequireNumbers(attrs.normalized_shape, "normalized_shape", count, 0);
  const int first_axis = x.rank() - static_cast<int>(count);
  Dims dims(first_axis, Dim::Unknown());
  dims.insert(dims.end(), attrs.normalized_shape.begin(), attrs.normalized_shape.end());
  RequireShape(x, "x", dims);
  const auto [out, inverse] =
      NormalizeRms(x, first_axis, attrs.epsilon, First(inputs[RmsNormAttrs::kScale]), {});
  return {{out}, {inverse}};
}

OperandLists DecomposeFusedRmsNormQuant(const FusedRmsNormQuantAttrs& attrs, Inputs inputs) {
  using A = FusedRmsNormQuantAttrs;
  Require(attrs.quant_scale <= 0, "a positive quant_scale is not supported");
  Operand sum = Floats(inputs[A::kX]);
  RequireRank(sum, "x", 1, kMaxRank);
  const int axis = math::AxisOf(sum, attrs.begin_norm_axis);
  const Operand residual = First(inputs[A::kResidual]);
  RequireShape(residual, "residual", sum.meta().dims);
  if (residual) sum = sum + residual;
  if (const Operand bias = First(inputs[A::kBias])) {
    Require(static_cast<bool>(residual), "bias is supported only together with residual");
    math::Ints row = math::SizesOf(sum);
    row.parts.erase(row.parts.begin(), row.parts.begin() + axis);
    sum = sum + math::Reshape(bias, row);
  }
  const auto [out, inverse] = NormalizeRms(sum, axis, attrs.epsilon, inputs[A::kNormWeight][0],
                                           First(inputs[A::kNormBias]));
  return {{out}, residual ? OperandList{sum} : OperandList{}, {As(inverse, DType::kFloat32)}};
}

OperandLists DecomposeSwiglu(const SwigluAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[SwigluAttrs::kX]);
  if (const Operand y = First(inputs[SwigluAttrs::kY])) {
    RequireShape(y, "y", x.meta().dims);
    return {{math::Silu(x) * y}};
  }
  RequireRank(x, "x", 1, kMaxRank);
  const OperandList halves = math::SplitWithNum(x, x.rank() - 1, {.num = 2});
  return {{math::Silu(halves[0]) * halves[1]}};
}

OperandLists DecomposeFusedRotaryPositionEmbedding(const FusedRotaryPositionEmbeddingAttrs& attrs,
                                                   Inputs inputs) {
  using A = FusedRotaryPositionEmbeddingAttrs;
  const Operand& q = Floats(inputs[A::kQ]);
  RequireRank(q, "q", 4, 4);
  composite::RequireMultiple(q, 3, 2);
  Dims dims = q.meta().dims;
  dims[2] = Dim::Unknown();
  RequireShape(First(inputs[A::kK]), "k", dims);
  RequireShape(First(inputs[A::kV]), "v", dims);
  Require(inputs[A::kSin].empty() == inputs[A::kCos].empty(), "sin and cos must come together");

  const int time = attrs.time_major ? 0 : 1;
  Operand positions = First(inputs[A::kPositionIds]);
  RequireShape(positions, "position_ids", {dims[1 - time], dims[time]});
  if (!positions) positions = math::Unsqueeze(Iota(q.emitter(), Size(q, time)), {0});
  if (attrs.time_major) positions = math::Transpose(positions, {.perm = {1, 0}});
  positions = math::Unsqueeze(positions, {2});  // It now broadcasts over the heads.

  Operand sin;
  Operand cos;
  if (inputs[A::kSin].empty()) {
    const DType dtype = AtLeastFloat32(q.dtype());
    const Operand even = math::Floor(Iota(q.emitter(), Size(q, 3), dtype) * 0.5) * 2;
    const Operand periods =
        math::ElementwisePow(math::Like(even, attrs.rotary_emb_base), even / Size(q, 3).As(even));
    const Operand angles = math::Unsqueeze(As(positions, dtype), {3}) / periods;
    sin = math::Sin(angles);
    cos = math::Cos(angles);
  } else {
    sin = RowsAt(positions, inputs[A::kSin][0], "sin", dims[3]);
    cos = RowsAt(positions, inputs[A::kCos][0], "cos", dims[3]);
  }
  sin = As(sin, q.dtype());
  cos = As(cos, q.dtype());
  OperandLists outputs(3);
  for (const int input : {A::kQ, A::kK, A::kV}) {
    for (const Operand& x : inputs[input]) {
      outputs[input].push_back(x * cos + QuarterTurn(x, attrs.use_neox_rotary_style) * sin);
    }
  }
  return outputs;
}

OperandLists DecomposeFlashAttn(const FlashAttnAttrs& attrs, Inputs inputs) {
  RequireNoDropout(attrs.is_test, attrs.dropout);
  Require(!attrs.return_softmax, "return_softmax is not supported");
  return {{Attend(inputs, First(inputs[FlashAttnAttrs::kAttnMask]), attrs.causal, -1)}};
}

OperandLists DecomposeMemoryEfficientAttention(const MemoryEfficientAttentionAttrs& attrs,
                                               Inputs inputs) {
  using A = MemoryEfficientAttentionAttrs;
  RequireNoDropout(attrs.is_test, attrs.dropout_p);
  for (const int input : {A::kCuSeqlensQ, A::kCuSeqlensK, A::kCausalDiagonal, A::kSeqlenK}) {
    Require(inputs[input].empty(), "input '", A::Def().inputs[input].name, "' is not supported");
  }
  return {{Attend(inputs, First(inputs[A::kBias]), attrs.causal, attrs.scale)}};
}

}  // namespace proa::phi
