#include "proa/phi/runtime/buffers.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"

namespace proa::phi {
namespace {

using Kind = Buffer::Kind;

class Assigner {
 public:
  Assigner(const Segment& segment, const std::vector<PlanValue>& values,
           absl::FunctionRef<bool(ValueId)> needed_later)
      : segment_(segment), values_(values), needed_later_(needed_later) {}

  SegmentBuffers Run() && {
    for (int i = 0; i < std::ssize(segment_.steps); ++i) Visit(i);
    result_.deciding_inputs.assign(deciding_.begin(), deciding_.end());
    FindExports();
    merged_into_.resize(result_.buffers.size());
    std::iota(merged_into_.begin(), merged_into_.end(), 0);
    for (int i = 0; i < std::ssize(segment_.steps); ++i) TryInPlace(i);
    for (SegmentBuffers::Local& local : result_.locals) local.buffer = merged_into_[local.buffer];
    return std::move(result_);
  }

 private:
  int AddLocal(ValueId id, int buffer) {
    result_.locals.push_back({id, buffer});
    return locals_[id] = static_cast<int>(result_.locals.size()) - 1;
  }

  int AddLocalWithBuffer(ValueId id, Kind kind, int step) {
    result_.buffers.push_back({kind, static_cast<int>(result_.locals.size()), step, step});
    return AddLocal(id, static_cast<int>(result_.buffers.size()) - 1);
  }

  int Read(ValueId id) {
    if (const auto found = locals_.find(id); found != locals_.end()) return found->second;
    if (values_[id].is_constant) return AddLocalWithBuffer(id, Kind::kConstant, 0);
    return result_.inputs.emplace_back(AddLocalWithBuffer(id, Kind::kInput, 0));
  }

  Buffer& BufferOf(int local) { return result_.buffers[result_.locals[local].buffer]; }

  void Visit(int index) {
    const Step& step = segment_.steps[index];
    std::vector<int>& operands = result_.operands.emplace_back();
    for (const ValueId id : step.inputs) {
      operands.push_back(Read(id));
      if (!step.at_binding) BufferOf(operands.back()).last_step = index;
    }
    for (const ValueId id : step.ShapeDecidingInputs()) {
      if (BufferOf(Read(id)).kind == Kind::kInput) deciding_.insert(Read(id));
    }
    const Kind kind = step.at_binding ? Kind::kBound : Kind::kArena;
    for (const ValueId id : step.outputs) {
      const bool is_alias = IsAlias(step) && id == step.outputs[0];
      operands.push_back(
          is_alias ? AddLocal(id, result_.locals[operands[0]].buffer)
                   : AddLocalWithBuffer(id, values_[id].used ? kind : Kind::kUnused, index));
    }
  }

  void FindExports() {
    outlives_.resize(result_.buffers.size());
    for (int i = 0; i < std::ssize(result_.locals); ++i) {
      if (!needed_later_(result_.locals[i].id)) continue;
      Buffer& buffer = BufferOf(i);
      outlives_[result_.locals[i].buffer] = true;
      if (buffer.kind == Kind::kArena) buffer.kind = Kind::kHeap;
      const bool from_outside =
          buffer.local == i && (buffer.kind == Kind::kInput || buffer.kind == Kind::kConstant);
      if (!from_outside) result_.exports.push_back(i);
    }
  }

  void TryInPlace(int index) {
    const Step& step = segment_.steps[index];
    if (!step.op.def().has(Trait::kInPlace) || step.at_binding) return;
    const absl::Span<const int> operands = result_.operands[index];
    const auto buffer_of = [&](int local) { return merged_into_[result_.locals[local].buffer]; };
    const int from = buffer_of(operands[0]);
    const int to = buffer_of(operands[step.inputs.size()]);
    Buffer& source = result_.buffers[from];
    Buffer& target = result_.buffers[to];
    if (source.last_step != index || outlives_[from] ||
        std::ranges::count(operands, from, buffer_of) > 1)
      return;
    if (source.kind == Kind::kInput) {
      target.kind = Kind::kHeap;
      target.donor = result_.locals[source.local].id;
    } else if (source.kind == Kind::kArena || source.kind == Kind::kHeap) {
      if (target.kind == Kind::kHeap) source.kind = Kind::kHeap;
      source.last_step = target.last_step;
      outlives_[from] = outlives_[to];
      target.kind = Kind::kUnused;
      merged_into_[to] = from;
    }
  }

  const Segment& segment_;
  const std::vector<PlanValue>& values_;
  absl::FunctionRef<bool(ValueId)> needed_later_;
  SegmentBuffers result_;
  absl::flat_hash_map<ValueId, int> locals_;
  absl::btree_set<int> deciding_;
  std::vector<bool> outlives_;    // By buffer.
  std::vector<int> merged_into_;  // By buffer.
};

}  // namespace

SegmentBuffers AssignBuffers(const Segment& segment, const std::vector<PlanValue>& values,
                             absl::FunctionRef<bool(ValueId)> needed_later) {
  return Assigner(segment, values, needed_later).Run();
}

}  // namespace proa::phi
