#include "proa/phi/kernels/cuda/emulator/products.h"

#include <vector>

namespace proa::phi::cuda {
namespace {

// Checks once that it has `count` elements.
float* OnHost(Floats array, int64_t count) { return &array[count - 1] - (count - 1); }

// The strides of the axes of [outer, channels, height, width], in either layout.
std::array<int64_t, 4> Strides(int64_t channels, Convolution::Sizes::Pair plane, bool last) {
  const int64_t whole = channels * plane[0] * plane[1];
  if (last) return {whole, 1, plane[1] * channels, channels};
  return {whole, plane[0] * plane[1], plane[1], 1};
}

// Calls visit(input, step, filter, step, output), with offsets and the steps to the next channel.
template <typename Visit>
void ForEachTap(const Convolution::Sizes& s, const Visit& visit) {
  const auto in = Strides(s.in_channels, s.input, s.channels_last);
  const auto taps = Strides(s.in_channels / s.groups, s.window, s.channels_last);
  const auto out = Strides(s.out_channels, s.output, s.channels_last);
  for (int64_t pixel = 0; pixel < s.batch * s.output[0] * s.output[1]; ++pixel) {
    const int64_t n = pixel / s.output[1] / s.output[0];
    const int64_t y = pixel / s.output[1] % s.output[0];
    const int64_t x = pixel % s.output[1];
    for (int64_t tap = 0; tap < s.window[0] * s.window[1]; ++tap) {
      const int64_t i = tap / s.window[1];
      const int64_t j = tap % s.window[1];
      const int64_t row = y * s.stride[0] - s.pad[0] + i * s.dilation[0];
      const int64_t column = x * s.stride[1] - s.pad[1] + j * s.dilation[1];
      if (row < 0 || row >= s.input[0] || column < 0 || column >= s.input[1]) continue;
      for (int64_t k = 0; k < s.out_channels; ++k) {
        const int64_t first = k / (s.out_channels / s.groups) * (s.in_channels / s.groups);
        visit(n * in[0] + first * in[1] + row * in[2] + column * in[3], in[1],
              k * taps[0] + i * taps[2] + j * taps[3], taps[1],
              n * out[0] + k * out[1] + y * out[2] + x * out[3]);
      }
    }
  }
}

}  // namespace

void Emulate(const Gemm& gemm) {
  const Gemm::Sizes& s = gemm.sizes;
  const float* x = OnHost(gemm.x, (s.batch - 1) * s.x_step + s.m * s.k);
  const float* y = OnHost(gemm.y, (s.batch - 1) * s.y_step + s.k * s.n);
  for (int64_t at = 0; at < s.batch * s.m * s.n; ++at) {
    const int64_t matrix = at / s.n / s.m;
    const float* row = x + matrix * s.x_step + at / s.n % s.m * (s.transpose_x ? 1 : s.k);
    const float* column = y + matrix * s.y_step + at % s.n * (s.transpose_y ? s.k : 1);
    double sum =
        (gemm.bias ? gemm.bias[at % s.n] : 0.0) + (gemm.residual ? gemm.residual[at] : 0.0);
    for (int64_t i = 0; i < s.k; ++i)
      sum += row[i * (s.transpose_x ? s.m : 1)] * column[i * (s.transpose_y ? 1 : s.n)];
    gemm.out[at] = gemm.relu && sum < 0 ? 0 : static_cast<float>(sum);
  }
}

void Emulate(const Convolution& convolution) {
  using enum Convolution::Result;
  const Convolution::Sizes& s = convolution.sizes;
  for (const int axis : {0, 1}) {
    const int64_t room =
        s.input[axis] + 2 * s.pad[axis] - (s.window[axis] - 1) * s.dilation[axis] - 1;
    ABSL_CHECK(s.pad[axis] >= 0 && room >= 0 && s.output[axis] == room / s.stride[axis] + 1);
  }
  const int64_t depth = s.in_channels / s.groups;
  const std::array<int64_t, 3> counts = {s.batch * s.out_channels * s.output[0] * s.output[1],
                                         s.batch * s.in_channels * s.input[0] * s.input[1],
                                         s.out_channels * depth * s.window[0] * s.window[1]};
  const std::array<float*, 3> data = {OnHost(convolution.output, counts[0]),
                                      OnHost(convolution.input, counts[1]),
                                      OnHost(convolution.filter, counts[2])};
  const auto [output, input, filter] = data;
  const Convolution::Result result = convolution.result;
  std::vector<double> sums(counts[static_cast<int>(result)]);
  ForEachTap(s, [&](int64_t in, int64_t in_step, int64_t tap, int64_t tap_step, int64_t out) {
    double sum = 0;
    for (int64_t c = 0; c < depth; ++c, in += in_step, tap += tap_step) {
      if (result == kOutput) sum += input[in] * filter[tap];
      if (result == kInput) sums[in] += output[out] * filter[tap];
      if (result == kFilter) sums[tap] += output[out] * input[in];
    }
    if (result == kOutput) sums[out] += sum;
  });
  for (size_t i = 0; i < sums.size(); ++i)
    data[static_cast<int>(result)][i] = static_cast<float>(sums[i]);
}

}  // namespace proa::phi::cuda
