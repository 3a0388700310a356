// The vector registers of an interrupted thread, in its signal frame's XSAVE area.

#ifndef PROA_PHI_KERNELS_CPU_EMULATION_REGISTERS_H_
#define PROA_PHI_KERNELS_CPU_EMULATION_REGISTERS_H_

#include <ucontext.h>

#include "proa/phi/kernels/cpu/emulation/arithmetic.h"

namespace proa::phi::cpu::emulation {

// Whether the processor has them, and the kernel has enabled them.
bool HostHasZmm();
bool HostHasTiles();

// Bits that the host's registers lack read as zero, and only zero may be written to them.
Vector ReadRegister(const mcontext_t& context, int number);
void WriteRegister(mcontext_t& context, int number, const Vector& value);

}  // namespace proa::phi::cpu::emulation

#endif  // PROA_PHI_KERNELS_CPU_EMULATION_REGISTERS_H_
