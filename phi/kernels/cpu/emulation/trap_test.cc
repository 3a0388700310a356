// The assembler and the compiler make every encoding. What the host has runs natively, and must
// match the same formulas.

#include "proa/phi/kernels/cpu/emulation/trap.h"

#include <cpuid.h>
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/emulation/decode.h"
#include "proa/phi/kernels/cpu/emulation/registers.h"

namespace proa::phi::cpu {
namespace {

using emulation::HostHasTiles;
using emulation::HostHasZmm;
using emulation::Vector;
using Tile = std::array<Vector, 16>;

float Float(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }
float Low(uint32_t pair) { return Float(pair << 16); }
float High(uint32_t pair) { return Float(pair & 0xffff0000); }

uint32_t DotBytes(uint32_t sum, uint32_t a, uint32_t b) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<uint8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  }
  return sum;
}

uint32_t DotPairs(uint32_t sum, uint32_t a, uint32_t b) {
  return Bits(std::fma(Low(a), Low(b), std::fma(High(a), High(b), Float(sum))));
}

template <typename Formula>
Vector ByLane(Formula formula, Vector sums, const Vector& a, const Vector& b, int lanes = 16) {
  for (int i = 0; i < 16; ++i) sums[i] = i < lanes ? formula(sums[i], a[i], b[i]) : 0;
  return sums;
}

// Bit 4 is AVX-VNNI, and bit 5 is AVX512_BF16.
bool HostHas(int bit) {
  unsigned eax = 0, other = 0;
  __get_cpuid_count(7, 1, &eax, &other, &other, &other);
  return (eax >> bit & 1) != 0;
}

class Trap : public ::testing::Test {
 protected:
  Vector RandomBytes() {
    Vector vector;
    for (uint32_t& lane : vector) lane = random_();
    return vector;
  }
  // Both halves of each lane are bfloat16 of either sign, between 2^-7 and 2^9.
  Vector RandomFloats() {
    Vector vector = RandomBytes();
    for (uint32_t& lane : vector) lane = (lane & 0x87ff87ff) + 0x3c003c00;
    return vector;
  }
  int64_t emulated() const { return InstructionTrap::count() - before_; }

 private:
  InstructionTrap trap_;
  int64_t before_ = InstructionTrap::count();
  std::mt19937 random_{1};
};

// Runs `text` with the vectors d, a and b in the registers of those numbers, and returns the first.
// A macro, because an asm statement takes only literals.
#define RUN_ON(width, text, D, A, B)                                             \
  [](Vector d, const Vector& a, const Vector& b) __attribute__((noinline)) {     \
    asm volatile("vmovups %0, %%" width #D "\n vmovups %1, %%" width #A          \
                 "\n vmovups %2, %%" width #B "\n" text "\n vmovups %%" width #D \
                 ", %0\n vzeroupper"                                             \
                 : "+m"(d)                                                       \
                 : "m"(a), "m"(b)                                                \
                 : "xmm0", "xmm1", "xmm2", "xmm7", "xmm9", "xmm14", "xmm15");    \
    return d;                                                                    \
  }
#define ON_YMM(width, D, A, B) \
  RUN_ON(width, "%{vex%} vpdpbusd %%ymm" #B ", %%ymm" #A ", %%ymm" #D, D, A, B)
#define ON_ZMM(name, D, A, B) RUN_ON("zmm", name " %%zmm" #B ", %%zmm" #A ", %%zmm" #D, D, A, B)

TEST_F(Trap, VexDotsBytes) {
  Vector d = RandomBytes(), a = RandomBytes(), b = RandomBytes();
  d[0] = 0x80000000, a[0] = 0xffffffff, b[0] = 0x80808080;  // Neither pairs nor sums saturate.
  std::fill(d.begin() + 8, d.end(), 0);
  EXPECT_EQ(ON_YMM("ymm", 0, 1, 2)(d, a, b), ByLane(DotBytes, d, a, b, 8));
  EXPECT_EQ(ON_YMM("ymm", 9, 7, 15)(d, a, b), ByLane(DotBytes, d, a, b, 8));
  EXPECT_EQ(ON_YMM("ymm", 7, 14, 1)(d, a, b), ByLane(DotBytes, d, a, b, 8));
  EXPECT_EQ(ON_YMM("ymm", 9, 9, 9)(d, d, d), ByLane(DotBytes, d, d, d, 8));
  EXPECT_EQ(emulated(), HostHas(4) ? 0 : 4);
}

// After vzeroupper the frame marks the upper halves as initial, and may hold stale ones.
TEST_F(Trap, ReadsInitialStateAsZero) {
  const Vector d = RandomBytes(), a = RandomBytes(), b = RandomBytes();
  const Vector wanted = ByLane(DotBytes, d, a, b, 4);
  ON_YMM("ymm", 0, 1, 2)(d, a, b);
  const Vector got =
      RUN_ON("ymm", "vzeroupper\n %{vex%} vpdpbusd %%ymm2, %%ymm1, %%ymm0", 0, 1, 2)(d, a, b);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(got[i], wanted[i]) << i;
}

TEST_F(Trap, WritingToInitialStateLeavesTheOtherRegistersZero) {
  if (!HostHasZmm()) GTEST_SKIP() << "needs AVX-512F";
  alignas(64) std::array<uint8_t, 4096> area;
  area.fill(0xee);
  std::fill_n(&area[512], 8, 0);
  mcontext_t context{.fpregs = reinterpret_cast<fpregset_t>(area.data())};
  for (const int number : {3, 19}) {
    const Vector value = RandomBytes();
    EXPECT_EQ(emulation::ReadRegister(context, number), Vector{});
    emulation::WriteRegister(context, number, value);
    EXPECT_EQ(emulation::ReadRegister(context, number), value);
    EXPECT_EQ(emulation::ReadRegister(context, number + 12), Vector{});
  }
}

class ZmmTrap : public Trap {
  void SetUp() override {
    if (!HostHasZmm()) GTEST_SKIP() << "needs AVX-512F";
  }
};

TEST_F(ZmmTrap, VexZeroesTheUpperHalf) {
  const Vector d = RandomBytes(), a = RandomBytes(), b = RandomBytes();
  EXPECT_EQ(ON_YMM("zmm", 14, 2, 9)(d, a, b), ByLane(DotBytes, d, a, b, 8));
}

TEST_F(ZmmTrap, DotsBytes) {
  const Vector d = RandomBytes(), a = RandomBytes(), b = RandomBytes();
  EXPECT_EQ(ON_ZMM("vpdpbusd", 31, 9, 18)(d, a, b), ByLane(DotBytes, d, a, b));
  EXPECT_EQ(emulated(), __builtin_cpu_supports("avx512vnni") ? 0 : 1);
}

// Few hosts with AVX-512 would trap it.
TEST_F(Trap, DecodesEvexDotOfBytes) {
  mcontext_t context{};
  asm("lea 1f(%%rip), %0\n jmp 2f\n 1: vpdpbusd %%zmm18, %%zmm9, %%zmm31\n 2:"
      : "=r"(context.gregs[REG_RIP]));
  const auto instruction = emulation::Decode(context).value_or(emulation::Instruction{});
  EXPECT_EQ(instruction.name, "vpdpbusd");
  EXPECT_THAT((std::array{instruction.reg, instruction.vvvv, instruction.rm, instruction.length}),
              ::testing::ElementsAre(31, 9, 18, 6));
}

TEST_F(ZmmTrap, DotsPairs) {
  const Vector d = RandomFloats(), a = RandomFloats(), b = RandomFloats();
  const Vector wanted = ByLane(DotPairs, d, a, b);
  EXPECT_EQ(ON_ZMM("vdpbf16ps", 0, 1, 2)(d, a, b), wanted);
  EXPECT_EQ(ON_ZMM("vdpbf16ps", 31, 9, 18)(d, a, b), wanted);
  EXPECT_EQ(ON_ZMM("vdpbf16ps", 16, 29, 15)(d, a, b), wanted);
  EXPECT_EQ(ON_ZMM("vdpbf16ps", 14, 21, 24)(d, a, b), wanted);
  EXPECT_EQ(emulated(), HostHas(5) ? 0 : 4);
}

TEST_F(ZmmTrap, DotsSpecialPairsWhateverMxcsrSays) {
  constexpr auto kCases = std::to_array<std::array<uint32_t, 4>>({
      {0x00000000, 0x00000040, 0x00007e80, 0x00000000},  // A denormal factor.
      {0x00400000, 0x00000080, 0x00003f80, 0x00800000},  // A denormal sum.
      {0x80000000, 0x80008080, 0x00003f00, 0x80000000},  // A denormal result.
      {0x4b800000, 0x3f804000, 0x3f803f80, 0x4b800001},  // 2^24 + 1 + 2: the high half is first.
      {0x7f800005, 0x7f837f81, 0x7f847f82, 0x7fc10000},  // NaNs, by their priority.
      {0x7f800005, 0x7f830000, 0x7f847f82, 0x7fc20000},
      {0x7f800005, 0x7f830000, 0x7f840000, 0x7fc30000},
      {0x7f800005, 0x00000000, 0x7f840000, 0x7fc40000},
      {0x7f800005, 0x00000000, 0x00000000, 0x7fc00005},
      {0x00000000, 0x00007f80, 0x00000000, 0xffc00000},  // Infinity times zero.
  });
  std::array<Vector, 4> columns{};
  for (size_t i = 0; i < kCases.size(); ++i) {
    for (size_t j = 0; j < columns.size(); ++j) columns[j][i] = kCases[i][j];
  }
  const unsigned saved = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_UP);
  const Vector got = ON_ZMM("vdpbf16ps", 0, 1, 2)(columns[0], columns[1], columns[2]);
  const unsigned after = _mm_getcsr();
  _mm_setcsr(saved);
  EXPECT_EQ(got, columns[3]);
  EXPECT_EQ(after, _MM_MASK_MASK | _MM_ROUND_UP);
}

[[gnu::target("avx512f,avx512bf16")]] Vector NarrowByIntrinsic(const Vector& high,
                                                               const Vector& low) {
  __m512 a = _mm512_loadu_ps(high.data());
  __m512 b = _mm512_loadu_ps(low.data());
  asm("" : "+v"(a), "+v"(b));
  const __m512bh narrowed = _mm512_cvtne2ps_pbh(a, b);
  Vector result;
  std::memcpy(result.data(), &narrowed, sizeof(result));
  return result;
}

TEST_F(ZmmTrap, NarrowsToNearestEven) {
  const Vector low = {0x3f808000, 0x3f818000, 0x3f808001, 0xbf817fff, 0x007fffff,
                      0x80000001, 0x7f7fffff, 0xff800000, 0x7f800001, 0xffffffff};
  std::array<uint16_t, 32> wanted = {0x3f80, 0x3f82, 0x3f81, 0xbf81, 0x0000,
                                     0x8000, 0x7f80, 0xff80, 0x7fc0, 0xffff};
  const Vector high = RandomFloats();
  for (size_t i = 0; i < high.size(); ++i) {
    int exponent = 0;
    const float digits = std::nearbyint(std::frexp(Float(high[i]), &exponent) * 256);
    wanted[16 + i] = Bits(std::ldexp(digits, exponent - 8)) >> 16;
  }
  EXPECT_EQ(NarrowByIntrinsic(high, low), std::bit_cast<Vector>(wanted));
  EXPECT_EQ(ON_ZMM("vcvtne2ps2bf16", 25, 30, 17)(high, high, low), std::bit_cast<Vector>(wanted));
  EXPECT_EQ(emulated(), HostHas(5) ? 0 : 2);
}

struct alignas(64) Config {
  uint8_t palette = 1;
  uint8_t start_row = 0;
  std::array<uint8_t, 14> reserved{};
  std::array<uint16_t, 16> colsb{};
  std::array<uint8_t, 16> rows{};
};

// C is tile 7, A is tile 2 and B is tile 4. `k` counts lanes.
constexpr Config ForProduct(int m, int n, int k) {
  Config config;
  config.rows[7] = config.rows[2] = m;
  config.colsb[7] = config.colsb[4] = 4 * n;
  config.colsb[2] = 4 * k;
  config.rows[4] = k;
  return config;
}

void Configure(const Config& config) { asm volatile("ldtilecfg %0" : : "m"(config)); }

// GCC's tile intrinsics do not declare the memory that they touch.
void Fence() { asm volatile("" : : : "memory"); }

[[gnu::target("amx-tile,amx-int8,amx-bf16"), gnu::noinline]] void Multiply(bool bytes, Tile& c,
                                                                           const Tile& a,
                                                                           const Tile& b) {
  Fence();
  _tile_loadd(7, c.data(), 64);
  _tile_loadd(2, a.data(), 64);
  _tile_loadd(4, b.data(), 64);
  if (bytes) {
    _tile_dpbusd(7, 2, 4);
  } else {
    _tile_dpbf16ps(7, 2, 4);
  }
  _tile_stored(7, c.data(), 64);
  Fence();
}

// How many rows tile 7 has.
int StoredRows() {
  Tile tile;
  tile.fill({1});
  asm volatile("tilezero %%tmm7\n tilestored %%tmm7, (%0,%1)" : : "r"(&tile), "r"(64L) : "memory");
  return static_cast<int>(std::ranges::count(tile, Vector{}));
}

class TileTrap : public Trap {
 protected:
  void SetUp() override {
    constexpr int kRequestPermission = 0x1023;
    constexpr int kTileData = 18;
    if (HostHasTiles() && syscall(SYS_arch_prctl, kRequestPermission, kTileData) != 0) {
      GTEST_SKIP() << "Linux does not permit the host's AMX";
    }
  }
  void TearDown() override { asm volatile("tilerelease"); }

  Tile RandomTile(bool bytes = true) {
    Tile tile;
    for (Vector& row : tile) row = bytes ? RandomBytes() : RandomFloats();
    return tile;
  }
};

TEST_F(TileTrap, Multiplies) {
  for (const bool bytes : {true, false}) {
    for (const auto [m, n, depth] : {std::array{16, 16, 16}, {3, 5, 7}, {1, 1, 1}}) {
      const Tile a = RandomTile(bytes), b = RandomTile(bytes);
      Tile c = RandomTile(bytes), wanted = c;
      for (int i = 0; i < m; ++i) {
        for (int j = 0; j < n; ++j) {
          uint32_t sum = c[i][j];
          float even = 0, odd = 0;
          for (int k = 0; k < depth; ++k) {
            sum = DotBytes(sum, a[i][k], b[k][j]);
            even = std::fma(Low(a[i][k]), Low(b[k][j]), even);
            odd = std::fma(High(a[i][k]), High(b[k][j]), odd);
          }
          wanted[i][j] = bytes ? sum : Bits(Float(c[i][j]) + (even + odd));
        }
      }
      Configure(ForProduct(m, n, depth));
      Multiply(bytes, c, a, b);
      EXPECT_EQ(c, wanted) << bytes << " " << m;
    }
  }
  EXPECT_EQ(emulated(), HostHasTiles() ? 0 : 36);
}

TEST_F(TileTrap, TakesStridesAndTheStartRow) {
  const Tile source = RandomTile();
  Tile copy{}, wanted{};
  Config config = ForProduct(4, 16, 1);
  config.start_row = 1;
  Configure(config);
  asm volatile(
      "mov %0, %%r13\n mov $16, %%r12\n tileloadd 64(%%r13,%%r12,8), %%tmm7\n"
      "mov $-32, %%r9\n tilestored %%tmm7, 512(%1,%%r9,2)"
      :
      : "r"(&source), "r"(&copy)
      : "r9", "r12", "r13", "memory");
  for (int row = 1; row < 4; ++row) wanted[8 - row] = source[1 + 2 * row];
  EXPECT_EQ(copy, wanted);

  // Without an index, every row is the same.
  asm volatile("tileloadd (%0), %%tmm7\n tilestored %%tmm7, (%1,%2)"
               :
               : "r"(&source), "r"(&copy), "r"(64L)
               : "memory");
  std::fill_n(wanted.begin(), 4, source[0]);
  EXPECT_EQ(copy, wanted);
}

TEST_F(TileTrap, FindsTheConfigurationByEveryAddressing) {
  static constexpr Config kStatic = ForProduct(9, 16, 1);
  asm volatile("ldtilecfg %0" : : "m"(kStatic));  // Relative to RIP.
  EXPECT_EQ(StoredRows(), 9);

  std::array<Config, 8> configs;
  for (int i = 0; i < 8; ++i) configs[i] = ForProduct(i + 1, 16, 1);
#define EXPECT_ROWS(rows, text)                                               \
  asm volatile("" text : : "a"(&configs[1]) : "rcx", "r12", "r13", "memory"); \
  EXPECT_EQ(StoredRows(), rows)
  EXPECT_ROWS(2, "ldtilecfg (%%rax)");
  EXPECT_ROWS(1, "ldtilecfg -64(%%rax)");
  EXPECT_ROWS(6, "ldtilecfg 256(%%rax)");
  EXPECT_ROWS(3, "lea 64(%%rax), %%r12\n ldtilecfg (%%r12)");
  EXPECT_ROWS(4, "lea 128(%%rax), %%r13\n ldtilecfg (%%r13)");
  EXPECT_ROWS(7, "mov $64, %%r12\n ldtilecfg 64(%%rax,%%r12,4)");
  EXPECT_ROWS(5, "mov %%rax, %%rcx\n shr $3, %%rcx\n ldtilecfg 192(,%%rcx,8)");
  EXPECT_ROWS(8, "mov %%rax, %%rcx\n sub %%rsp, %%rcx\n ldtilecfg 384(%%rsp,%%rcx)");
  EXPECT_ROWS(2, "mov %%rax, %%rcx\n sub %%fs:0, %%rcx\n ldtilecfg %%fs:(%%rcx)");
#undef EXPECT_ROWS
}

TEST_F(TileTrap, GivesEachThreadItsOwnTiles) {
  Configure(ForProduct(3, 16, 1));
  std::thread([] {
    Configure(ForProduct(5, 16, 1));
    EXPECT_EQ(StoredRows(), 5);
  }).join();
  EXPECT_EQ(StoredRows(), 3);
}

TEST_F(TileTrap, AbortsWhereHardwareFaults) {
  if (HostHasTiles()) GTEST_SKIP() << "the messages are the emulator's";
  const auto multiply_after = [](void (*change)(Config&)) {
    Config config = ForProduct(2, 3, 4);
    change(config);
    Configure(config);
    Tile tile{};
    Multiply(true, tile, tile, tile);
  };
  for (const auto& [change, message] : std::vector<std::pair<void (*)(Config&), const char*>>{
           {[](Config& c) { c.palette = 0; }, "tileloadd: the tiles are not configured"},
           {[](Config& c) { c.palette = 2; }, "ldtilecfg: the palette"},
           {[](Config& c) { c.reserved[13] = 1; }, "reserved byte"},
           {[](Config& c) { c.rows[8] = c.colsb[8] = 4; }, "reserved byte"},
           {[](Config& c) { c.rows[7] = 17; }, "more than 16 rows"},
           {[](Config& c) { c.colsb[7] = 68; }, "more than 64 bytes"},
           {[](Config& c) { c.rows[0] = 1; }, "only one of"},
           {[](Config& c) { c.rows[4] = c.colsb[4] = 0; }, "the tile is not configured"},
           {[](Config& c) { c.colsb[2] = 17; }, "multiple of 4"},
           {[](Config& c) { c.start_row = 2; }, "start_row"},
           {[](Config& c) { c.rows[2] = 3; }, "tdpbusd: C and A differ in rows"},
           {[](Config& c) { c.colsb[4] = 16; }, "C and B differ in colsb"},
           {[](Config& c) { c.rows[4] = 3; }, "4 times B's rows"}}) {
    EXPECT_DEATH(multiply_after(change), message);
  }
  Configure(ForProduct(4, 4, 4));
  // tdpbusd tmm7, tmm2, tmm2, which the assembler refuses.
  EXPECT_DEATH(asm volatile(".byte 0xc4, 0xe2, 0x69, 0x5e, 0xfa"), "the same tile");
  EXPECT_DEATH(asm volatile("tilezero %tmm0"), "tilezero: the tile is not configured");
  EXPECT_DEATH(asm volatile("tilerelease\n tilezero %tmm7"), "the tiles are not configured");
  EXPECT_DEATH(asm volatile("tdpbssd %tmm4, %tmm2, %tmm7"), "not a form that is emulated");
}

TEST_F(Trap, AbortsOnWhatItDoesNotKnow) {
  EXPECT_DEATH(asm volatile("ud2"), "not a form that is emulated .at 0x[0-9a-f]+: 0f");
  if (!HostHas(4)) {
    EXPECT_DEATH(asm volatile("{vex} vpdpbusd (%rsp), %ymm1, %ymm0"), "not a form");
  }
  if (!HostHas(5)) {
    EXPECT_DEATH(asm volatile("vdpbf16ps %zmm2, %zmm1, %zmm0{%k1}"), "not a form");
  }
}

TEST(InstructionTrap, RestoresTheOldHandler) {
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGILL, nullptr, &action);
    return action.sa_handler;
  };
  const auto before = handler();
  {
    const InstructionTrap trap;
    EXPECT_NE(handler(), before);
  }
  EXPECT_EQ(handler(), before);
}

}  // namespace
}  // namespace proa::phi::cpu
