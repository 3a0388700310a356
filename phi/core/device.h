#ifndef PROA_PHI_CORE_DEVICE_H_
#define PROA_PHI_CORE_DEVICE_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace proa::phi {

// All that passes and kernels need to know of a device: a plan runs on the host and on at most one
// GPU.
enum class DeviceKind : uint8_t { kCpu, kGpu };

constexpr std::string_view Name(DeviceKind kind) {
  return kind == DeviceKind::kCpu ? "cpu" : "gpu";
}

// Where a tensor's memory is.
struct Device {
  static const Device kCpu;
  static constexpr Device Gpu(int index) { return {DeviceKind::kGpu, index}; }

  constexpr bool is_gpu() const { return kind == DeviceKind::kGpu; }

  friend constexpr bool operator==(Device, Device) = default;

  // "cpu", or such as "gpu:1".
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Device device) {
    sink.Append(Name(device.kind));
    if (device.is_gpu()) sink.Append(":" + std::to_string(device.index));
  }

  DeviceKind kind = DeviceKind::kCpu;
  int index = 0;  // Among the devices of its kind. The host is one device.
};

inline constexpr Device Device::kCpu{};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_DEVICE_H_
