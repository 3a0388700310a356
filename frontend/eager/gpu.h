// Eager mode's GPUs, and the current device. Each GPU has one stream, which all threads share, so
// their work on it is in order. All thread-safe.

#ifndef PROA_FRONTEND_EAGER_GPU_H_
#define PROA_FRONTEND_EAGER_GPU_H_

#include <memory>
#include <optional>

#include "proa/phi/core/accelerator.h"
#include "proa/phi/core/device.h"

namespace proa::eager {

// Where new tensors are made. It has no say in where an op on existing tensors runs.
phi::Device CurrentDevice();

// These set it for all threads. It is the CPU at first, and in a forked process.
void UseCpu();
// Throws if the machine has no GPU of that index.
void UseGpu(int index);

// Sets it for this thread alone, while it lives.
class DeviceScope {
 public:
  explicit DeviceScope(phi::Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  std::optional<phi::Device> previous_;
};

// Has `gpu`, such as an emulator, serve its index in place of the machine's own. Throws if that
// index is in use.
void AddGpu(const phi::Accelerator& gpu);

// Opens the GPU on first use. Throws if there is no such GPU, and in a process that was forked
// after any was opened.
const std::shared_ptr<phi::Stream>& StreamOf(phi::Device gpu);
// For compiling: it hands out that stream.
std::shared_ptr<const phi::Accelerator> AcceleratorOf(phi::Device gpu);

// Waits for the ops that are queued on a GPU, and throws what went wrong in them.
void Synchronize(phi::Device device);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_GPU_H_
