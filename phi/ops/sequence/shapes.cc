#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/sequence/modes.h"
#include "proa/phi/ops/sequence_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

// Every op on a packed batch has its rows first, and then their offsets.
constexpr int kRows = 0;
constexpr int kOffsets = 1;

std::string_view NameOf(const ShapeContext& context, int input) {
  return context.def().inputs[input].name;
}

// Each of these checks passes an absent input.

absl::Status CheckIntegers(const ShapeContext& context, int input) {
  if (!context.has(input)) return absl::OkStatus();
  const DType dtype = context.input(input).dtype;
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return absl::OkStatus();
  return Invalid("input '", NameOf(context, input), "' must be int32 or int64, but is ", dtype);
}

// That it has these dims, and the dtype of the first input.
absl::Status CheckLike(const ShapeContext& context, int input, const Dims& dims) {
  if (!context.has(input)) return absl::OkStatus();
  PROA_RETURN_IF_ERROR(CheckSameDType(context, input, 0));
  const TensorMeta& meta = context.input(input);
  return UnifyShapes({meta.dtype, dims}, meta, NameOf(context, input)).status();
}

// For what Paddle 1 gave a further axis of size 1, such as a column of lengths.
absl::Status CheckCount(const ShapeContext& context, int input, Dim count) {
  if (!context.has(input) || !Differ(context.input(input).numel(), count)) return absl::OkStatus();
  return Invalid("input '", NameOf(context, input), "' must have ", count,
                 " elements, but has shape ", context.input(input).ShapeString());
}

absl::Status CheckLeastRank(const ShapeContext& context, int input, int rank) {
  const TensorMeta& meta = context.input(input);
  if (!meta.ranked || meta.rank() >= rank) return absl::OkStatus();
  return Invalid("input '", NameOf(context, input), "' must have rank ", rank,
                 " or more, but has shape ", meta.ShapeString());
}

// The number of sequences in a packed batch.
absl::StatusOr<Dim> PackedBatchSize(const ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckLeastRank(context, kRows, 1));
  PROA_RETURN_IF_ERROR(CheckIntegers(context, kOffsets));
  PROA_RETURN_IF_ERROR(CheckRank(context, kOffsets, 1));
  const Dim count = context.input(kOffsets).dim(0);
  if (count == 0) return Invalid("the offsets of the sequences must start with 0, but are empty");
  return count.is_number() ? Dim(count.number() - 1) : Dim::Unknown();
}

// x, with `leading` in place of its first `count` dims.
TensorMeta WithLeading(const TensorMeta& x, int count, Dims leading) {
  if (!x.ranked) return TensorMeta::Unranked(x.dtype);
  leading.insert(leading.end(), x.dims.begin() + count, x.dims.end());
  return {x.dtype, std::move(leading)};
}

// The scores of a padded batch, which are the first input, and its lengths.
absl::Status CheckScores(const ShapeContext& context, int lengths, int64_t least_tags) {
  PROA_RETURN_IF_ERROR(CheckRank(context, 0, 3));
  const TensorMeta& scores = context.input(0);
  if (scores.dim(2).is_number() && scores.dim(2).number() < least_tags) {
    return Invalid("there must be ", least_tags, " or more tags, but input '", NameOf(context, 0),
                   "' has shape ", scores.ShapeString());
  }
  PROA_RETURN_IF_ERROR(CheckIntegers(context, lengths));
  return CheckCount(context, lengths, scores.dim(0));
}

// What sequence_lstm and sequence_gru share. Gives the type of the hidden states.
absl::StatusOr<TensorMeta> CheckCell(const ShapeContext& context, int64_t gates, int weight,
                                     std::initializer_list<int> states,
                                     std::initializer_list<std::string_view> activations) {
  for (const std::string_view name : activations) {
    PROA_RETURN_IF_ERROR(ParseGateActivation(name).status());
  }
  PROA_ASSIGN_OR_RETURN(const Dim batch, PackedBatchSize(context));
  PROA_RETURN_IF_ERROR(CheckRank(context, weight, 2));
  const Dim hidden = context.input(weight).dim(0);
  PROA_RETURN_IF_ERROR(CheckLike(context, weight, {hidden, hidden * gates}));
  PROA_RETURN_IF_ERROR(CheckLike(context, kRows, {Dim::Unknown(), hidden * gates}));
  for (const int state : states) PROA_RETURN_IF_ERROR(CheckLike(context, state, {batch, hidden}));
  const TensorMeta& x = context.input(kRows);
  return TensorMeta(x.dtype, {x.dim(0), hidden});
}

}  // namespace

absl::Status ViterbiDecodeShape(const ViterbiDecodeAttrs& attrs, ShapeContext& context) {
  using A = ViterbiDecodeAttrs;
  PROA_RETURN_IF_ERROR(CheckScores(context, A::kLengths, attrs.include_bos_eos_tag ? 2 : 1));
  const TensorMeta& scores = context.input(A::kPotentials);
  PROA_RETURN_IF_ERROR(CheckLike(context, A::kTransitionParams, {scores.dim(2), scores.dim(2)}));
  context.AddOutput({scores.dtype, {scores.dim(0)}});
  context.AddOutput({DType::kInt64, {scores.dim(0), Dim::Unknown()}});
  return absl::OkStatus();
}

absl::Status CrfDecodingShape(const CrfDecodingAttrs& attrs, ShapeContext& context) {
  using A = CrfDecodingAttrs;
  if (!context.has(A::kLength)) {
    return Unsupported("it needs input 'length': only a .pdmodel can give lengths as a LoD");
  }
  PROA_RETURN_IF_ERROR(CheckScores(context, A::kLength, 1));
  const TensorMeta& scores = context.input(A::kEmission);
  PROA_RETURN_IF_ERROR(CheckLike(context, A::kTransition, {scores.dim(2) + 2, scores.dim(2)}));
  PROA_RETURN_IF_ERROR(CheckIntegers(context, A::kLabel));
  PROA_RETURN_IF_ERROR(CheckCount(context, A::kLabel, scores.dim(0) * scores.dim(1)));
  context.AddOutput({DType::kInt64, {scores.dim(0), scores.dim(1)}});
  return absl::OkStatus();
}

absl::Status SequenceMaskShape(const SequenceMaskAttrs& attrs, ShapeContext& context) {
  if (attrs.out_dtype == DType::kUndefined) return Invalid("out_dtype must be given");
  TensorMeta mask = WithLeading(context.input(SequenceMaskAttrs::kX), 0, {});
  mask.dtype = attrs.out_dtype;
  const Dim width = context.scalar(SequenceMaskAttrs::kMaxLen);
  const bool is_longest = width.is_number() && width.number() < 0;
  if (mask.ranked) mask.dims.push_back(is_longest ? Dim::Unknown() : width);
  context.AddOutput(std::move(mask));
  return absl::OkStatus();
}

absl::Status GatherTreeShape(const GatherTreeAttrs& attrs, ShapeContext& context) {
  using A = GatherTreeAttrs;
  PROA_RETURN_IF_ERROR(CheckIntegers(context, A::kIds));
  PROA_RETURN_IF_ERROR(CheckRank(context, A::kIds, 3));
  const TensorMeta& ids = context.input(A::kIds);
  const Dims dims = {ids.dim(0), ids.dim(1), ids.dim(2)};
  PROA_RETURN_IF_ERROR(CheckLike(context, A::kParents, dims));
  context.AddOutput({ids.dtype, dims});
  return absl::OkStatus();
}

absl::Status SequencePadShape(const SequencePadAttrs& attrs, ShapeContext& context) {
  using A = SequencePadAttrs;
  if (attrs.padded_length < -1) {
    return Invalid("padded_length must be -1 or more, but is ", attrs.padded_length);
  }
  PROA_ASSIGN_OR_RETURN(const Dim batch, PackedBatchSize(context));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, A::kPadValue, A::kX));
  const TensorMeta& x = context.input(A::kX);
  if (Differ(context.input(A::kPadValue).numel(), 1)) {
    PROA_RETURN_IF_ERROR(CheckCount(context, A::kPadValue, WithLeading(x, 1, {}).numel()));
  }
  const Dim steps = attrs.padded_length == -1 ? Dim::Unknown() : Dim(attrs.padded_length);
  context.AddOutput(WithLeading(x, 1, {batch, steps}));
  context.AddOutput({DType::kInt64, {batch}});
  return absl::OkStatus();
}

absl::Status SequenceUnpadShape(const SequenceUnpadAttrs& attrs, ShapeContext& context) {
  using A = SequenceUnpadAttrs;
  PROA_RETURN_IF_ERROR(CheckLeastRank(context, A::kX, 2));
  PROA_RETURN_IF_ERROR(CheckIntegers(context, A::kLength));
  const TensorMeta& x = context.input(A::kX);
  PROA_RETURN_IF_ERROR(CheckCount(context, A::kLength, x.dim(0)));
  TensorMeta out = WithLeading(x, 2, {Dim::Unknown()});
  if (out.has_rank(1)) out.dims.push_back(1);
  context.AddOutput(std::move(out));
  context.AddOutput({DType::kInt64, {x.dim(0) + 1}});
  return absl::OkStatus();
}

absl::Status SequencePoolShape(const SequencePoolAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(ParseSequencePooling(attrs.pooltype).status());
  PROA_ASSIGN_OR_RETURN(const Dim batch, PackedBatchSize(context));
  context.AddOutput(WithLeading(context.input(kRows), 1, {batch}));
  return absl::OkStatus();
}

absl::Status SequenceLstmShape(const SequenceLstmAttrs& attrs, ShapeContext& context) {
  using A = SequenceLstmAttrs;
  PROA_ASSIGN_OR_RETURN(
      const TensorMeta states,
      CheckCell(context, 4, A::kWeight, {A::kH0, A::kC0},
                {attrs.gate_activation, attrs.cell_activation, attrs.candidate_activation}));
  PROA_RETURN_IF_ERROR(
      CheckLike(context, A::kBias, {1, states.dim(1) * (attrs.use_peepholes ? 7 : 4)}));
  context.AddOutput(states);
  context.AddOutput(states);
  return absl::OkStatus();
}

absl::Status SequenceGruShape(const SequenceGruAttrs& attrs, ShapeContext& context) {
  using A = SequenceGruAttrs;
  PROA_ASSIGN_OR_RETURN(
      const TensorMeta states,
      CheckCell(context, 3, A::kWeight, {A::kH0}, {attrs.gate_activation, attrs.activation}));
  PROA_RETURN_IF_ERROR(CheckLike(context, A::kBias, {1, states.dim(1) * 3}));
  context.AddOutput(states);
  return absl::OkStatus();
}

absl::Status SequenceCtcAlignShape(const SequenceCtcAlignAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(PackedBatchSize(context).status());
  PROA_RETURN_IF_ERROR(CheckIntegers(context, kRows));
  const TensorMeta& x = context.input(kRows);
  PROA_RETURN_IF_ERROR(CheckCount(context, kRows, x.dim(0)));
  context.AddOutput({x.dtype, {Dim::Unknown(), 1}});
  context.AddOutput({DType::kInt64, {context.input(kOffsets).dim(0)}});
  return absl::OkStatus();
}

}  // namespace proa::phi
