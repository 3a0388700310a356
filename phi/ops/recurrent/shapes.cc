#include <cstdint>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status CheckCount(const ShapeContext& context, int input, int64_t count) {
  if (std::ssize(context.list(input)) == count) return CheckSameDType(context, input, RnnAttrs::kX);
  return Invalid("input '", context.def().inputs[input].name, "' must have ", count,
                 " tensors, but has ", context.list(input).size());
}

absl::Status CheckMember(const ShapeContext& context, int input, int64_t index, const Dims& dims) {
  const TensorMeta& meta = context.list(input)[index].meta;
  if (!meta.ranked || Compatible(meta, {meta.dtype, dims, meta.layout})) return absl::OkStatus();
  return Invalid("tensor ", index, " of input '", context.def().inputs[input].name,
                 "' must have shape ", ToString(dims), ", but has ", meta.ShapeString());
}

absl::Status CheckWeights(const RnnSpec& spec, const ShapeContext& context, Dim input_size) {
  constexpr int kWeights = RnnAttrs::kWeightList;
  PROA_RETURN_IF_ERROR(CheckCount(context, kWeights, 4 * spec.cells()));
  const int64_t rows = spec.gates() * spec.hidden;
  for (int64_t cell = 0; cell < spec.cells(); ++cell) {
    const Dim features = cell < spec.directions ? input_size : spec.directions * spec.hidden;
    PROA_RETURN_IF_ERROR(
        CheckMember(context, kWeights, RnnSpec::InputWeight(cell), {rows, features}));
    PROA_RETURN_IF_ERROR(
        CheckMember(context, kWeights, RnnSpec::HiddenWeight(cell), {rows, spec.hidden}));
    PROA_RETURN_IF_ERROR(CheckMember(context, kWeights, spec.InputBias(cell), {rows}));
    PROA_RETURN_IF_ERROR(CheckMember(context, kWeights, spec.HiddenBias(cell), {rows}));
  }
  return absl::OkStatus();
}

absl::Status CheckLengths(const ShapeContext& context, Dim batch) {
  if (!context.has(RnnAttrs::kSequenceLength)) return absl::OkStatus();
  const DType dtype = context.input(RnnAttrs::kSequenceLength).dtype;
  if (!IsInteger(dtype))
    return Invalid("input 'sequence_length' must hold integers, but is ", dtype);
  return CheckMember(context, RnnAttrs::kSequenceLength, 0, {batch});
}

}  // namespace

absl::Status RnnShape(const RnnAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const RnnSpec spec, RnnSpec::Of(attrs));
  if (!(attrs.dropout_prob >= 0 && attrs.dropout_prob <= 1)) {
    return Invalid("dropout_prob must be from 0 to 1, but is ", attrs.dropout_prob);
  }
  PROA_RETURN_IF_ERROR(CheckRank(context, RnnAttrs::kX, 3));
  const TensorMeta& x = context.input(RnnAttrs::kX);
  if (Differ(x.dim(2), attrs.input_size)) {
    return Invalid("input 'x' must have input_size = ", attrs.input_size,
                   " features, but has shape ", x.ShapeString());
  }
  PROA_RETURN_IF_ERROR(CheckWeights(spec, context, attrs.input_size));
  PROA_RETURN_IF_ERROR(CheckLengths(context, x.dim(1)));
  PROA_RETURN_IF_ERROR(CheckCount(context, RnnAttrs::kPreState, spec.states()));
  const TensorMeta state(x.dtype, {spec.cells(), x.dim(1), spec.hidden});
  for (int64_t i = 0; i < spec.states(); ++i) {
    PROA_RETURN_IF_ERROR(CheckMember(context, RnnAttrs::kPreState, i, state.dims));
  }
  context.AddOutput({x.dtype, {x.dim(0), x.dim(1), spec.directions * spec.hidden}});
  context.AddOutput({DType::kUint8, {0}});
  context.AddOutputList(std::vector<TensorMeta>(spec.states(), state));
  context.AddOutput({DType::kUint8, {0}});
  return absl::OkStatus();
}

}  // namespace proa::phi
