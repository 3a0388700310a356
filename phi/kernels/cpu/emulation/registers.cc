#include "proa/phi/kernels/cpu/emulation/registers.h"

#include <cpuid.h>
#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace proa::phi::cpu::emulation {
namespace {

constexpr size_t kXmmOffset = 160;
constexpr size_t kXstateBvOffset = 512;
constexpr int kRegistersPerComponent = 16;

// A state component: the same lanes of sixteen registers.
struct Component {
  int bit;  // In XCR0 and XSTATE_BV, and its subleaf of CPUID.
  int first_register;
  size_t first_lane;
  size_t lanes;
  size_t offset;

  bool Holds(int number) const {
    return number / kRegistersPerComponent * kRegistersPerComponent == first_register;
  }
  size_t bytes() const { return lanes * sizeof(uint32_t); }
  size_t OffsetOf(int number) const { return offset + (number - first_register) * bytes(); }
};

struct Host {
  uint64_t enabled;
  std::array<Component, 4> components;
};

// Asked once, since CPUID costs more than a trap in a virtual machine.
[[gnu::target("xsave")]] Host AskHost() {
  const auto extended = [](int bit, int first_register, size_t first_lane, size_t lanes) {
    unsigned size = 0, offset = 0, flags = 0, reserved = 0;
    __get_cpuid_count(0xd, bit, &size, &offset, &flags, &reserved);
    return Component{bit, first_register, first_lane, lanes, offset};
  };
  return {static_cast<uint64_t>(_xgetbv(0)),
          {Component{1, 0, 0, 4, kXmmOffset}, extended(2, 0, 4, 4), extended(6, 0, 8, 8),
           extended(7, 16, 0, 16)}};
}

const Host& TheHost() {
  static const Host host = AskHost();
  return host;
}

std::byte* AreaOf(const mcontext_t& context) {
  return reinterpret_cast<std::byte*>(context.fpregs);
}

// A component whose bit is clear is all zeros, whatever its part of the area holds.
uint64_t& XstateBv(const mcontext_t& context) {
  return *reinterpret_cast<uint64_t*>(AreaOf(context) + kXstateBvOffset);
}

}  // namespace

bool HostHasZmm() { return (TheHost().enabled >> 7 & 1) != 0; }
bool HostHasTiles() { return (TheHost().enabled >> 18 & 1) != 0; }

Vector ReadRegister(const mcontext_t& context, int number) {
  Vector value{};
  for (const Component& part : TheHost().components) {
    if (!part.Holds(number) || (XstateBv(context) >> part.bit & 1) == 0) continue;
    std::memcpy(&value[part.first_lane], AreaOf(context) + part.OffsetOf(number), part.bytes());
  }
  return value;
}

void WriteRegister(mcontext_t& context, int number, const Vector& value) {
  for (const Component& part : TheHost().components) {
    if (!part.Holds(number)) continue;
    const uint32_t* lanes = &value[part.first_lane];
    if ((XstateBv(context) >> part.bit & 1) == 0) {
      if (std::all_of(lanes, lanes + part.lanes, [](uint32_t lane) { return lane == 0; })) continue;
      std::memset(AreaOf(context) + part.offset, 0, kRegistersPerComponent * part.bytes());
      XstateBv(context) |= uint64_t{1} << part.bit;
    }
    std::memcpy(AreaOf(context) + part.OffsetOf(number), lanes, part.bytes());
  }
}

}  // namespace proa::phi::cpu::emulation
