#include "proa/frontend/formats/pir/paddle_forms.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "proa/ir/ops/conv_ops.h"
#include "proa/ir/ops/creation_ops.h"
#include "proa/ir/ops/loss_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/ops/pool_ops.h"
#include "proa/ir/ops/random_ops.h"
#include "proa/ir/ops/recurrent_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/transformer_ops.h"

namespace proa::formats {
namespace {

// Paddle's pool2d has no adaptive maximum.
absl::StatusOr<bool> AdaptiveMaximum(ir::Pool2dOp pool, ir::Rewriter& rewriter) {
  const phi::Pool2dAttrs& attrs = pool.attrs();
  if (!attrs.adaptive || attrs.pooling_type != "max") return false;
  const std::optional<phi::Shape> size = ir::KnownInts(pool->operand(1));
  if (!size || attrs.data_format != "NCHW") {
    return Unsupported("Paddle's adaptive max pooling needs NCHW, and a size that is known");
  }
  const phi::MaxPool2dWithIndexAttrs indexed{.kernel_size = {size->begin(), size->end()},
                                             .global_pooling = attrs.global_pooling,
                                             .adaptive = true};
  PROA_ASSIGN_OR_RETURN(const ir::Value out, rewriter.Apply(indexed, {pool.x()}));
  return rewriter.Replace(pool.operation(), {out});
}

absl::StatusOr<bool> AdaptiveMaximum3d(ir::Pool3dOp pool, ir::Rewriter& rewriter) {
  const phi::Pool3dAttrs& attrs = pool.attrs();
  if (!attrs.adaptive || attrs.pooling_type != "max") return false;
  if (attrs.data_format.ends_with('C')) {
    return Unsupported("Paddle's adaptive max pooling needs NCDHW");
  }
  const phi::MaxPool3dWithIndexAttrs indexed{
      .kernel_size = attrs.kernel_size, .global_pooling = attrs.global_pooling, .adaptive = true};
  PROA_ASSIGN_OR_RETURN(const ir::Value out, rewriter.Apply(indexed, {pool.x()}));
  return rewriter.Replace(pool.operation(), {out});
}

// Paddle has other ops, with faster kernels, for convolutions in which each channel is a group.
absl::StatusOr<bool> Depthwise(ir::Conv2dOp conv, ir::Rewriter& rewriter) {
  if (conv.attrs().groups == 1 || conv.filter().meta().dim(1) != 1) return false;
  PROA_ASSIGN_OR_RETURN(const phi::Op op, conv->op().As(phi::DepthwiseConv2dAttrs::Def()));
  return rewriter.ReplaceWith(conv.operation(), op, conv->operands());
}

absl::StatusOr<bool> DepthwiseTranspose(ir::Conv2dTransposeOp conv, ir::Rewriter& rewriter) {
  const int64_t groups = conv.attrs().groups;
  const phi::TensorMeta& filter = conv.filter().meta();
  if (groups == 1 || filter.dim(0) != groups || filter.dim(1) != 1) return false;
  PROA_ASSIGN_OR_RETURN(const phi::Op op, conv->op().As(phi::DepthwiseConv2dTransposeAttrs::Def()));
  return rewriter.ReplaceWith(conv.operation(), op, conv->operands());
}

// Paddle's nll_loss takes only rows or images, so other spatial axes become an image of one row.
absl::StatusOr<bool> LossOfAnyRank(ir::NllLossOp loss, ir::Rewriter& rewriter) {
  const phi::TensorMeta& input = loss.input().meta();
  if (!input.ranked || input.rank() == 2 || input.rank() == 4) return false;
  const auto as_image = [&](ir::Value x, int axis) -> absl::StatusOr<ir::Value> {
    PROA_ASSIGN_OR_RETURN(const ir::Value row, rewriter.Apply(phi::FlattenAttrs{axis, -1}, {x}));
    PROA_ASSIGN_OR_RETURN(const auto image,
                          ir::UnsqueezeOp::Build(rewriter, row, std::vector<int64_t>{axis}));
    return image.out();
  };
  std::vector<ir::Value> operands = loss->operands();
  PROA_ASSIGN_OR_RETURN(operands[phi::NllLossAttrs::kInput], as_image(loss.input(), 2));
  PROA_ASSIGN_OR_RETURN(operands[phi::NllLossAttrs::kLabel], as_image(loss.label(), 1));
  PROA_ASSIGN_OR_RETURN(const ir::Operation* of_image, rewriter.Create(loss->op(), operands));
  std::vector<ir::Value> results = of_image->results();
  if (loss.attrs().reduction == "none") {
    PROA_ASSIGN_OR_RETURN(const ir::Value shape,
                          rewriter.Apply(phi::Shape64Attrs{}, {loss.label()}));
    PROA_ASSIGN_OR_RETURN(results[0], rewriter.Apply(phi::ReshapeAttrs{}, {results[0], shape}));
  }
  return rewriter.Replace(loss.operation(), results);
}

absl::StatusOr<bool> NegativeAxis(ir::SplitWithNumOp split, ir::Rewriter& rewriter) {
  const std::optional<phi::Shape> axis = ir::KnownInts(split->operand(1));
  if (!axis || axis->front() >= 0 || !split.x().meta().ranked) return false;
  const phi::FullAttrs positive{{1}, axis->front() + split.x().meta().rank(), phi::DType::kInt32};
  PROA_ASSIGN_OR_RETURN(const ir::Value value, rewriter.Apply(positive, {}));
  return rewriter.SetOperand(split.operation(), 1, value);
}

// Paddle cannot read a NaN in an attribute.
absl::StatusOr<bool> NotANumber(ir::FullOp full, ir::Rewriter& rewriter) {
  phi::FullAttrs attrs = full.attrs();
  if (!std::isnan(attrs.value.as<double>())) return false;
  attrs.value = 0;
  PROA_ASSIGN_OR_RETURN(const ir::Value zero, rewriter.Apply(attrs, {}));
  return rewriter.ReplaceWith(full.operation(), phi::DivideAttrs{}, {zero, zero});
}

// Paddle saves a dropout as switched off, even one that was called with training=True.
absl::StatusOr<bool> DropoutInTraining(ir::DropoutOp dropout, ir::Rewriter& rewriter) {
  phi::DropoutAttrs attrs = dropout.attrs();
  // A gradient in the program needs the mask.
  if (attrs.is_test || dropout->result(1).used()) return false;
  attrs.is_test = true;
  return rewriter.ReplaceWith(dropout.operation(), attrs, dropout->operands());
}

// Paddle's rnn needs a state for its dropout, even where that is off. Legacy models have none.
absl::StatusOr<bool> DropoutState(ir::RnnOp rnn, ir::Rewriter& rewriter) {
  if (rnn.dropout_state_in()) return false;
  PROA_ASSIGN_OR_RETURN(const ir::Value state,
                        rewriter.Apply(phi::FullAttrs{{1}, 0, phi::DType::kUint8}, {}));
  return rewriter.SetOperand(rnn.operation(), phi::RnnAttrs::kDropoutStateIn, state);
}

// Paddle's loop overwrites the tensor that is its first condition, and leaves it false.
absl::Status CopyCondition(ir::Operation* loop) {
  if (loop->operand(0).has_one_use()) return absl::OkStatus();
  ir::Rewriter rewriter(loop);
  PROA_ASSIGN_OR_RETURN(const ir::Value copy,
                        rewriter.Apply(phi::AssignAttrs{}, {loop->operand(0)}));
  rewriter.SetOperand(loop, 0, copy);
  return absl::OkStatus();
}

// Paddle's `where` does not broadcast.
absl::Status ExpandOperands(ir::Operation* where) {
  const auto is_like_first = [&](int i) {
    const phi::TensorMeta& meta = where->operand(i).meta();
    return meta.ranked && meta.dims == where->operand(0).meta().dims;
  };
  if (is_like_first(1) && is_like_first(2)) return absl::OkStatus();
  ir::Rewriter rewriter(where);
  ir::Value sum;
  for (int i = 0; i < 3; ++i) {
    PROA_ASSIGN_OR_RETURN(const auto zeros, ir::FullLikeOp::Build(rewriter, where->operand(i), 0,
                                                                  {phi::DType::kInt32}));
    if (i == 0) {
      sum = zeros.out();
      continue;
    }
    PROA_ASSIGN_OR_RETURN(sum, rewriter.Apply(phi::AddAttrs{}, {sum, zeros.out()}));
  }
  PROA_ASSIGN_OR_RETURN(const ir::Value shape, rewriter.Apply(phi::Shape64Attrs{}, {sum}));
  for (int i = 0; i < 3; ++i) {
    PROA_ASSIGN_OR_RETURN(const ir::Value whole,
                          rewriter.Apply(phi::ExpandAttrs{}, {where->operand(i), shape}));
    rewriter.SetOperand(where, i, whole);
  }
  return absl::OkStatus();
}

template <typename... Attrs>
bool IsOneOf(const ir::Operation& operation) {
  return (operation.is<Attrs>() || ...);
}

// Whether Paddle has kernels for the parts of this op in more dtypes than for the whole.
bool TakesOnlyFloats(const ir::Operation& operation) {
  return IsOneOf<phi::AddmmAttrs, phi::AllcloseAttrs, phi::BaddbmmAttrs, phi::BmmAttrs,
                 phi::DistAttrs, phi::EinsumAttrs, phi::FrobeniusNormAttrs, phi::IscloseAttrs,
                 phi::MatrixPowerAttrs, phi::MultiDotAttrs, phi::MvAttrs, phi::PNormAttrs>(
      operation);
}

// Whether Paddle runs this op only on a GPU, or only from 3.3 on.
bool IsInSomePaddlesOnly(const ir::Operation& operation) {
  return IsOneOf<phi::DepthwiseConv2dBiasAttrs, phi::DepthwiseConv3dBiasAttrs, phi::FlashAttnAttrs,
                 phi::FusedGemmEpilogueAttrs, phi::FusedRmsNormQuantAttrs,
                 phi::FusedRotaryPositionEmbeddingAttrs, phi::LinearV2Attrs,
                 phi::MemoryEfficientAttentionAttrs, phi::RmsNormAttrs, phi::StdAttrs,
                 phi::VarAttrs>(operation);
}

phi::DType FirstDType(const ir::Operation& operation) {
  const ir::Value x = operation.operand(0);
  return x.type().is_vector() ? x.type().tensors().front().meta.dtype : x.meta().dtype;
}

// Whether one of the two is known to be stretched to the other.
bool Broadcasts(const phi::TensorMeta& x, const phi::TensorMeta& y) {
  return x.ranked && y.ranked && !std::ranges::equal(x.dims, y.dims, [](phi::Dim a, phi::Dim b) {
           return (a == 1) == (b == 1);
         });
}

// Paddle's kernel takes one or two operands, lower-case letters alone, and an explicit output.
bool IsPlainEquation(std::string_view equation) {
  return std::ranges::count(equation, ',') <= 1 && absl::StrContains(equation, "->") &&
         equation.find_first_not_of("abcdefghijklmnopqrstuvwxyz,->") == std::string_view::npos;
}

// Two or more matrices, of which the first and the last may be vectors.
bool IsChainOfMatrices(absl::Span<const phi::TensorInfo> factors) {
  if (factors.size() < 2) return false;
  return factors.front().meta.rank() <= 2 && factors.back().meta.rank() <= 2 &&
         std::ranges::all_of(factors.subspan(1, factors.size() - 2),
                             [](const phi::TensorInfo& x) { return x.meta.rank() == 2; });
}

}  // namespace

bool NeedsDecomposingForPaddle(const ir::Operation& operation) {
  if (IsInSomePaddlesOnly(operation)) return true;
  if (TakesOnlyFloats(operation) && !IsFloat(FirstDType(operation))) return true;
  const auto meta = [&](int input) -> const phi::TensorMeta& {
    return operation.operand(input).meta();
  };
  if (operation.is<phi::EinsumAttrs>()) {
    return !IsPlainEquation(operation.op().as<phi::EinsumAttrs>().equation);
  }
  if (operation.is<phi::MultiDotAttrs>()) {
    return !IsChainOfMatrices(operation.operand(0).type().tensors());
  }
  if (IsOneOf<phi::AddmmAttrs, phi::BaddbmmAttrs>(operation)) {
    // Paddle may write the result over the input, even while it reads that as a factor.
    const ir::Value input = operation.operand(0);
    return input == operation.operand(1) || input == operation.operand(2) ||
           meta(0).rank() < (operation.is<phi::AddmmAttrs>() ? 1 : 3);
  }
  if (IsOneOf<phi::AllcloseAttrs, phi::CrossAttrs, phi::IscloseAttrs>(operation)) {
    return Broadcasts(meta(0), meta(1));
  }
  if (operation.is<phi::LabelSmoothAttrs>()) return meta(0).ranked && meta(0).rank() == 0;
  return operation.is<phi::LogsumexpAttrs>() && meta(0).rank() > 4;
}

absl::Status ToPaddleForms(ir::Program& program) {
  std::vector<ir::Operation*> selections;
  std::vector<ir::Operation*> loops;
  program.body().Walk([&](ir::Operation* operation) {
    if (operation->is<phi::WhereAttrs>()) selections.push_back(operation);
    if (operation->name() == "while") loops.push_back(operation);
  });
  for (ir::Operation* loop : loops) PROA_RETURN_IF_ERROR(CopyCondition(loop));
  for (ir::Operation* where : selections) PROA_RETURN_IF_ERROR(ExpandOperands(where));
  return ApplyPatterns(program,
                       {AdaptiveMaximum, AdaptiveMaximum3d, Depthwise, DepthwiseTranspose,
                        LossOfAnyRank, NegativeAxis, NotANumber, DropoutInTraining, DropoutState})
      .status();
}

}  // namespace proa::formats
