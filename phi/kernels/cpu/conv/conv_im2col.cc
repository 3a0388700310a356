#include "proa/phi/kernels/cpu/conv/conv_im2col.h"

#include <algorithm>
#include <functional>

#include "proa/phi/core/allocator.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

namespace proa::phi::cpu {
namespace {

// A band's matrix and its packed copy stay in the second-level cache, unless that would leave the
// products so few pixels that fetching the filter would take most of their time.
constexpr int64_t kBandFloats = 48 << 10;
constexpr int64_t kLeastBandPixels = 128;

int64_t BandRows(const ConvGeometry& g, int64_t depth) {
  const int64_t pixels = std::max(kBandFloats / std::max<int64_t>(depth, 1), kLeastBandPixels);
  const int64_t height = std::max<int64_t>(g.height.output, 1);
  const int64_t bands = CeilDiv(height, CeilDiv(pixels, std::max<int64_t>(g.width.output, 1)));
  return CeilDiv(height, bands);
}

size_t BytesOf(int64_t floats) { return AlignUp(floats * sizeof(float)); }

// Dense matrices: out = left * right, plus `out` itself if `accumulate`.
struct Product {
  const float* left;
  int64_t rows;
  int64_t depth;
  const float* right;
  int64_t columns;
  bool right_is_transposed = false;
  bool accumulate = false;
};

void Multiply(const Product& product, float* packed, float* out) {
  const Gemm gemm(product.depth, product.columns);
  gemm.Pack(product.right, product.right_is_transposed, nullptr, packed);
  gemm.Multiply(GemmRows::Dense(product.left, product.rows, product.depth), packed,
                {0, gemm.panels()}, {out, product.accumulate ? out : nullptr});
}

}  // namespace

Im2colConv::Im2colConv(const ConvGeometry& geometry, int threads)
    : g_(geometry),
      slabs_(g_.batch * g_.groups),
      slab_inputs_(g_.in_channels / g_.groups * g_.height.input * g_.width.input),
      outs_(g_.out_channels / g_.groups),
      pixels_(g_.height.output * g_.width.output),
      depth_(g_.in_channels / g_.groups * g_.height.size * g_.width.size),
      band_rows_(BandRows(g_, depth_)),
      bands_(pixels_ * outs_ == 0 ? 0 : CeilDiv(g_.height.output, band_rows_)) {
  const int64_t band_pixels = band_rows_ * g_.width.output;
  const double work = static_cast<double>(slabs_ * pixels_) * static_cast<double>(depth_) *
                      (2 + static_cast<double>(outs_) / 4);
  tasks_ = static_cast<int>(std::clamp<double>(work / kWorkPerTask, 1, threads));
  filter_bytes_ = BytesOf(g_.out_channels * depth_);
  windows_bytes_ = BytesOf(depth_ * band_pixels);
  packed_bytes_ =
      std::max({Gemm(depth_, band_pixels).packed_bytes(), Gemm(outs_, band_pixels).packed_bytes(),
                Gemm(band_pixels, outs_).packed_bytes()});
  strip_bytes_ = BytesOf(outs_ * band_pixels);
}

Im2colConv::Space Im2colConv::SpaceOf(std::byte* scratch, int task) const {
  std::byte* next = scratch + filter_bytes_ + task * task_bytes();
  const auto take = [&](size_t bytes) {
    next += bytes;
    return reinterpret_cast<float*>(next - bytes);
  };
  return {take(windows_bytes_), take(packed_bytes_), take(strip_bytes_), take(filter_bytes_)};
}

WindowBand Im2colConv::Band(int64_t index) const {
  return {g_.in_channels / g_.groups,
          g_.height,
          g_.width,
          {index * band_rows_, std::min((index + 1) * band_rows_, g_.height.output)}};
}

void Im2colConv::Share(int64_t count, Team& team, std::byte* scratch,
                       absl::FunctionRef<void(int64_t, const Space&)> body) const {
  const FlushDenormals flush;
  team.Run(tasks_, [&](int task) {
    const Space space = SpaceOf(scratch, task);
    for (int64_t i = count * task / tasks_; i < count * (task + 1) / tasks_; ++i) body(i, space);
  });
}

const float* Im2colConv::Strip(const float* out_grad, int64_t slab, const WindowBand& band,
                               const Space& space) const {
  const float* from = out_grad + slab * outs_ * pixels_ + band.first_pixel();
  if (bands_ == 1) return from;
  for (int64_t o = 0; o < outs_; ++o) {
    std::copy_n(from + o * pixels_, band.pixels(), space.strip + o * band.pixels());
  }
  return space.strip;
}

void Im2colConv::Forward(const float* x, const float* filter, const float* bias, float* out,
                         Team& team, std::byte* scratch) const {
  Share(slabs_ * bands_, team, scratch, [&](int64_t item, const Space& space) {
    const int64_t slab = item / bands_;
    const int64_t channel = slab % g_.groups * outs_;
    const WindowBand band = Band(item % bands_);
    float* to = out + slab * outs_ * pixels_ + band.first_pixel();
    float* strip = bands_ == 1 ? to : space.strip;
    for (int64_t o = 0; bias != nullptr && o < outs_; ++o) {
      std::fill_n(strip + o * band.pixels(), band.pixels(), bias[channel + o]);
    }
    Im2col(band, x + slab * slab_inputs_, space.windows);
    Multiply({filter + channel * depth_, outs_, depth_, space.windows, band.pixels(),
              /*right_is_transposed=*/false, /*accumulate=*/bias != nullptr},
             space.packed, strip);
    for (int64_t o = 0; bands_ > 1 && o < outs_; ++o) {
      std::copy_n(strip + o * band.pixels(), band.pixels(), to + o * pixels_);
    }
  });
}

void Im2colConv::InputGrad(const float* filter, const float* out_grad, float* x_grad, Team& team,
                           std::byte* scratch) const {
  if (slab_inputs_ == 0) return;
  const int64_t weights = outs_ * depth_;
  auto* transposed = reinterpret_cast<float*>(scratch);
  for (int64_t group = 0; group < g_.groups; ++group) {
    TransposeMatrix(filter + group * weights, depth_, transposed + group * weights, outs_, depth_,
                    outs_);
  }
  // The windows of neighbouring bands overlap, so a task takes whole slabs.
  Share(slabs_, team, scratch, [&](int64_t slab, const Space& space) {
    float* image = x_grad + slab * slab_inputs_;
    std::fill_n(image, slab_inputs_, 0.0F);
    for (int64_t index = 0; index < bands_; ++index) {
      const WindowBand band = Band(index);
      Multiply({transposed + slab % g_.groups * weights, depth_, outs_,
                Strip(out_grad, slab, band, space), band.pixels()},
               space.packed, space.windows);
      Col2im(band, space.windows, image);
    }
  });
}

void Im2colConv::FilterGrad(const float* x, const float* out_grad, float* filter_grad, Team& team,
                            std::byte* scratch) const {
  const int64_t weights = outs_ * depth_;
  const int64_t count = g_.groups * weights;
  if (count == 0) return;
  Share(tasks_, team, scratch,
        [&](int64_t /*task*/, const Space& space) { std::fill_n(space.sums, count, 0.0F); });
  Share(slabs_ * bands_, team, scratch, [&](int64_t item, const Space& space) {
    const int64_t slab = item / bands_;
    const WindowBand band = Band(item % bands_);
    Im2col(band, x + slab * slab_inputs_, space.windows);
    Multiply({space.windows, depth_, band.pixels(), Strip(out_grad, slab, band, space), outs_,
              /*right_is_transposed=*/true, /*accumulate=*/true},
             space.packed, space.sums + slab % g_.groups * weights);
  });
  float* total = SpaceOf(scratch, 0).sums;
  team.ParallelFor(count, GrainFor(4 * int64_t{tasks_}), [&](int64_t begin, int64_t end, int) {
    for (int task = 1; task < tasks_; ++task) {
      std::transform(total + begin, total + end, SpaceOf(scratch, task).sums + begin, total + begin,
                     std::plus());
    }
  });
  for (int64_t at = 0; at < count; at += weights) {
    TransposeMatrix(total + at, outs_, filter_grad + at, depth_, outs_, depth_);
  }
}

}  // namespace proa::phi::cpu
