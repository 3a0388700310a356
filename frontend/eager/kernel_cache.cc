#include "proa/frontend/eager/kernel_cache.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::eager {
namespace {

using Key = absl::InlinedVector<int64_t, 64>;

// Below this many elements, a kernel is over sooner than a contended lock is regained.
constexpr int64_t kLongElements = 1 << 18;

// All that decides a step, but for the op's attributes.
void AppendKey(const Call& call, int threads, bool gpu, Key& key) {
  key.push_back(reinterpret_cast<intptr_t>(&call.op.def()));
  key.push_back(int64_t{call.wanted} << 16 | threads << 2 | static_cast<int>(gpu) << 1 |
                static_cast<int>(call.needs_kernel));
  for (int i = 0; i < call.arity.size(); ++i) key.push_back(call.arity.count(i));
  for (const auto& [array, by_value] : call.inputs) {
    key.push_back(std::ssize(array->shape) << 24 | static_cast<int>(array->dtype) << 16 |
                  static_cast<int>(array->layout) << 8 | static_cast<int>(by_value));
    for (const int64_t dim : array->shape) key.push_back(dim);
    if (!by_value) continue;
    const size_t start = key.size();
    const size_t bytes = array->bytes();
    key.resize(start + ((bytes + sizeof(int64_t) - 1) / sizeof(int64_t)));
    if (bytes > 0) std::memcpy(key.data() + start, array->data(), bytes);
  }
}

// In memory of its own, so that the cache neither follows writes nor shows in LiveBytes.
phi::Tensor Snapshot(const Array& array) {
  const auto copy = std::make_shared<std::vector<std::byte>>(array.bytes() + 1);
  std::copy_n(array.data(), array.bytes(), copy->data());
  return {array.dtype, array.shape, phi::Storage::Borrow(copy->data(), array.bytes(), copy),
          array.layout};
}

size_t RetainedBytes(const Step& step) {
  size_t bytes = step.bound == nullptr ? 0 : step.bound->retained_bytes();
  // An op such as assign_value carries a whole tensor in its attributes.
  for (const phi::AttributeDef& attribute : step.op.def().attributes) {
    const phi::Attribute value = step.op.Get(attribute);
    if (const auto* list = std::get_if<std::vector<phi::Scalar>>(&value)) {
      bytes += list->size() * sizeof(phi::Scalar);
    }
  }
  return bytes;
}

class StepBuilder {
 public:
  StepBuilder(const Call& call, int threads, bool gpu)
      : call_(call),
        gpu_(gpu),
        step_{.op = call.op, .input_arity = call.arity, .threads = threads} {}

  absl::StatusOr<Step> Build() && {
    PROA_RETURN_IF_ERROR(Infer());
    if (call_.needs_kernel) PROA_RETURN_IF_ERROR(Prepare());
    return std::move(step_);
  }

 private:
  absl::Status Infer() {
    std::vector<phi::TensorInfo> infos;
    for (const auto& [array, by_value] : call_.inputs) {
      const phi::Tensor constant = by_value ? Snapshot(*array) : phi::Tensor();
      input_views_.push_back({constant.raw(), array->shape, array->dtype, array->layout});
      infos.push_back(input_views_.back().info());
      inputs_.push_back({infos.back().meta, constant});
      step_.inputs.push_back({array->shape, array->dtype, array->layout});
      if (by_value) step_.constants.push_back(constant);
      step_.is_long |= array->numel() >= kLongElements;
    }
    PROA_ASSIGN_OR_RETURN(const phi::OutputInfos inferred,
                          InferOutputs(call_.op, {call_.arity, infos.data()}));
    step_.output_arity = inferred.arity;
    for (int i = 0; i < inferred.arity.size(); ++i) {
      const bool used = !def().outputs[i].optional || (call_.wanted >> i & 1) != 0;
      for (const phi::TensorInfo& info : inferred.view().list(i)) {
        PROA_RETURN_IF_ERROR(AddOutput(info.meta, used));
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddOutput(const phi::TensorMeta& meta, bool used) {
    const std::optional<phi::Shape> known = meta.shape();
    if (!known && !def().has(phi::Trait::kDataDependent)) {
      return Invalid("the size of its output overflows");
    }
    phi::Shape shape = def().has(phi::Trait::kDataDependent) || !known ? phi::Shape() : *known;
    const int64_t numel = phi::Product(shape);
    step_.is_long |= numel >= kLongElements;
    has_work_ |= used && numel > 0;
    step_.outputs.push_back(
        {{std::move(shape), meta.dtype, meta.layout}, numel * SizeOf(meta.dtype), used});
    outputs_.push_back({meta, {}, used});
    return absl::OkStatus();
  }

  // Arithmetic on sizes and flags, whose results the host soon reads.
  bool OnlyCounts() const {
    const auto counts = [](const phi::StaticOperand& x) { return phi::IsKeptOnHost(x.meta); };
    return std::ranges::all_of(inputs_, counts) && std::ranges::all_of(outputs_, counts);
  }

  // Than run on the CPU between copies. A decomposition may lack the optional outputs.
  bool IsBetterDecomposed() const {
    return call_.wanted == 0 && !outputs_.empty() &&
           outputs_[0].meta.dtype == phi::DType::kFloat32 &&
           GetRegistries().rules.DecompositionOf(def()) != nullptr;
  }

  absl::Status Prepare() {
    const Registries& registries = GetRegistries();
    phi::Team team(step_.threads);
    const phi::PrepareArgs args{
        step_.op, {call_.arity, inputs_.data()}, {step_.output_arity, outputs_.data()}, team};
    absl::StatusOr<const phi::KernelDef*> selected;
    if (gpu_ && !OnlyCounts()) {
      selected = registries.kernels.Select(args, {phi::Backend::kCuda});
      step_.is_on_gpu = selected.ok();
      if (!selected.ok() && IsBetterDecomposed()) return absl::OkStatus();
    }
    if (!selected.ok())
      selected = registries.kernels.Select(args, {phi::Backend::kCpu, phi::Backend::kReference});
    if (!selected.ok()) {
      return registries.rules.DecompositionOf(def()) != nullptr ? absl::OkStatus()
                                                                : selected.status();
    }
    PROA_ASSIGN_OR_RETURN(step_.kernel, (*selected)->prepare(args));
    if (!has_work_ && !def().has(phi::Trait::kEffect)) return absl::OkStatus();
    std::vector<phi::TensorView> views;
    views.reserve(step_.outputs.size());
    for (const Step::Output& output : step_.outputs) {
      views.push_back({nullptr, output.spec.shape, output.spec.dtype, output.spec.layout});
    }
    PROA_ASSIGN_OR_RETURN(step_.bound, step_.kernel->Bind({{call_.arity, input_views_.data()},
                                                           {step_.output_arity, views.data()},
                                                           team}));
    return absl::OkStatus();
  }

  const phi::OpDef& def() const { return call_.op.def(); }

  const Call& call_;
  bool gpu_;
  Step step_;
  std::vector<phi::TensorView> input_views_;
  std::vector<phi::StaticOperand> inputs_;
  std::vector<phi::StaticOperand> outputs_;
  bool has_work_ = false;
};

}  // namespace

absl::Status Explain(const absl::Status& status, const Call& call) {
  const phi::OpDef& def = call.op.def();
  std::vector<std::string> parts;
  for (int i = 0; i < std::min<int64_t>(call.arity.size(), std::ssize(def.inputs)); ++i) {
    const phi::OperandKind kind = def.inputs[i].kind;
    if (kind == phi::OperandKind::kScalar || kind == phi::OperandKind::kIntArray) continue;
    for (int j = 0; j < call.arity.count(i); ++j) {
      const Array& array = *call.inputs[call.arity.start(i) + j].array;
      parts.push_back(
          absl::StrCat(def.inputs[i].name, " is ", array.dtype, phi::ToString(array.shape)));
    }
  }
  const std::string inputs = parts.empty() ? "" : " (" + absl::StrJoin(parts, ", ") + ")";
  return {status.code(), absl::StrCat(def.name, ": ", status.message(), inputs)};
}

KernelCache& KernelCache::OfThisThread() {
  thread_local KernelCache cache;
  return cache;
}

std::shared_ptr<const Step> KernelCache::Get(const Call& call) {
  const int threads = ThreadCount();
  Key key;
  const bool gpu = IsUsingGpu();
  AppendKey(call, threads, gpu, key);
  const bool has_attributes = !call.op.def().attributes.empty();
  const size_t hash = absl::HashOf(absl::MakeConstSpan(key), has_attributes ? call.op.Hash() : 0);
  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) {
    const auto entry = found->second;
    if (std::ranges::equal(entry->key, key) && (!has_attributes || entry->step->op == call.op)) {
      entries_.splice(entries_.begin(), entries_, entry);
      return entry->step;
    }
    Erase(entry);
  }

  absl::StatusOr<Step> built = StepBuilder(call, threads, gpu).Build();
  if (!built.ok()) throw Error(Explain(built.status(), call));
  auto step = std::make_shared<const Step>(*std::move(built));
  const size_t bytes = (2 * key.size() * sizeof(int64_t)) + RetainedBytes(*step);
  entries_.push_front({hash, {key.begin(), key.end()}, step, bytes});
  by_hash_[hash] = entries_.begin();
  bytes_ += bytes;
  while (entries_.size() > 1 && (entries_.size() > max_steps_ || bytes_ > max_bytes_)) {
    Erase(std::prev(entries_.end()));
  }
  return step;
}

void KernelCache::Erase(std::list<Entry>::iterator entry) {
  bytes_ -= entry->bytes;
  by_hash_.erase(entry->hash);
  entries_.erase(entry);
}

}  // namespace proa::eager
