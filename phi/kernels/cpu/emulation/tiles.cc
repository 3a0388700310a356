#include "proa/phi/kernels/cpu/emulation/tiles.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "proa/phi/kernels/cpu/emulation/arithmetic.h"

namespace proa::phi::cpu::emulation {
namespace {

using Fault = std::string_view;

// The limits of palette 1.
constexpr int kTiles = 8;
constexpr int kMaxRows = 16;
constexpr size_t kMaxRowBytes = sizeof(Vector);

struct Config {
  uint8_t palette;
  uint8_t start_row;
  std::array<uint8_t, 14> reserved;
  std::array<uint16_t, 16> colsb;
  std::array<uint8_t, 16> rows;
};
static_assert(sizeof(Config) == 64);

using Tile = std::array<Vector, kMaxRows>;

// Zero outside the configured shapes.
struct State {
  Config config;
  std::array<Tile, kTiles> tiles;
};

Fault Configure(State& state, const Instruction& instruction) {
  Config config;
  std::memcpy(&config, std::bit_cast<const void*>(instruction.base + instruction.index),
              sizeof(config));
  state = {};
  if (config.palette == 0) return {};
  if (config.palette != 1) return "the palette is neither 0 nor 1";
  if (config.reserved != decltype(config.reserved){}) return "a reserved byte is not zero";
  for (size_t tile = 0; tile < config.rows.size(); ++tile) {
    const int rows = config.rows[tile];
    const size_t colsb = config.colsb[tile];
    if (tile >= kTiles && (rows != 0 || colsb != 0)) return "a reserved byte is not zero";
    if (rows > kMaxRows) return "a tile has more than 16 rows";
    if (colsb > kMaxRowBytes) return "a tile has more than 64 bytes in a row";
    if ((rows == 0) != (colsb == 0)) return "only one of a tile's rows and colsb is zero";
  }
  state.config = config;
  return {};
}

bool IsConfigured(const Config& config, int tile) {
  return tile < kTiles && config.rows[tile] != 0;
}

Fault CheckOperand(const Config& config, int tile) {
  if (!IsConfigured(config, tile)) return "the tile is not configured";
  return config.colsb[tile] % 4 == 0 ? "" : "the tile's colsb is not a multiple of 4";
}

Fault Zero(State& state, int tile) {
  if (!IsConfigured(state.config, tile)) return "the tile is not configured";
  state.tiles[tile] = {};
  return {};
}

Fault LoadOrStore(State& state, const Instruction& instruction) {
  const Config& config = state.config;
  const int tile = instruction.reg;
  if (const Fault fault = CheckOperand(config, tile); !fault.empty()) return fault;
  if (config.start_row >= config.rows[tile]) return "start_row is past the tile's rows";
  for (int row = config.start_row; row < config.rows[tile]; ++row) {
    void* memory = std::bit_cast<void*>(instruction.base + row * instruction.index);
    if (instruction.mnemonic == Mnemonic::kTileloadd) {
      std::memcpy(state.tiles[tile][row].data(), memory, config.colsb[tile]);
    } else {
      std::memcpy(memory, state.tiles[tile][row].data(), config.colsb[tile]);
    }
  }
  return {};
}

Vector Broadcast(uint32_t lane) {
  Vector vector;
  vector.fill(lane);
  return vector;
}

void AddByteRow(Vector& sums, const Vector& a, const Tile& b, int depth) {
  for (int k = 0; k < depth; ++k) AddByteProducts(sums, Broadcast(a[k]), b[k]);
}

// Unlike vdpbf16ps, this sums the even and the odd products apart, and adds them last.
void AddBfloat16Row(Vector& sums, const Vector& a, const Tile& b, int depth) {
  Vector even{};
  Vector odd{};
  for (int k = 0; k < depth; ++k) {
    const Vector pair = Broadcast(a[k]);
    AddBfloat16Products(even, pair, b[k], Half::kLow);
    AddBfloat16Products(odd, pair, b[k], Half::kHigh);
  }
  AddFloats(even, odd);
  AddFloats(sums, even);
}

Fault Multiply(State& state, const Instruction& instruction) {
  const Config& config = state.config;
  const int c = instruction.reg;
  const int a = instruction.rm;
  const int b = instruction.vvvv;
  if (c == a || c == b || a == b) return "two operands are the same tile";
  for (const int tile : {c, a, b}) {
    if (const Fault fault = CheckOperand(config, tile); !fault.empty()) return fault;
  }
  if (config.rows[c] != config.rows[a]) return "C and A differ in rows";
  if (config.colsb[c] != config.colsb[b]) return "C and B differ in colsb";
  if (config.colsb[a] / 4 != config.rows[b]) return "A's colsb is not 4 times B's rows";
  const auto add_row = instruction.mnemonic == Mnemonic::kTdpbusd ? AddByteRow : AddBfloat16Row;
  for (int row = 0; row < config.rows[c]; ++row) {
    Vector& sums = state.tiles[c][row];
    add_row(sums, state.tiles[a][row], state.tiles[b], config.rows[b]);
    std::fill(sums.begin() + config.colsb[c] / 4, sums.end(), 0);
  }
  return {};
}

Fault Compute(State& state, const Instruction& instruction) {
  switch (instruction.mnemonic) {
    case Mnemonic::kTilezero:
      return Zero(state, instruction.reg);
    case Mnemonic::kTileloadd:
    case Mnemonic::kTilestored:
      return LoadOrStore(state, instruction);
    default:
      return Multiply(state, instruction);
  }
}

}  // namespace

std::string_view ExecuteOnTiles(const Instruction& instruction) {
  constinit thread_local State state{};
  if (instruction.mnemonic == Mnemonic::kLdtilecfg) return Configure(state, instruction);
  if (instruction.mnemonic == Mnemonic::kTilerelease) {
    state = {};
    return {};
  }
  if (state.config.palette == 0) return "the tiles are not configured";
  const Fault fault = Compute(state, instruction);
  state.config.start_row = 0;
  return fault;
}

}  // namespace proa::phi::cpu::emulation
