#include "proa/frontend/eager/gpu.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/open.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {
namespace {

constexpr int kNoGpu = -1;

std::atomic<int> current_gpu = kNoGpu;
thread_local std::optional<phi::Device> scoped_device;
// CUDA does not survive a fork.
std::atomic<bool> is_forked = false;

void AfterFork() {
  current_gpu = kNoGpu;
  scoped_device.reset();
  is_forked = true;
}

struct Streams {
  Streams() { pthread_atfork(nullptr, nullptr, AfterFork); }

  std::mutex mutex;
  std::map<int, std::shared_ptr<phi::Stream>> by_index;  // No entry is ever changed.
};

Streams& GetStreams() {
  if (is_forked) {
    throw Error(absl::FailedPreconditionError(
        "a forked process, such as a DataLoader's worker, cannot use the GPU or a tensor that is "
        "on it; keep its data on the CPU"));
  }
  static absl::NoDestructor<Streams> streams;
  return *streams;
}

class SharedStream final : public phi::Accelerator {
 public:
  explicit SharedStream(std::shared_ptr<phi::Stream> stream) : stream_(std::move(stream)) {}
  absl::StatusOr<std::shared_ptr<phi::Stream>> NewStream() const override { return stream_; }

 private:
  std::shared_ptr<phi::Stream> stream_;
};

}  // namespace

phi::Device CurrentDevice() {
  if (scoped_device) return *scoped_device;
  const int index = current_gpu.load(std::memory_order_relaxed);
  return index == kNoGpu ? phi::Device::kCpu : phi::Device::Gpu(index);
}

void UseCpu() { current_gpu = kNoGpu; }

void UseGpu(int index) {
  StreamOf(phi::Device::Gpu(index));
  current_gpu = index;
}

DeviceScope::DeviceScope(phi::Device device) : previous_(std::exchange(scoped_device, device)) {}

DeviceScope::~DeviceScope() { scoped_device = previous_; }

void AddGpu(const phi::Accelerator& gpu) {
  Streams& streams = GetStreams();
  const std::shared_ptr<phi::Stream> stream = OrThrow(gpu.NewStream());
  const std::scoped_lock lock(streams.mutex);
  if (!streams.by_index.try_emplace(stream->device().index, stream).second) {
    throw Error(Invalid(stream->device(), " is in use already"));
  }
}

const std::shared_ptr<phi::Stream>& StreamOf(phi::Device gpu) {
  ABSL_CHECK(gpu.is_gpu());
  Streams& streams = GetStreams();
  const std::scoped_lock lock(streams.mutex);
  const auto found = streams.by_index.find(gpu.index);
  if (found != streams.by_index.end()) return found->second;
  const auto opened = OrThrow(phi::cuda::OpenGpu(gpu.index, phi::cuda::Precision::kFloat32));
  return streams.by_index.emplace(gpu.index, OrThrow(opened->NewStream())).first->second;
}

std::shared_ptr<const phi::Accelerator> AcceleratorOf(phi::Device gpu) {
  return std::make_shared<SharedStream>(StreamOf(gpu));
}

void Synchronize(phi::Device device) {
  if (!device.is_gpu()) return;
  phi::Stream& stream = *StreamOf(device);
  const phi::Stream::Scope scope(&stream);
  OrThrow(stream.Synchronize());
}

}  // namespace proa::eager
