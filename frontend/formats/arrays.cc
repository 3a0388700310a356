#include "proa/frontend/formats/arrays.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/array/element_type.h"
#include "proa/phi/ops/array_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;
using ::proa::phi::TensorMeta;

// What may have been done to an array before it is read.
struct History {
  bool created = false;  // False for a tensor that is no array.
  bool complete = true;  // False if it comes from a loop whose body is still being built.
  std::vector<Value> written;
};

// The values that an array may be made of, or be another name for.
std::vector<Value> Sources(Value array) {
  const ir::Operation* source = array.defining_op();
  if (source == nullptr) source = array.block()->parent();
  if (source == nullptr) return {};
  const auto yielded = [&](int region, int index) {
    return source->region(region).back()->operand(index);
  };
  if (source->is<ir::IfAttrs>()) return {yielded(0, array.index()), yielded(1, array.index())};
  // A loop's values come after its condition.
  if (source->is<ir::WhileAttrs>()) {
    return {source->operand(array.index() + 1), yielded(0, array.index() + 1)};
  }
  const bool passes_on = source->is<phi::ArrayStoreAttrs>() || source->is<phi::ArrayGrowAttrs>() ||
                         source->is<phi::ArrayEraseAttrs>() || source->is<phi::ArraySliceAttrs>() ||
                         source->is<phi::ArrayFillAttrs>() || source->is<phi::AssignAttrs>();
  return passes_on ? std::vector{source->operand(0)} : std::vector<Value>();
}

History HistoryOf(Value array) {
  History history;
  absl::flat_hash_set<Value> seen = {array};
  for (std::vector<Value> pending = {array}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (const ir::Operation* source = value.defining_op(); source == nullptr) {
      history.complete &= value.block()->parent() != nullptr;
    } else if (source->is<phi::ArrayStoreAttrs>()) {
      history.written.push_back(source->operand(phi::ArrayStoreAttrs::kX));
    } else if (source->is<phi::ArrayCreateAttrs>()) {
      history.created = true;
    }
    for (const Value source : Sources(value)) {
      if (seen.insert(source).second) pending.push_back(source);
    }
  }
  return history;
}

// Whether its dims are final. Those in a loop's body are widened when the loop is built.
bool IsSettled(Value value) {
  const ir::Block* block = value.block();
  while (block->parent() != nullptr) block = block->parent()->block();
  return block == &block->program().body();
}

// The attributes that say what is true of every element.
template <typename Attrs>
Attrs Expecting(Value array, const TensorMeta& declared) {
  const History history = HistoryOf(array);
  const bool trust_dims = history.complete && !history.written.empty() &&
                          std::ranges::all_of(history.written, IsSettled);
  const TensorMeta& first = history.written.empty() ? declared : history.written[0].meta();
  Attrs attrs{.dtype = first.dtype, .ranked = first.ranked};
  for (const phi::Dim dim : first.dims) {
    attrs.shape.push_back(trust_dims && dim.is_number() ? dim.number() : -1);
  }
  for (const Value value : history.written) {
    const TensorMeta& meta = value.meta();
    if (meta.dtype != first.dtype) attrs.dtype = declared.dtype;
    attrs.ranked = attrs.ranked && meta.has_rank(first.rank());
    for (int i = 0; attrs.ranked && i < meta.rank(); ++i) {
      if (meta.dims[i] != first.dims[i]) attrs.shape[i] = -1;
    }
  }
  if (!attrs.ranked) attrs.shape.clear();
  return attrs;
}

}  // namespace

absl::StatusOr<Value> WriteArray(ir::Builder& builder, Value array, Value x, Value index) {
  PROA_ASSIGN_OR_RETURN(const Value full,
                        builder.Apply(phi::ArrayIsFullAttrs{}, {array, x, index}));
  auto growing = std::make_unique<ir::Block>(builder.program());
  auto keeping = std::make_unique<ir::Block>(builder.program());
  ir::Builder grow(*growing);
  ir::Builder keep(*keeping);
  grow.set_location(builder.location());
  PROA_ASSIGN_OR_RETURN(const Value grown, grow.Apply(phi::ArrayGrowAttrs{}, {array, x, index}));
  PROA_RETURN_IF_ERROR(ir::YieldOp::Build(grow, {grown}).status());
  PROA_RETURN_IF_ERROR(ir::YieldOp::Build(keep, {array}).status());
  PROA_ASSIGN_OR_RETURN(const ir::IfOp roomy,
                        ir::IfOp::Build(builder, full, std::move(growing), std::move(keeping)));
  return builder.Apply(phi::ArrayStoreAttrs{}, {roomy->result(), x, index});
}

absl::StatusOr<Value> ReadArray(ir::Builder& builder, Value array, const ir::ScalarArg& index,
                                const TensorMeta& declared) {
  PROA_ASSIGN_OR_RETURN(
      const ir::Operation* built,
      ir::BuildFromArgs(builder, Expecting<phi::ArrayReadAttrs>(array, declared), {array, index}));
  return built->result();
}

absl::StatusOr<std::vector<Value>> JoinArray(ir::Builder& builder, Value array, int32_t axis,
                                             bool stack, TensorMeta declared) {
  // Only the rank of an element is taken from it.
  if (stack && !declared.dims.empty()) declared.dims.pop_back();
  auto attrs = Expecting<phi::ArrayToTensorAttrs>(array, declared);
  attrs.axis = axis;
  attrs.use_stack = stack;
  PROA_ASSIGN_OR_RETURN(const ir::Operation* built, builder.Create(std::move(attrs), {array}));
  return built->results();
}

absl::Status CheckFetchable(Value value) {
  if (value.type().is_vector() || value.meta().dtype != phi::kArrayDType ||
      !HistoryOf(value).created) {
    return absl::OkStatus();
  }
  return Unsupported("a tensor array cannot be an output; export the model with its concat");
}

}  // namespace proa::formats
