// Decodes the few VEX and EVEX instructions that are emulated.

#ifndef PROA_PHI_KERNELS_CPU_EMULATION_DECODE_H_
#define PROA_PHI_KERNELS_CPU_EMULATION_DECODE_H_

#include <ucontext.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace proa::phi::cpu::emulation {

enum class Mnemonic : uint8_t {
  kVpdpbusd,
  kVdpbf16ps,
  kVcvtne2ps2bf16,
  kLdtilecfg,
  kTilerelease,
  kTilezero,
  kTileloadd,
  kTilestored,
  kTdpbusd,
  kTdpbf16ps,
};

struct Instruction {
  Mnemonic mnemonic{};
  std::string_view name;
  int length = 0;
  bool evex = false;
  // Register numbers, by the field that encodes them.
  int reg = 0;
  int vvvv = 0;
  int rm = 0;
  // A memory operand. The two stay apart because the tiles take the index as their stride.
  uint64_t base = 0;   // With the segment and the displacement.
  uint64_t index = 0;  // Scaled.
};

// The instruction at the context's RIP, if it is one of those that trap.h lists.
std::optional<Instruction> Decode(const mcontext_t& context);

}  // namespace proa::phi::cpu::emulation

#endif  // PROA_PHI_KERNELS_CPU_EMULATION_DECODE_H_
