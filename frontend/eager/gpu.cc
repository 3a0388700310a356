#include "proa/frontend/eager/gpu.h"

#include <pthread.h>

#include <atomic>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/open.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {
namespace {

struct State {
  std::mutex mutex;
  std::shared_ptr<phi::Stream> stream;  // Set once.
  std::atomic<int> index = -1;
};

State& GetState() {
  static absl::NoDestructor<State> state;
  return *state;
}

std::atomic<bool> is_using_gpu = false;
// CUDA does not survive a fork.
std::atomic<bool> is_forked = false;

void AfterFork() {
  is_using_gpu = false;
  is_forked = true;
}

void CheckNotForked() {
  if (!is_forked) return;
  throw Error(absl::FailedPreconditionError(
      "a forked process, such as a DataLoader's worker, cannot use the GPU or a tensor that is on "
      "it; keep its data in NumPy arrays"));
}

class Shared final : public phi::Accelerator {
 public:
  absl::StatusOr<std::shared_ptr<phi::Stream>> NewStream() const override { return GpuStream(); }
};

}  // namespace

void UseGpu(const phi::Accelerator& gpu) {
  CheckNotForked();
  State& state = GetState();
  const std::scoped_lock lock(state.mutex);
  if (state.stream == nullptr) {
    state.stream = OrThrow(gpu.NewStream());
    pthread_atfork(nullptr, nullptr, AfterFork);
  }
  is_using_gpu = true;
}

void UseGpu(int index) {
  const auto gpu = OrThrow(phi::cuda::OpenGpu(index, phi::cuda::Precision::kFloat32));
  if (int used = -1; !GetState().index.compare_exchange_strong(used, index) && used != index) {
    throw Error(Unsupported("eager mode takes one GPU for each process, and has used GPU ", used));
  }
  UseGpu(*gpu);
}

void UseCpu() { is_using_gpu = false; }

bool IsUsingGpu() { return is_using_gpu; }

const std::shared_ptr<phi::Stream>& GpuStream() {
  static const absl::NoDestructor<std::shared_ptr<phi::Stream>> kNone;
  CheckNotForked();
  State& state = GetState();
  const std::scoped_lock lock(state.mutex);
  return state.stream != nullptr ? state.stream : *kNone;
}

std::shared_ptr<const phi::Accelerator> SharedGpu() { return std::make_shared<Shared>(); }

void Synchronize() {
  phi::Stream* stream = GpuStream().get();
  const phi::Stream::Scope scope(stream);
  if (stream != nullptr) OrThrow(stream->Synchronize());
}

}  // namespace proa::eager
