#include "proa/phi/core/shape_rule.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

absl::Status CheckInput(const OperandDef& def, absl::Span<const TensorInfo> tensors) {
  const bool takes_list =
      def.kind == OperandKind::kTensorList || def.kind == OperandKind::kIntArray;
  if (tensors.empty() && !def.optional && def.kind != OperandKind::kIntArray) {
    return Invalid("input '", def.name, "' is missing");
  }
  if (tensors.size() > 1 && !takes_list) {
    return Invalid("input '", def.name, "' must be one tensor, but is a list of ", tensors.size());
  }
  const bool integers = def.kind == OperandKind::kIntArray || def.decides_shape;
  if (!integers && def.kind != OperandKind::kScalar) return absl::OkStatus();
  Dim count = 0;
  for (const TensorInfo& tensor : tensors) {
    count = count + tensor.meta.numel();
    if (integers && !IsInteger(tensor.meta.dtype)) {
      return Invalid("input '", def.name, "' must hold integers, but is ", tensor.meta.dtype);
    }
    if (def.kind == OperandKind::kScalar && Differ(count, 1)) {
      return Invalid("input '", def.name, "' must have one element, but has shape ",
                     tensor.meta.ShapeString());
    }
  }
  if (def.decides_shape && count.is_number() && count.number() > kMaxIntArray) {
    return Invalid("input '", def.name, "' has ", count, " elements, past the limit of ",
                   kMaxIntArray);
  }
  return absl::OkStatus();
}

absl::Status CheckOutput(const TensorMeta& meta) {
  Shape known;
  for (const Dim dim : meta.dims) known.push_back(dim.is_number() ? dim.number() : 1);
  return WithContext(CheckedBytes(meta.dtype, known).status(), "its output");
}

absl::StatusOr<Dim> BroadcastDim(Dim a, Dim b) {
  if (a == 1 || a == b) return b;
  if (b == 1) return a;
  if (Differ(a, b)) return Invalid(a, " against ", b);
  // A symbol may yet be 1, so only a number or what is surely more tells.
  if (a.is_number() || b.is_number()) return a.is_number() ? a : b;
  if (AtLeast(a, 2)) return a;
  return AtLeast(b, 2) ? b : Dim::Unknown();
}

}  // namespace

std::optional<Dims> ShapeContext::ints(int input) const {
  if (!has(input) && def_.inputs[input].optional) return std::nullopt;
  Dims joined;
  for (const TensorInfo& tensor : list(input)) {
    const Dim count = tensor.meta.numel();
    if (tensor.contents) {
      joined.insert(joined.end(), tensor.contents->begin(), tensor.contents->end());
    } else if (count.is_number() && count.number() <= kMaxIntArray) {
      joined.insert(joined.end(), count.number(), Dim::Unknown());
    } else {
      return std::nullopt;
    }
  }
  for (Dim& element : joined) {
    if (element.is_symbol() && !AtLeast(element, 0)) element = Dim::Unknown();
  }
  return joined;
}

Dim ShapeContext::scalar(int input) const {
  const std::optional<Dims> elements = ints(input);
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

void ShapeContext::AddOutput(TensorMeta meta, std::optional<Dims> contents) {
  if (!meta.has_rank(4)) meta.layout = Layout::kNchw;
  if (contents && (!IsInteger(meta.dtype) || meta.numel() != std::ssize(*contents) ||
                   std::ssize(*contents) > kMaxIntArray)) {
    contents.reset();
  }
  outputs_.arity.Append(1);
  outputs_.flat.push_back({std::move(meta), std::move(contents)});
}

void ShapeContext::AddOutputList(absl::Span<const TensorMeta> metas) {
  outputs_.arity.Append(metas.size());
  for (const TensorMeta& meta : metas) {
    outputs_.flat.push_back({meta});
    if (!meta.has_rank(4)) outputs_.flat.back().meta.layout = Layout::kNchw;
  }
}

absl::StatusOr<OutputInfos> InferOutputs(const Op& op, Operands<TensorInfo> inputs) {
  const OpDef& def = op.def();
  if (inputs.size() != std::ssize(def.inputs)) {
    return Invalid("takes ", def.inputs.size(), " inputs, but has ", inputs.size());
  }
  for (int i = 0; i < inputs.size(); ++i) {
    PROA_RETURN_IF_ERROR(CheckInput(def.inputs[i], inputs.list(i)));
  }
  ShapeContext context(def, inputs);
  PROA_RETURN_IF_ERROR(def.shape_rule(op.attrs(), context));
  ABSL_CHECK(context.outputs_.arity.size() == std::ssize(def.outputs))
      << "the shape rule of " << def.name << " must add each output once";
  for (const TensorInfo& output : context.outputs_.flat) {
    PROA_RETURN_IF_ERROR(CheckOutput(output.meta));
  }
  return std::move(context.outputs_);
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  const int count = std::max(rank, 1);
  if (axis < -count || axis >= count) {
    return Invalid("axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

absl::StatusOr<TensorMeta> Broadcast(const TensorMeta& a, const TensorMeta& b) {
  if (!a.ranked || !b.ranked) return TensorMeta::Unranked(a.dtype);
  const TensorMeta& longer = a.rank() >= b.rank() ? a : b;
  const TensorMeta& shorter = a.rank() >= b.rank() ? b : a;
  TensorMeta out(a.dtype, longer.dims, b.layout == Layout::kNhwc ? b.layout : a.layout);
  for (int i = 0, at = longer.rank() - shorter.rank(); i < shorter.rank(); ++i, ++at) {
    const absl::StatusOr<Dim> dim = BroadcastDim(longer.dims[at], shorter.dims[i]);
    if (!dim.ok()) {
      return Invalid("shapes ", a.ShapeString(), " and ", b.ShapeString(),
                     " do not broadcast: dim ", at, " has ", dim.status().message());
    }
    out.dims[at] = *dim;
  }
  return out;
}

}  // namespace proa::phi
