#include "proa/phi/kernels/cpu/simd/extensions.h"

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace proa::phi::cpu {
namespace {

struct Leaf {
  explicit Leaf(unsigned part) { __get_cpuid_count(7, part, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool Has(unsigned bits, int index) { return (bits >> index & 1U) != 0; }

// Tile registers make every signal frame larger, so Linux has a process ask for them.
bool MayUseTiles() {
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

Extensions Detect() {
  const Leaf first(0);
  const Leaf second(1);
  // This also checks that the system saves the registers.
  const bool avx512 = __builtin_cpu_supports("avx512bw");
  return {.avx_vnni = Has(second.eax, 4),
          .avx512_vnni = avx512 && Has(first.ecx, 11),
          .avx512_bf16 = avx512 && Has(second.eax, 5),
          .amx = avx512 && Has(first.edx, 22) && Has(first.edx, 24) && Has(first.edx, 25) &&
                 MayUseTiles()};
}

std::optional<Extensions>& Chosen() {
  static std::optional<Extensions> chosen;
  return chosen;
}

}  // namespace

const Extensions& HostExtensions() {
  static const Extensions kHost = Detect();
  return kHost;
}

Extensions UsedExtensions() { return Chosen().value_or(HostExtensions()); }

void SetExtensionsForTest(std::optional<Extensions> extensions) { Chosen() = extensions; }

}  // namespace proa::phi::cpu
