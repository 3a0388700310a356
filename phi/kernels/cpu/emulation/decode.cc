#include "proa/phi/kernels/cpu/emulation/decode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace proa::phi::cpu::emulation {
namespace {

enum Encoding : uint8_t { kVex128, kVex256, kEvex512 };
enum Prefix : uint8_t { kNone, k66, kF3, kF2 };  // As the pp field numbers them.
enum Operands : uint8_t { kNothing, kOneRegister, kThreeRegisters, kMemory, kRegisterAndSib };

// All are in the map 0F38, with W0.
struct Form {
  Encoding encoding;
  Prefix prefix;
  uint8_t opcode;
  Operands operands;
  Mnemonic mnemonic;
  std::string_view name;
};

constexpr auto kForms = std::to_array<Form>({
    {kVex256, k66, 0x50, kThreeRegisters, Mnemonic::kVpdpbusd, "vpdpbusd"},
    {kEvex512, k66, 0x50, kThreeRegisters, Mnemonic::kVpdpbusd, "vpdpbusd"},
    {kEvex512, kF3, 0x52, kThreeRegisters, Mnemonic::kVdpbf16ps, "vdpbf16ps"},
    {kEvex512, kF2, 0x72, kThreeRegisters, Mnemonic::kVcvtne2ps2bf16, "vcvtne2ps2bf16"},
    {kVex128, kNone, 0x49, kMemory, Mnemonic::kLdtilecfg, "ldtilecfg"},
    {kVex128, kNone, 0x49, kNothing, Mnemonic::kTilerelease, "tilerelease"},
    {kVex128, kF2, 0x49, kOneRegister, Mnemonic::kTilezero, "tilezero"},
    {kVex128, kF2, 0x4b, kRegisterAndSib, Mnemonic::kTileloadd, "tileloadd"},
    {kVex128, kF3, 0x4b, kRegisterAndSib, Mnemonic::kTilestored, "tilestored"},
    {kVex128, k66, 0x5e, kThreeRegisters, Mnemonic::kTdpbusd, "tdpbusd"},
    {kVex128, kF3, 0x5c, kThreeRegisters, Mnemonic::kTdpbf16ps, "tdpbf16ps"},
});

// In the order of their encodings.
constexpr std::array<int, 16> kGeneralRegisters = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

constexpr int kHasSib = 4;   // As ModRM.rm.
constexpr int kNoIndex = 4;  // As SIB.index, with its extension.
constexpr int kNoBase = 5;   // As ModRM.rm or SIB.base, when ModRM.mod is 0.

// Fields that encode no operand must be zero.
bool Fits(Operands operands, int modrm, int vvvv) {
  const bool direct = modrm >> 6 == 3;
  if (operands == kThreeRegisters) return direct;
  if (vvvv != 0) return false;
  if (operands == kNothing) return modrm == 0xc0;
  if (operands == kOneRegister) return direct && (modrm & 7) == 0;
  return !direct && (operands == kMemory ? (modrm & 0x38) == 0 : (modrm & 7) == kHasSib);
}

// `at` follows the ModRM byte. `x` and `b` are the fourth bits of the index and the base. Returns
// the end of the instruction.
const uint8_t* DecodeAddress(const mcontext_t& context, const uint8_t* at, int modrm, int x, int b,
                             Instruction& instruction) {
  const auto value = [&](int number) -> uint64_t {
    return context.gregs[kGeneralRegisters[number]];
  };
  const int mod = modrm >> 6;
  const bool has_sib = (modrm & 7) == kHasSib;
  int base = modrm & 7;
  if (has_sib) {
    const int sib = *at++;
    const int index = x | (sib >> 3 & 7);
    if (index != kNoIndex) instruction.index = value(index) << (sib >> 6);
    base = sib & 7;
  }
  const bool has_base = mod != 0 || base != kNoBase;
  if (mod == 1) {
    instruction.base += static_cast<int8_t>(*at++);
  } else if (mod == 2 || !has_base) {
    int32_t displacement = 0;
    std::memcpy(&displacement, at, sizeof(displacement));
    at += sizeof(displacement);
    instruction.base += displacement;
  }
  if (has_base) {
    instruction.base += value(b | base);
  } else if (!has_sib) {
    instruction.base += reinterpret_cast<uint64_t>(at);  // Relative to RIP.
  }
  return at;
}

}  // namespace

std::optional<Instruction> Decode(const mcontext_t& context) {
  const auto* const start = std::bit_cast<const uint8_t*>(context.gregs[REG_RIP]);
  const uint8_t* at = start;
  Instruction instruction;
  if (*at == 0x64) {  // FS, for an operand that is thread_local.
    instruction.base = reinterpret_cast<uint64_t>(__builtin_thread_pointer());
    ++at;
  }
  if (*at != 0xc4 && *at != 0x62) return std::nullopt;
  instruction.evex = *at++ == 0x62;

  // VEX:  RXBmmmmm Wvvvv Lpp
  // EVEX: RXBR'0mmm Wvvvv 1pp zL'LbV'aaa
  // The bits of register numbers are stored inverted.
  const int first = *at++;
  const int second = *at++;
  const int x = ~first >> 3 & 8;
  const int b = ~first >> 2 & 8;
  instruction.reg = ~first >> 4 & 8;
  instruction.vvvv = ~second >> 3 & 15;
  instruction.rm = b;
  if ((first & (instruction.evex ? 0x0f : 0x1f)) != 2 || (second & 0x80) != 0) return std::nullopt;
  Encoding encoding = (second & 4) != 0 ? kVex256 : kVex128;
  if (instruction.evex) {
    const int third = *at++;
    if ((second & 4) == 0 || (third & ~8) != 0x40) return std::nullopt;
    encoding = kEvex512;
    instruction.reg |= ~first & 16;
    instruction.vvvv |= (~third & 8) << 1;
    instruction.rm |= x << 1;
  }

  const int opcode = *at++;
  const auto* form = std::ranges::find_if(kForms, [&](const Form& candidate) {
    return candidate.encoding == encoding && candidate.prefix == (second & 3) &&
           candidate.opcode == opcode && Fits(candidate.operands, *at, instruction.vvvv);
  });
  if (form == kForms.end()) return std::nullopt;
  const int modrm = *at++;
  instruction.mnemonic = form->mnemonic;
  instruction.name = form->name;
  instruction.reg |= modrm >> 3 & 7;
  instruction.rm |= modrm & 7;
  if (modrm >> 6 != 3) at = DecodeAddress(context, at, modrm, x, b, instruction);
  instruction.length = static_cast<int>(at - start);
  return instruction;
}

}  // namespace proa::phi::cpu::emulation
