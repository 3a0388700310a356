// Which device a tensor is on, and which an op runs on. It all holds for traced values too.
//
// A tensor stays on the device where it was made. As in Paddle, an op runs on a GPU if any of its
// inputs is there, and the others are copied there for the call. Literals, and inputs such as axes
// and sizes, do not count. An op with no input that counts runs on the current device (gpu.h).
// Each input's gradient comes back to that input's device.

#ifndef PROA_FRONTEND_EAGER_PLACEMENT_H_
#define PROA_FRONTEND_EAGER_PLACEMENT_H_

#include "absl/types/span.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

phi::Device DeviceOf(const phi::Operand& x);

// Where the outputs of a call are. Throws if its inputs are on two GPUs.
phi::Device DeviceOfCall(const phi::Op& op, absl::Span<const phi::OperandList> inputs);

// x itself if it is on `device`, and otherwise a copy there that gradients pass through.
phi::Operand ToDevice(const phi::Operand& x, phi::Device device);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_PLACEMENT_H_
