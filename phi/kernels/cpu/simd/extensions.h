// The instructions that multiply narrow types. A CPU may have any of them beside the instruction
// set that Highway chooses, so a kernel asks for them when it is prepared.

#ifndef PROA_PHI_KERNELS_CPU_SIMD_EXTENSIONS_H_
#define PROA_PHI_KERNELS_CPU_SIMD_EXTENSIONS_H_

#include <optional>

namespace proa::phi::cpu {

struct Extensions {
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool avx512_bf16 = false;
  bool amx = false;  // For both int8 and bfloat16.
};

// What the CPU has. The first call asks Linux to let the process use AMX.
const Extensions& HostExtensions();
// What kernels use: the host's, unless a test has chosen others.
Extensions UsedExtensions();
// Not while a kernel runs. Nothing stands for the host's.
void SetExtensionsForTest(std::optional<Extensions> extensions);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SIMD_EXTENSIONS_H_
