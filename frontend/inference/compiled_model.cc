#include "proa/frontend/inference/compiled_model.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"

namespace proa::inference {
namespace {

using ::proa::phi::Dim;
using ::proa::phi::DType;
using ::proa::phi::Executor;
using ::proa::phi::Plan;
using Inputs = absl::Span<const phi::Tensor>;

const phi::TensorMeta& InputMeta(const Plan& plan, size_t index) {
  return plan.values[plan.main.arguments[index]].meta;
}

bool IsIndexType(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }

template <typename From, typename To>
absl::StatusOr<phi::Tensor> ConvertIndices(const phi::Tensor& given, std::string_view name,
                                           const Executor& executor) {
  PROA_ASSIGN_OR_RETURN(
      phi::Tensor converted,
      phi::Tensor::Allocate(phi::kDTypeOf<To>, given.shape(), executor.allocator()));
  To* out = converted.data<To>();
  for (const From value : given.values<From>()) {
    if (!std::in_range<To>(value)) {
      return Invalid("input '", name, "' holds ", value, ", which does not fit the ",
                     converted.dtype(), " that the model takes");
    }
    *out++ = static_cast<To>(value);
  }
  return converted;
}

// The inputs with int32 and int64 as the plan has them; empty if they already are.
absl::StatusOr<std::vector<phi::Tensor>> WithDeclaredIndices(const Executor& executor,
                                                             Inputs inputs) {
  const Plan& plan = executor.plan();
  std::vector<phi::Tensor> converted;
  for (size_t i = 0; i < std::min(inputs.size(), plan.input_names.size()); ++i) {
    const DType wanted = InputMeta(plan, i).dtype;
    const DType given = inputs[i].dtype();
    if (given == wanted || !IsIndexType(given) || !IsIndexType(wanted) ||
        inputs[i].device() != phi::Device::kCpu) {
      continue;
    }
    if (converted.empty()) converted.assign(inputs.begin(), inputs.end());
    const auto convert = wanted == DType::kInt64 ? ConvertIndices<int32_t, int64_t>
                                                 : ConvertIndices<int64_t, int32_t>;
    PROA_ASSIGN_OR_RETURN(converted[i], convert(inputs[i], plan.input_names[i], executor));
  }
  return converted;
}

bool Differs(Dim declared, int64_t given) {
  return declared.is_number() && declared.number() != given;
}

// For an input of the declared rank.
bool HasOtherSize(const phi::TensorMeta& declared, const phi::Tensor& input) {
  for (int axis = 0; axis < declared.rank(); ++axis) {
    if (Differs(declared.dims[axis], input.shape()[axis])) return true;
  }
  return false;
}

// Whether a size, and nothing else, keeps the plan from taking these inputs. Another rank is never
// taken: exporters turn axes that count from the end into ones that count from the start.
bool NeedsResizing(const Plan& plan, Inputs inputs) {
  if (inputs.size() != plan.input_names.size()) return false;
  bool other_size = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const phi::TensorMeta& declared = InputMeta(plan, i);
    if (!inputs[i].defined() || (declared.ranked && declared.rank() != inputs[i].rank()) ||
        (declared.dtype != inputs[i].dtype() &&
         !(IsIndexType(declared.dtype) && IsIndexType(inputs[i].dtype())))) {
      return false;
    }
    other_size |= HasOtherSize(declared, inputs[i]);
  }
  return other_size;
}

// The plan's input dims, unknown where these inputs have others. The rest stay, since kernels are
// chosen and fused by them.
std::vector<phi::Dims> Widened(const Plan& plan, Inputs inputs) {
  std::vector<phi::Dims> all;
  for (size_t i = 0; i < inputs.size(); ++i) {
    phi::Dims& dims = all.emplace_back(InputMeta(plan, i).dims);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != inputs[i].shape()[axis]) dims[axis] = Dim::Unknown();
    }
  }
  return all;
}

std::string DescribeOtherSizes(const Plan& plan, Inputs inputs) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!HasOtherSize(InputMeta(plan, i), inputs[i])) continue;
    parts.push_back(absl::StrCat("input '", plan.input_names[i], "' has shape ",
                                 phi::ToString(inputs[i].shape()), ", but the model declares ",
                                 InputMeta(plan, i).ShapeString()));
  }
  return absl::StrJoin(parts, "; ");
}

bool DeclaresASize(const Plan& plan) {
  return std::ranges::any_of(plan.main.arguments, [&](phi::ValueId id) {
    return std::ranges::any_of(plan.values[id].meta.dims, &Dim::is_number);
  });
}

}  // namespace

CompiledModel::CompiledModel(std::shared_ptr<const Plan> plan, const phi::ExecutorOptions& options,
                             Source source)
    : options_(options), declared_(std::make_shared<const Executor>(std::move(plan), options)) {
  if (DeclaresASize(declared_->plan())) source_ = std::move(source);
}

std::shared_ptr<const Executor> CompiledModel::resized() const {
  const std::scoped_lock lock(mutex_);
  return resized_;
}

absl::StatusOr<std::shared_ptr<const Executor>> CompiledModel::ExecutorFor(
    Inputs inputs, const std::atomic<uint64_t>* cancels) const {
  if (!NeedsResizing(declared_->plan(), inputs)) return declared_;
  if (auto second = resized(); second != nullptr && !NeedsResizing(second->plan(), inputs)) {
    return second;
  }
  absl::StatusOr<std::shared_ptr<const Executor>> made = Resize(inputs, cancels);
  if (made.ok()) return made;
  return WithContext(made.status(), DescribeOtherSizes(declared_->plan(), inputs));
}

absl::StatusOr<std::shared_ptr<const Executor>> CompiledModel::Resize(
    Inputs inputs, const std::atomic<uint64_t>* cancels) const try {
  const phi::Limits limits(options_.budget, options_.time_limit, cancels);
  const std::scoped_lock compiling(compiling_);
  std::shared_ptr<const Executor> last = resized();
  if (last != nullptr && !NeedsResizing(last->plan(), inputs)) return last;

  // A wrong input should not cost a compilation, nor leave the plan less well optimized.
  std::vector<phi::Dims> given;
  for (const phi::Tensor& input : inputs) given.push_back(phi::ToDims(input.shape()));
  PROA_RETURN_IF_ERROR(source_.check(given));

  ReleaseMemory();
  const Plan& widest = (last != nullptr ? last : declared_)->plan();
  PROA_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan,
                        source_.compile(Widened(widest, inputs), declared_->plan()));
  auto executor = std::make_shared<const Executor>(std::move(plan), options_);
  const std::scoped_lock lock(mutex_);
  resized_ = executor;
  PROA_RETURN_IF_ERROR(phi::Limits::Check());
  return executor;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
}

absl::StatusOr<std::vector<phi::Tensor>> CompiledModel::Run(
    Inputs inputs, std::vector<phi::KernelCall>* profile,
    const std::atomic<uint64_t>* cancels) const {
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> converted,
                        WithDeclaredIndices(*declared_, inputs));
  if (!converted.empty()) inputs = converted;
  PROA_ASSIGN_OR_RETURN(const std::shared_ptr<const Executor> executor,
                        ExecutorFor(inputs, cancels));
  absl::StatusOr<std::vector<phi::Tensor>> outputs = executor->Run(inputs, profile, cancels);

  const std::shared_ptr<const Executor> other = executor == declared_ ? resized() : declared_;
  if (other == nullptr) return outputs;
  if (absl::IsResourceExhausted(outputs.status()) && other->stats().arena_bytes > 0) {
    other->ReleaseMemory();
    if (profile != nullptr) profile->clear();
    return executor->Run(inputs, profile, cancels);
  }
  other->CountRunElsewhere();
  return outputs;
}

void CompiledModel::ReleaseMemory() const {
  declared_->ReleaseMemory();
  if (const std::shared_ptr<const Executor> second = resized()) second->ReleaseMemory();
}

}  // namespace proa::inference
