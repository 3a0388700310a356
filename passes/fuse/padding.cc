#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/conv_ops.h"
#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::passes {
namespace {

struct ImagePad {
  ir::Value image;
  phi::PadImageAttrs attrs;
};

bool IsOnly(ir::Value axes, int64_t wanted) {
  const std::optional<phi::Shape> known = ir::KnownInts(axes);
  return known && known->size() == 1 && ((*known)[0] + 5) % 5 == wanted;
}

// Paddle pads an image as a volume of depth 1.
std::optional<ImagePad> PadAsVolume(ir::Value value) {
  const auto squeeze = ir::SqueezeOp::Of(value);
  if (!squeeze) return std::nullopt;
  const auto pad = ir::Pad3dOp::Of(squeeze.x());
  if (!pad || !ir::OnlyFeeds(squeeze.x(), squeeze.operation())) return std::nullopt;
  const auto unsqueeze = ir::UnsqueezeOp::Of(pad.x());
  const bool last = pad.attrs().data_format == "NDHWC";
  const std::optional<phi::Shape> widths = ir::KnownInts(pad.paddings());
  if (!unsqueeze || !unsqueeze.x().meta().has_rank(4) || !IsOnly(unsqueeze.axis(), last ? 1 : 2) ||
      !IsOnly(squeeze.axis(), last ? 1 : 2) || !widths || (*widths)[4] != 0 || (*widths)[5] != 0) {
    return std::nullopt;
  }
  return ImagePad{unsqueeze.x(),
                  {.paddings = {widths->begin(), widths->begin() + 4},
                   .mode = pad.attrs().mode,
                   .value = pad.attrs().pad_value,
                   .data_format = last ? "NHWC" : "NCHW"}};
}

std::optional<ImagePad> PadOfLastTwoAxes(ir::Value value) {
  const auto pad = ir::PadOp::Of(value);
  // A double may not hold an integer's value.
  if (!pad || !value.meta().has_rank(4) || !IsFloat(value.meta().dtype)) return std::nullopt;
  const std::vector<int64_t>& widths = pad.attrs().paddings;
  const std::optional<double> fill = ir::ConstantScalar(pad.pad_value());
  if (!fill || std::count(widths.begin(), widths.begin() + 4, 0) < 4) return std::nullopt;
  return ImagePad{pad.x(),
                  {.paddings = {widths[6], widths[7], widths[4], widths[5]}, .value = *fill}};
}

absl::StatusOr<bool> Recognize(const Target& target, ir::Operation* operation,
                               ir::Rewriter& rewriter) {
  if (operation->result_count() == 0 || !ir::OnlyFirstResultUsed(*operation)) return false;
  std::optional<ImagePad> pad = PadAsVolume(operation->result());
  if (!pad) pad = PadOfLastTwoAxes(operation->result());
  if (!pad || !target.Accepts(pad->attrs, {pad->image})) return false;
  return rewriter.ReplaceWith(operation, pad->attrs, {pad->image});
}

absl::StatusOr<bool> FoldIntoConv(const Target& target, ir::Operation* operation,
                                  ir::Rewriter& rewriter) {
  const ir::Conv2dOp conv(operation);
  const auto pad = ir::PadImageOp::Of(conv.input());
  if (!pad || !ir::OnlyFeeds(conv.input(), operation)) return false;
  const std::vector<int64_t>& more = pad.attrs().paddings;
  const absl::StatusOr<phi::ConvSpec> spec = phi::ConvSpec::Of(conv.attrs());
  if (pad.attrs().mode != "constant" || pad.attrs().value != 0 || std::ranges::min(more) < 0 ||
      pad.attrs().data_format != conv.attrs().data_format || !spec.ok() ||
      spec->axes[0].algorithm != phi::PaddingAlgorithm::kExplicit) {
    return false;
  }
  const auto [height, width] = spec->axes;
  phi::Conv2dAttrs attrs = conv.attrs();
  attrs.padding_algorithm = "EXPLICIT";
  attrs.paddings = {height.pad_begin + more[2], height.pad_end + more[3], width.pad_begin + more[0],
                    width.pad_end + more[1]};
  if (!target.Accepts(attrs, {pad.x(), conv.filter()})) return false;
  return rewriter.ReplaceWith(operation, std::move(attrs), {pad.x(), conv.filter()});
}

}  // namespace

Pass FoldPadding(const Target& target) {
  const std::vector<ir::Pattern> patterns = {
      {nullptr, std::bind_front(Recognize, target)},
      {&phi::Conv2dAttrs::Def(), std::bind_front(FoldIntoConv, target)}};
  return {"fold-padding",
          "Makes the padding of an image one op, or part of the convolution after it.",
          [patterns](ir::Program& program) { return ApplyPatterns(program, patterns); }};
}

}  // namespace proa::passes
