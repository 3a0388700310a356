#ifndef PROA_PHI_CORE_DEVICE_H_
#define PROA_PHI_CORE_DEVICE_H_

#include <cstdint>
#include <string_view>

namespace proa::phi {

// Where a tensor's memory is.
enum class Device : uint8_t { kCpu, kGpu };

constexpr std::string_view Name(Device device) { return device == Device::kCpu ? "cpu" : "gpu"; }

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_DEVICE_H_
