#include "proa/phi/core/kernel_registry.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

using Function = std::function<absl::Status(const void*, const KernelArgs&)>;

class FunctionKernel final : public UnshapedKernel {
 public:
  FunctionKernel(Op op, Function run) : op_(std::move(op)), run_(std::move(run)) {}

  absl::Status Run(const KernelArgs& args) const override { return run_(op_.attrs(), args); }

 private:
  Op op_;
  Function run_;
};

DType KeyDType(const PrepareArgs& args) {
  const int input = args.op.def().kernel_input;
  if (input < args.inputs.size() && args.inputs.has(input)) return args.inputs[input].meta.dtype;
  return args.outputs.flat().empty() ? DType::kUndefined : args.outputs.flat()[0].meta.dtype;
}

}  // namespace

std::string_view Name(Backend backend) {
  if (backend == Backend::kReference) return "reference";
  return backend == Backend::kCpu ? "cpu" : "cuda";
}

void KernelRegistry::Add(const OpDef& op, KernelDef kernel) {
  if (kernel.name.empty()) kernel.name = Name(kernel.key.backend);
  std::vector<KernelDef>& kernels = kernels_[&op];
  const auto place = std::ranges::upper_bound(kernels, kernel.priority, {}, &KernelDef::priority);
  kernels.insert(place, std::move(kernel));
}

void KernelRegistry::AddFunction(const OpDef& op, KernelKey key, Priority priority, Function run) {
  const auto prepare = [run = std::move(run)](const PrepareArgs& args) {
    return std::make_unique<FunctionKernel>(args.op, run);
  };
  Add(op, {.key = key, .prepare = prepare, .priority = priority});
}

absl::StatusOr<const KernelDef*> KernelRegistry::Select(const PrepareArgs& args,
                                                        absl::Span<const Backend> backends,
                                                        DType precision) const {
  const DType dtype = KeyDType(args);
  const Layout layout =
      args.outputs.flat().empty() ? Layout::kNchw : args.outputs.flat()[0].meta.layout;
  const absl::Span<const KernelDef> kernels = KernelsOf(args.op.def());
  for (const Backend backend : backends) {
    for (const KernelDef& kernel : std::views::reverse(kernels)) {
      const KernelKey& key = kernel.key;
      if (key.backend == backend && (key.layout == Layout::kAny || key.layout == layout) &&
          (key.dtype == DType::kUndefined || key.dtype == dtype) &&
          (kernel.precision == DType::kUndefined || kernel.precision == precision) &&
          (kernel.accepts == nullptr || kernel.accepts(args))) {
        return &kernel;
      }
    }
  }
  return Unsupported("there is no kernel for ", dtype);
}

absl::Span<const KernelDef> KernelRegistry::KernelsOf(const OpDef& op) const {
  const auto found = kernels_.find(&op);
  if (found == kernels_.end()) return {};
  return found->second;
}

}  // namespace proa::phi
