#include "proa/phi/kernels/cpu/emulation/trap.h"

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cpu/emulation/arithmetic.h"
#include "proa/phi/kernels/cpu/emulation/decode.h"
#include "proa/phi/kernels/cpu/emulation/registers.h"
#include "proa/phi/kernels/cpu/emulation/tiles.h"

namespace proa::phi::cpu {
namespace emulation {
namespace {

// A signal handler has no other way to its state.
constinit std::atomic<int64_t> emulated = 0;

// The signal comes from the thread's own instruction, so this interrupts no allocation.
[[noreturn]] void Abort(const mcontext_t& context, std::string_view name, std::string_view why) {
  constexpr uint64_t kLongestInstruction = 15;
  constexpr uint64_t kPage = 4096;
  const uint64_t rip = context.gregs[REG_RIP];
  const std::string_view code(std::bit_cast<const char*>(rip),
                              std::min(kLongestInstruction, kPage - rip % kPage));
  const std::string message =
      absl::StrCat("InstructionTrap: ", name, ": ", why, " (at 0x", absl::Hex(rip), ": ",
                   absl::BytesToHexString(code), ")\n");
  static_cast<void>(std::fputs(message.c_str(), stderr));
  std::abort();
}

void ExecuteOnVectors(const Instruction& instruction, mcontext_t& context) {
  Vector result = ReadRegister(context, instruction.reg);
  const Vector a = ReadRegister(context, instruction.vvvv);
  const Vector b = ReadRegister(context, instruction.rm);
  if (instruction.mnemonic == Mnemonic::kVpdpbusd) {
    AddByteProducts(result, a, b);
  } else if (instruction.mnemonic == Mnemonic::kVdpbf16ps) {
    AddBfloat16Products(result, a, b, Half::kHigh);
    AddBfloat16Products(result, a, b, Half::kLow);
  } else {
    result = ToBfloat16(b, a);
  }
  if (!instruction.evex) std::fill(result.begin() + 8, result.end(), 0);
  WriteRegister(context, instruction.reg, result);
}

// Returns why it cannot, or else nothing.
std::string_view Execute(const Instruction& instruction, mcontext_t& context) {
  switch (instruction.mnemonic) {
    case Mnemonic::kVpdpbusd:
    case Mnemonic::kVdpbf16ps:
    case Mnemonic::kVcvtne2ps2bf16:
      if (instruction.evex && !HostHasZmm()) return "emulating it needs a host with AVX-512F";
      ExecuteOnVectors(instruction, context);
      return {};
    default:
      if (HostHasTiles()) return "the host's own AMX faulted, or Linux has not permitted its use";
      return ExecuteOnTiles(instruction);
  }
}

void Handle(int /*signal*/, siginfo_t* /*info*/, void* frame) {
  mcontext_t& context = static_cast<ucontext_t*>(frame)->uc_mcontext;
  const std::optional<Instruction> instruction = Decode(context);
  if (!instruction) Abort(context, "illegal instruction", "it is not a form that is emulated");
  // How the bfloat16 products always round. The thread gets its own MXCSR back from the frame.
  _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  const std::string_view fault = Execute(*instruction, context);
  if (!fault.empty()) Abort(context, instruction->name, fault);
  context.gregs[REG_RIP] += instruction->length;
  emulated.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace
}  // namespace emulation

InstructionTrap::InstructionTrap() {
  ABSL_CHECK(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
      << "InstructionTrap needs a host with AVX2 and FMA";
  struct sigaction action{};
  action.sa_sigaction = emulation::Handle;
  action.sa_flags = SA_SIGINFO;
  ABSL_PCHECK(sigaction(SIGILL, &action, &previous_) == 0);
}

InstructionTrap::~InstructionTrap() { ABSL_PCHECK(sigaction(SIGILL, &previous_, nullptr) == 0); }

int64_t InstructionTrap::count() { return emulation::emulated.load(std::memory_order_relaxed); }

}  // namespace proa::phi::cpu
