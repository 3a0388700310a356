// For tests: runs machine code that uses instructions which the host lacks.

#ifndef PROA_PHI_KERNELS_CPU_EMULATION_TRAP_H_
#define PROA_PHI_KERNELS_CPU_EMULATION_TRAP_H_

#include <signal.h>

#include <cstdint>

namespace proa::phi::cpu {

// While one lives, these are emulated on every thread, wherever they raise SIGILL:
//
//   AVX-VNNI  vpdpbusd on three ymm registers
//   AVX-512   vpdpbusd, vdpbf16ps and vcvtne2ps2bf16 on three zmm registers, without a mask
//   AMX       ldtilecfg, tilerelease, tilezero, tileloadd, tilestored, tdpbusd and tdpbf16ps
//
// The host needs AVX2 and FMA, and AVX-512F for the second group. Any other illegal instruction,
// and any use of the tiles that would fault on hardware, aborts with a message.
//
// What the host has runs natively, so a host with AMX still needs Linux's permission to use it.
// CPUID is unchanged. Traps may nest, but the handler is the process's: make them on one thread.
class InstructionTrap {
 public:
  InstructionTrap();
  InstructionTrap(const InstructionTrap&) = delete;
  InstructionTrap& operator=(const InstructionTrap&) = delete;
  ~InstructionTrap();

  // How many instructions the process has emulated so far.
  static int64_t count();

 private:
  struct sigaction previous_{};
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_EMULATION_TRAP_H_
