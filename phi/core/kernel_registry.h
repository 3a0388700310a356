// Which kernels exist. Nothing registers itself: a program calls the Register... functions of the
// back ends that it wants, so static linking drops nothing and links nothing else.

#ifndef PROA_PHI_CORE_KERNEL_REGISTRY_H_
#define PROA_PHI_CORE_KERNEL_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/kernel.h"

namespace proa::phi {

enum class Backend : uint8_t { kReference, kCpu, kCuda };

std::string_view Name(Backend backend);
constexpr DeviceKind DeviceOf(Backend backend) {
  return backend == Backend::kCuda ? DeviceKind::kGpu : DeviceKind::kCpu;
}

struct KernelKey {
  Backend backend = Backend::kReference;
  Layout layout = Layout::kAny;     // Of the first output.
  DType dtype = DType::kUndefined;  // Of OpDef::kernel_input; undefined takes any.
};

// Decides among the kernels of one back end that all accept a use of an op. None of proa's is above
// the default, so a host's kernel that is added after them overrides them.
enum class Priority : uint8_t {
  kFallback,  // A library's, for what our own kernels leave.
  kGeneral,   // Takes most uses of the op, but another kernel is faster at some.
  kDefault,
  kOverride,  // For a host's kernel that must win whenever it is added.
};

struct KernelDef {
  KernelKey key;
  std::string_view name;  // For profiles, such as "onednn"; the backend's if empty.
  // Whether it takes this use of the op, beyond what the key says. Null takes all.
  bool (*accepts)(const PrepareArgs& args) = nullptr;
  std::function<absl::StatusOr<std::unique_ptr<Kernel>>(const PrepareArgs&)> prepare;
  Priority priority = Priority::kDefault;
  // If set, it computes in this type and not in its operands' wider one, so it is picked only where
  // the user has asked for that precision.
  DType precision = DType::kUndefined;
};

// Fill it first; then any thread may read it.
class KernelRegistry {
 public:
  void Add(const OpDef& op, KernelDef kernel);

  // A simple kernel: a function of the op's attributes and the operands.
  template <OpAttrs Attrs>
  void Add(KernelKey key, absl::Status (*run)(const Attrs&, const KernelArgs&),
           Priority priority = Priority::kDefault) {
    AddFunction(Attrs::Def(), key, priority, [run](const void* attrs, const KernelArgs& args) {
      return run(*static_cast<const Attrs*>(attrs), args);
    });
  }

  // Of the first of `backends` that has a kernel for this use, the one of the highest priority, and
  // of equals the one added last. `precision` admits the kernels that compute in that type. Valid
  // until the next Add.
  absl::StatusOr<const KernelDef*> Select(const PrepareArgs& args,
                                          absl::Span<const Backend> backends,
                                          DType precision = DType::kUndefined) const;

  // From the least preferred to the most.
  absl::Span<const KernelDef> KernelsOf(const OpDef& op) const;

 private:
  using Function = std::function<absl::Status(const void*, const KernelArgs&)>;
  void AddFunction(const OpDef& op, KernelKey key, Priority priority, Function run);

  absl::node_hash_map<const OpDef*, std::vector<KernelDef>> kernels_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_KERNEL_REGISTRY_H_
