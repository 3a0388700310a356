#include "proa/phi/kernels/cpu/gemm/amx.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace proa::phi::cpu {
namespace {

static_assert(Gemm::kSinkRows == 2 * kTileSide);

// Tiles 0 to 3 hold two by two of sums, 4 and 5 the rows, and 6 and 7 the matrix. GCC's own
// functions for these do not tell the compiler that they touch memory.

template <int kTile>
void Load(const float* from, int64_t stride) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
}

template <int kTile>
void Store(float* to, int64_t stride) {  // NOLINT(readability-non-const-parameter)
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)" : : "r"(to), "r"(stride), "i"(kTile) : "memory");
}

template <bool kIntegers, int kDown, int kAcross>
void AddProduct() {
  // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the assembly.
  if constexpr (kIntegers) {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0"
                 :
                 : "i"(2 * kDown + kAcross), "i"(4 + kDown), "i"(6 + kAcross));
  } else {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0"
                 :
                 : "i"(2 * kDown + kAcross), "i"(4 + kDown), "i"(6 + kAcross));
  }
}

// Gives the calling thread eight full tiles while it lives.
class Tiles {
 public:
  Tiles() {
    struct alignas(64) Config {
      uint8_t palette = 1;
      std::array<uint8_t, 15> reserved{};
      std::array<uint16_t, 16> row_bytes = {64, 64, 64, 64, 64, 64, 64, 64};
      std::array<uint8_t, 16> rows = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Config kConfig;
    asm volatile("ldtilecfg %0" : : "m"(kConfig));
  }
  ~Tiles() { asm volatile("tilerelease"); }
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
};

// A tile's rows lie at one stride, which the windows of an image do not. So this many words of each
// are gathered at a time. The stride is no power of 2, for the cache's sake.
constexpr int64_t kSliceWords = 11 * kTileSide;

using Gathered = std::array<float, Gemm::kSinkRows * kSliceWords>;

// Part of the depth, in whole tiles. A last tile that would pass the end of the matrix is moved
// back, and the rows have zeros where it overlaps the one before.
struct Slice {
  int64_t RowOfMatrix(int64_t word) const { return std::min(begin + word, depth - kTileSide); }

  int64_t begin;
  int64_t words;
  int64_t depth;
};

// Words [begin, end) of the whole depth. Those that the rows lack are left alone.
void CopyWords(const GemmRows& rows, int64_t depth, Interval words, float* to) {
  const int64_t end = std::min(words.end, depth - rows.skipped_last);
  for (int64_t word = std::max(words.begin, rows.skipped_first), count = 0; word < end;
       word += count) {
    const int64_t held = word - rows.skipped_first;
    count = std::min(end - word, rows.segment_length - held % rows.segment_length);
    const float* line = rows.data + rows.first / rows.line_length * rows.line_stride +
                        held / rows.segment_length * rows.segment_stride +
                        held % rows.segment_length;
    int64_t column = rows.first % rows.line_length;
    for (int64_t row = 0; row < rows.count; ++row, ++column) {
      if (column == rows.line_length) {
        column = 0;
        line += rows.line_stride;
      }
      std::memcpy(to + row * kSliceWords + (word - words.begin), line + column * rows.stride,
                  count * sizeof(float));
    }
  }
}

void Gather(const GemmRows& rows, const Slice& slice, Gathered& to) {
  const int64_t whole = std::min(slice.words, (slice.depth - slice.begin) / kTileSide * kTileSide);
  const bool lacks = rows.skipped_first + rows.skipped_last > 0;
  for (int64_t row = 0; row < Gemm::kSinkRows; ++row) {
    const int64_t first = lacks || row >= rows.count ? 0 : whole;
    std::fill_n(to.data() + row * kSliceWords + first, slice.words - first, 0.0F);
  }
  CopyWords(rows, slice.depth, {slice.begin, slice.begin + whole}, to.data());
  if (whole == slice.words) return;
  const Interval rest = {slice.begin + whole, slice.depth};
  CopyWords(rows, slice.depth, rest, to.data() + slice.words - rest.size());
}

// One or two tiles across. `bias` is followed by the matrix, whose rows are `width` apart.
template <bool kIntegers, bool kWide>
void AddSlice(const Slice& slice, const Gathered& rows, const float* bias, int64_t width,
              float* sums, int64_t stride) {
  const float* from = slice.begin == 0 ? bias : sums;
  const int64_t step = slice.begin == 0 ? 0 : stride;
  Load<0>(from, step);
  Load<2>(from + kTileSide * step, step);
  if constexpr (kWide) {
    Load<1>(from + kTileSide, step);
    Load<3>(from + kTileSide * step + kTileSide, step);
  }
  for (int64_t word = 0; word < slice.words; word += kTileSide) {
    const float* matrix = bias + (1 + slice.RowOfMatrix(word)) * width;
    Load<4>(&rows[word], kSliceWords);
    Load<6>(matrix, width);
    AddProduct<kIntegers, 0, 0>();
    Load<5>(&rows[kTileSide * kSliceWords + word], kSliceWords);
    AddProduct<kIntegers, 1, 0>();
    if constexpr (kWide) {
      Load<7>(matrix + kTileSide, width);
      AddProduct<kIntegers, 0, 1>();
      AddProduct<kIntegers, 1, 1>();
    }
  }
  Store<0>(sums, stride);
  Store<2>(sums + kTileSide * stride, stride);
  if constexpr (kWide) {
    Store<1>(sums + kTileSide, stride);
    Store<3>(sums + kTileSide * stride + kTileSide, stride);
  }
}

template <bool kIntegers>
void Sum(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
         float* sums) {
  const Interval all = gemm.Columns(panels);
  const int64_t stride = gemm.Panel(panels.end).begin - all.begin;
  const int64_t depth = gemm.depth();
  alignas(64) Gathered gathered;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const Tiles tiles;
  for (int64_t begin = 0; begin < depth; begin += kSliceWords) {
    const int64_t rest = (depth - begin + kTileSide - 1) / kTileSide * kTileSide;
    const Slice slice{begin, std::min(kSliceWords, rest), depth};
    Gather(rows, slice, gathered);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      const Interval columns = gemm.Panel(panel);
      for (int64_t at = 0; at < columns.size(); at += 2 * kTileSide) {
        const auto add = at + kTileSide < columns.size() ? AddSlice<kIntegers, true>
                                                         : AddSlice<kIntegers, false>;
        add(slice, gathered, packed + columns.begin * (depth + 1) + at, columns.size(),
            sums + (columns.begin - all.begin) + at, stride);
      }
    }
  }
  for (int64_t row = 1; row < rows.count && all.size() < stride; ++row)
    std::memmove(sums + row * all.size(), sums + row * stride, all.size() * sizeof(float));
}

}  // namespace

void SumOnTiles(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
                float* sums) {
  (gemm.dtype() == DType::kUint8 ? Sum<true> : Sum<false>)(gemm, rows, packed, panels, sums);
}

}  // namespace proa::phi::cpu
