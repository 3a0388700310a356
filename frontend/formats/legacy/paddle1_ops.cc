#include "proa/frontend/formats/legacy/paddle1_ops.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::IntArrayArg;
using ::proa::ir::Value;
using ::proa::phi::DType;
using Ints = std::vector<int64_t>;
using Translator = LegacyTranslator;

bool ChannelsLast(Translator& t, std::string_view attribute) {
  return t.Attribute<std::string>(attribute, "NCHW") == "NHWC";
}

// The sizes of `count` axes of x, times a scale in float32, and rounded down.
Value ScaledSizes(Translator& t, Value x, int64_t first, int64_t count, Value scale) {
  const Value sizes = t.Apply(phi::SliceAttrs{.axes = {0}},
                              {t.Apply(phi::Shape64Attrs{}, {x}), IntArrayArg(Ints{first}),
                               IntArrayArg(Ints{first + count})});
  const Value reals = t.Apply(phi::CastAttrs{.dtype = DType::kFloat32}, {sizes});
  return t.Apply(phi::CastAttrs{.dtype = DType::kInt32},
                 {t.Apply(phi::MultiplyAttrs{}, {reals, scale})});
}

// Unlike in the _v2 ops, one scale serves all axes, and it decides only the size: the step between
// samples is always the ratio of the sizes.
template <typename Attrs, int kAxes>
void Interpolate(Translator& t) {
  const bool last = ChannelsLast(t, "data_layout");
  Attrs attrs{.data_format = last ? "NHWC" : "NCHW",
              .out_d = t.Attribute("out_d", -1),
              .out_h = t.Attribute("out_h", -1),
              .out_w = t.Attribute("out_w", -1),
              .align_corners = t.Attribute("align_corners", true),
              .align_mode = t.Attribute("align_mode", 1)};
  attrs.interp_method = t.Attribute("interp_method", attrs.interp_method);
  const Value x = t.Input("X");
  const std::vector<Value> listed = t.Inputs("SizeTensor");
  Value size = t.OptionalInput("OutSize");
  Value scale = t.OptionalInput("Scale");
  const auto factor = t.Attribute<double>("scale", 0);
  if (listed.empty() && !size) {
    if (!scale && factor > 0 && factor == std::floor(factor)) {
      // That ratio is then the scale, and as an attribute it leaves the output's dims known.
      attrs.scale.assign(kAxes, factor);
      attrs.float32_scale = true;
    } else if (!scale && factor > 0) {
      scale = t.Apply(phi::FullAttrs{.shape = {1}, .value = factor, .dtype = DType::kFloat32}, {});
    }
    if (scale) size = ScaledSizes(t, x, last ? 1 : 2, kAxes, scale);
  }
  t.SetOutput("Out", t.Apply(attrs, {x, size, ir::ListArg(listed), Value()}));
}

// Paddle 1 gave indices a last axis of size 1.
Value Indices(Translator& t, std::string_view slot) {
  const Value column = t.Input(slot);
  const int rank = t.Rank(column);
  if (!t.ok()) return {};
  if (rank == 0 || Differ(column.meta().dim(rank - 1), 1)) {
    t.Fail(Invalid("input '", slot, "' must end in an axis of size 1, but has shape ",
                   column.meta().ShapeString()));
  }
  return t.Apply(phi::SqueezeAttrs{}, {column, IntArrayArg(Ints{-1})});
}

void LookupTable(Translator& t) {
  t.Emit(phi::EmbeddingAttrs{.padding_idx = t.Attribute<int64_t>("padding_idx", -1)},
         {Indices(t, "Ids"), t.Input("W")});
}

void OneHot(Translator& t) {
  const phi::OpDef& def = phi::OneHotAttrs::Def();
  t.Emit(def, {Indices(t, "X"), t.Operand(def.inputs[phi::OneHotAttrs::kNumClasses])});
}

void Expand(Translator& t) {
  t.Emit(phi::TileAttrs{},
         {t.Input("X"), t.IntArray({"ExpandTimes", "expand_times_tensor", "expand_times"})});
}

// As pad3d, of a volume that is one image deep.
void Pad2d(Translator& t) {
  const auto widths = t.Attribute<Ints>("paddings", {0, 0, 0, 0});  // Top, bottom, left, right.
  if (widths.size() != 4) {
    return t.Fail(Invalid("paddings must be 4 numbers, but is ", widths.size()));
  }
  const bool last = ChannelsLast(t, "data_format");
  const auto mode = t.Attribute<std::string>("mode", "constant");
  const IntArrayArg depth(Ints{last ? 1 : 2});
  const Value padded =
      t.Apply(phi::Pad3dAttrs{.mode = mode == "edge" ? "replicate" : mode,
                              .pad_value = t.Attribute<double>("pad_value", 0),
                              .data_format = last ? "NDHWC" : "NCDHW"},
              {t.Apply(phi::UnsqueezeAttrs{}, {t.Input("X"), depth}),
               IntArrayArg(Ints{widths[2], widths[3], widths[0], widths[1], 0, 0})});
  t.Emit(phi::SqueezeAttrs{}, {padded, depth});
}

void ShuffleChannel(Translator& t) {
  t.Emit(phi::ChannelShuffleAttrs{.groups = t.Attribute("group", 1)}, {t.Input("X")});
}

constexpr auto kPaddle1Ops = std::to_array<std::pair<std::string_view, Composition>>({
    {"bicubic_interp", Interpolate<phi::BicubicInterpAttrs, 2>},
    {"bilinear_interp", Interpolate<phi::BilinearInterpAttrs, 2>},
    {"expand", Expand},
    {"linear_interp", Interpolate<phi::LinearInterpAttrs, 1>},
    {"lookup_table", LookupTable},
    {"nearest_interp", Interpolate<phi::NearestInterpAttrs, 2>},
    {"one_hot", OneHot},
    {"pad2d", Pad2d},
    {"shuffle_channel", ShuffleChannel},
    {"trilinear_interp", Interpolate<phi::TrilinearInterpAttrs, 3>},
});

}  // namespace

Composition FindPaddle1Op(std::string_view legacy_name) {
  for (const auto& [name, composition] : kPaddle1Ops) {
    if (name == legacy_name) return composition;
  }
  return nullptr;
}

}  // namespace proa::formats
