// Where eager ops run. A tensor has no device of its own: its Buffer moves to where it is used.
// All threads share one stream, so their work is in order. All thread-safe.

#ifndef PROA_FRONTEND_EAGER_GPU_H_
#define PROA_FRONTEND_EAGER_GPU_H_

#include <memory>

#include "proa/phi/core/accelerator.h"

namespace proa::eager {

// From now on, ops run on `gpu` if they can. The first one given stays the process's.
void UseGpu(const phi::Accelerator& gpu);
// On this machine's GPU of that index. Throws if there is none, or another has been used.
void UseGpu(int index);
void UseCpu();
bool IsUsingGpu();

// Null until a GPU has been used. It throws in a process that was forked after that.
const std::shared_ptr<phi::Stream>& GpuStream();
// For compiling: it hands out that stream.
std::shared_ptr<const phi::Accelerator> SharedGpu();
// Waits for the queued ops, and throws what went wrong in them.
void Synchronize();

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_GPU_H_
