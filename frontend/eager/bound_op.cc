#include "proa/frontend/eager/bound_op.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "proa/frontend/eager/context.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::eager {
namespace {

// Below this many elements, a kernel is over sooner than a contended lock is regained.
constexpr int64_t kLongElements = 1 << 18;

// In memory of its own, so that the cache neither follows writes nor shows in LiveBytes.
phi::Tensor Snapshot(const Array& array) {
  const auto copy = std::make_shared<std::vector<std::byte>>(array.bytes() + 1);
  std::copy_n(array.data(), array.bytes(), copy->data());
  return {array.dtype, array.shape, phi::Storage::Borrow(copy->data(), array.bytes(), copy),
          array.layout};
}

class Binder {
 public:
  Binder(const Call& call, int threads)
      : call_(call), bound_{.op = call.op, .input_arity = call.arity, .threads = threads} {}

  absl::StatusOr<BoundOp> Build() && {
    PROA_RETURN_IF_ERROR(Infer());
    if (call_.needs_kernel) PROA_RETURN_IF_ERROR(Prepare());
    return std::move(bound_);
  }

 private:
  absl::Status Infer() {
    std::vector<phi::TensorInfo> infos;
    for (const auto& [array, by_value] : call_.inputs) {
      const phi::Tensor constant = by_value ? Snapshot(*array) : phi::Tensor();
      input_views_.push_back({constant.raw(), array->shape, array->dtype, array->layout});
      infos.push_back(input_views_.back().info());
      inputs_.push_back({infos.back().meta, constant});
      bound_.inputs.push_back({array->shape, array->dtype, array->layout});
      if (by_value) bound_.constants.push_back(constant);
      bound_.is_long |= array->numel() >= kLongElements;
    }
    PROA_ASSIGN_OR_RETURN(const phi::OutputInfos inferred,
                          InferOutputs(call_.op, {call_.arity, infos.data()}));
    bound_.output_arity = inferred.arity;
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
    bound_.is_long |= numel >= kLongElements;
    has_work_ |= used && numel > 0;
    bound_.outputs.push_back(
        {{std::move(shape), meta.dtype, meta.layout}, numel * SizeOf(meta.dtype), used});
    outputs_.push_back({meta, {}, used});
    return absl::OkStatus();
  }

  // Whether an op that has no kernel for the GPU should run there as its decomposition, and not on
  // the CPU between copies. The GPU's kernels are float32, and a decomposition may lack the
  // optional outputs.
  bool DecomposesOnGpu() const {
    return call_.wanted == 0 && !outputs_.empty() &&
           outputs_[0].meta.dtype == phi::DType::kFloat32 &&
           GetRegistries().rules.DecompositionOf(def()) != nullptr;
  }

  bool Widens() const {
    const auto is_half = [](const TensorSpec& input) { return IsHalf(input.dtype); };
    return std::ranges::any_of(bound_.inputs, is_half) && CanWiden(GetRegistries().kernels, def());
  }

  absl::Status Prepare() {
    const Registries& registries = GetRegistries();
    phi::Team team(bound_.threads);
    const phi::PrepareArgs args{
        bound_.op, {call_.arity, inputs_.data()}, {bound_.output_arity, outputs_.data()}, team};
    absl::StatusOr<const phi::KernelDef*> selected;
    if (call_.device.is_gpu()) {
      selected = registries.kernels.Select(args, {phi::Backend::kCuda});
      if (selected.ok()) bound_.runs_on = phi::DeviceKind::kGpu;
      if (!selected.ok() && DecomposesOnGpu()) return absl::OkStatus();
    }
    if (!selected.ok())
      selected = registries.kernels.Select(args, {phi::Backend::kCpu, phi::Backend::kReference});
    if (!selected.ok()) {
      const bool runs_otherwise = registries.rules.DecompositionOf(def()) != nullptr || Widens();
      return runs_otherwise ? absl::OkStatus() : selected.status();
    }
    PROA_ASSIGN_OR_RETURN(bound_.kernel, (*selected)->prepare(args));
    if (!has_work_ && !def().has(phi::Trait::kEffect)) return absl::OkStatus();
    std::vector<phi::TensorView> views;
    views.reserve(bound_.outputs.size());
    for (const BoundOp::Output& output : bound_.outputs) {
      views.push_back({nullptr, output.spec.shape, output.spec.dtype, output.spec.layout});
    }
    PROA_ASSIGN_OR_RETURN(
        bound_.bound_kernel,
        bound_.kernel->Bind(
            {{call_.arity, input_views_.data()}, {bound_.output_arity, views.data()}, team}));
    return absl::OkStatus();
  }

  const phi::OpDef& def() const { return call_.op.def(); }

  const Call& call_;
  BoundOp bound_;
  std::vector<phi::TensorView> input_views_;
  std::vector<phi::StaticOperand> inputs_;
  std::vector<phi::StaticOperand> outputs_;
  bool has_work_ = false;
};

}  // namespace

absl::StatusOr<BoundOp> Bind(const Call& call, int threads) {
  return Binder(call, threads).Build();
}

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

}  // namespace proa::eager
