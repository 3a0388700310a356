#include "proa/frontend/eager/context.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "absl/base/no_destructor.h"
#include "absl/strings/numbers.h"
#include "proa/phi/core/status.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/cpu/training.h"
#include "proa/phi/kernels/cuda/kernels.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/register.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {
namespace {

// The cache also never keeps more than twice what was once live, so this binds only for large
// models.
constexpr size_t kCachedBytes = size_t{2} << 30;

class CountingAllocator final : public phi::Allocator {
 public:
  phi::Device device() const override { return phi::Device::kCpu; }
  void* Allocate(size_t bytes) override {
    void* data = cache_.Allocate(bytes);
    if (data != nullptr) live_.fetch_add(static_cast<int64_t>(bytes), std::memory_order_relaxed);
    return data;
  }
  void Free(void* data, size_t bytes) override {
    live_.fetch_sub(static_cast<int64_t>(bytes), std::memory_order_relaxed);
    cache_.Free(data, bytes);
  }

  int64_t live_bytes() const { return live_.load(std::memory_order_relaxed); }
  void Trim() { cache_.Trim(); }

 private:
  phi::CachingAllocator cache_{std::make_shared<phi::HostAllocator>(), kCachedBytes};
  std::atomic<int64_t> live_ = 0;
};

int InitialThreadCount() {
  const char* text = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
  int limit = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &limit) || limit < 1) limit = phi::kMaxThreads;
  return std::min(phi::DefaultThreadCount(), limit);
}

struct Resources {
  std::shared_ptr<CountingAllocator> counter = std::make_shared<CountingAllocator>();
  std::shared_ptr<phi::Allocator> allocator = counter;
  std::atomic<int> threads = InitialThreadCount();
  std::atomic<LongRunner> runner = nullptr;
};

Resources& GetResources() {
  static absl::NoDestructor<Resources> resources;
  return *resources;
}

}  // namespace

const Registries& GetRegistries() {
  static const absl::NoDestructor<Registries> kRegistries([] {
    Registries registries;
    phi::RegisterOps(registries.ops);
    phi::reference::RegisterKernels(registries.kernels);
    phi::cpu::RegisterKernels(registries.kernels);
    phi::cpu::RegisterTrainingKernels(registries.kernels);
    phi::cuda::RegisterKernels(registries.kernels);
    phi::RegisterRules(registries.rules);
    return registries;
  }());
  return *kRegistries;
}

const std::shared_ptr<phi::Allocator>& TensorAllocator() { return GetResources().allocator; }

int64_t LiveBytes() {
  return GetResources().counter->live_bytes() + phi::HostAllocator::Default()->live_bytes();
}

void TrimMemory() { GetResources().counter->Trim(); }

int ThreadCount() { return GetResources().threads.load(std::memory_order_relaxed); }

void SetThreadCount(int count) {
  if (count < 1 || count > phi::kMaxThreads) {
    throw Error(
        Invalid("the thread count must be from 1 to ", phi::kMaxThreads, ", but is ", count));
  }
  GetResources().threads = count;
}

void SetLongRunner(LongRunner runner) { GetResources().runner = runner; }

void RunLong(absl::FunctionRef<void()> kernel) {
  const LongRunner runner = GetResources().runner;
  runner == nullptr ? kernel() : runner(kernel);
}

}  // namespace proa::eager
