// What all eager calls in a process share: the ops, the memory and the threads. All thread-safe.

#ifndef PROA_FRONTEND_EAGER_CONTEXT_H_
#define PROA_FRONTEND_EAGER_CONTEXT_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::eager {

// Every op, kernel and rule of phi.
struct Registries {
  phi::OpRegistry ops;
  phi::KernelRegistry kernels;
  phi::RuleRegistry rules;
};

const Registries& GetRegistries();

// The caching allocator behind eager tensors. Whoever makes tensors for eager mode may use it too.
const std::shared_ptr<phi::Allocator>& TensorAllocator();
// The bytes in use from TensorAllocator and phi's default allocator, less the blocks that are only
// cached. A tensor of a few elements lives inside its handle, and is not counted.
int64_t LiveBytes();
// Gives the cached blocks back to the system.
void TrimMemory();

// At first phi::DefaultThreadCount, or OMP_NUM_THREADS if that is less.
int ThreadCount();
// Throws unless it is from 1 to phi::kMaxThreads.
void SetThreadCount(int count);

// Is handed each kernel that may take long, to run it; an interpreter can drop its lock meanwhile.
// The kernel touches no tensor's handle and throws nothing but std::bad_alloc.
using LongRunner = void (*)(absl::FunctionRef<void()> kernel);
void SetLongRunner(LongRunner runner);
void RunLong(absl::FunctionRef<void()> kernel);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_CONTEXT_H_
