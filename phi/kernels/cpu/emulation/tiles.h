// AMX's tiles, a set for each thread.

#ifndef PROA_PHI_KERNELS_CPU_EMULATION_TILES_H_
#define PROA_PHI_KERNELS_CPU_EMULATION_TILES_H_

#include <string_view>

#include "proa/phi/kernels/cpu/emulation/decode.h"

namespace proa::phi::cpu::emulation {

// Executes an AMX instruction. Returns why hardware would fault instead, or else nothing.
std::string_view ExecuteOnTiles(const Instruction& instruction);

}  // namespace proa::phi::cpu::emulation

#endif  // PROA_PHI_KERNELS_CPU_EMULATION_TILES_H_
