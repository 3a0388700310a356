#include "proa/frontend/quantize/grid.h"

#include <algorithm>
#include <cmath>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/kernels.h"

namespace proa::quantize {
namespace {

// Even where the samples agree, each range is this much wider than they suggest.
constexpr double kMargin = 1.1;
// And a channel that was quiet gets so wide a range that its rounding adds this much of the usual
// channel's noise to the sums.
constexpr double kLeastNoise = 0.5;

// How much each input channel counts in the sums.
std::vector<double> NormsOfColumns(absl::Span<const passes::WeightMatrix> readers,
                                   size_t channels) {
  std::vector<double> norms(channels, readers.empty() ? 1 : 0);
  for (const passes::WeightMatrix& matrix : readers) {
    const auto* weights = matrix.tensor.data<const float>();
    for (int64_t out = 0; out < matrix.outs; ++out) {
      matrix.ForEachWeight(
          out, [&](int64_t i, int64_t in) { norms[in] += double{weights[i]} * weights[i]; });
    }
  }
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

// The size of weight that level 127 stands for, in each output channel.
//
// A CPU without VNNI is faster if the levels of two neighbouring input channels add up to no more
// than that. Trained weights lose little by it, since few are large. Others lose it only for the
// sake of this machine.
absl::StatusOr<std::vector<float>> GreatestWeights(const passes::WeightMatrix& matrix,
                                                   const Grid& grid) {
  constexpr double kLittleLoss = 1.2;
  const auto* weights = matrix.tensor.data<const float>();
  std::vector<float> single(matrix.outs);
  std::vector<float> paired(matrix.outs);
  std::vector<float> row;
  double loss = 0;
  for (int64_t out = 0; out < matrix.outs; ++out) {
    row.clear();
    matrix.ForEachWeight(out,
                         [&](int64_t i, int64_t in) { row.push_back(weights[i] * grid.step[in]); });
    for (int64_t i = 0; i < matrix.depth(); ++i) {
      if (!std::isfinite(row[i])) return Invalid("a weight is not finite");
      const float other = i / matrix.taps % 2 == 1 ? row[i - matrix.taps] : 0;
      single[out] = std::max(single[out], std::abs(row[i]));
      paired[out] = std::max({paired[out], single[out], std::abs(row[i] + other)});
    }
    loss += (single[out] > 0 ? paired[out] / single[out] : 1) / static_cast<double>(matrix.outs);
  }
  return loss <= kLittleLoss || !phi::cpu::HasVnni() ? paired : single;
}

}  // namespace

Grid Grid::Of(const Statistics& statistics, absl::Span<const passes::WeightMatrix> readers) {
  const std::vector<Range> ranges = statistics.Channels();
  const std::vector<double> norms = NormsOfColumns(readers, ranges.size());
  const Range whole = statistics.Whole();
  double noise = 0;
  for (size_t c = 0; c < norms.size(); ++c)
    noise += std::pow(ranges[c].size() * norms[c], 2) / static_cast<double>(norms.size());
  Grid grid;
  for (size_t c = 0; c < norms.size(); ++c) {
    const double own = ranges[c].size();
    const double wanted = norms[c] == 0
                              ? whole.size()
                              : std::max(own * kMargin, kLeastNoise * std::sqrt(noise) / norms[c]);
    // A range grows toward that of the whole tensor, and so keeps any bound of an activation.
    const double share =
        whole.size() > own ? std::min((wanted - own) / (whole.size() - own), 1.0) : 0;
    const double from = std::lerp(ranges[c].low, whole.low, share);
    const double range = std::lerp(ranges[c].high, whole.high, share) - from;
    const double step = range > 1e-30 ? range / 255 : 1;
    grid.step.push_back(static_cast<float>(step));
    grid.zero_point.push_back(static_cast<float>(std::rint(-from / step)));
  }
  return grid;
}

absl::StatusOr<QuantizedWeights> QuantizedWeights::Of(const passes::WeightMatrix& matrix,
                                                      const Grid& grid,
                                                      const Statistics& statistics) {
  QuantizedWeights quantized;
  PROA_ASSIGN_OR_RETURN(quantized.levels,
                        phi::Tensor::Allocate(phi::DType::kInt8, matrix.tensor.shape()));
  const auto* weights = matrix.tensor.data<const float>();
  auto* levels = quantized.levels.data<int8_t>();
  PROA_ASSIGN_OR_RETURN(const std::vector<float> greatest, GreatestWeights(matrix, grid));
  for (int64_t out = 0; out < matrix.outs; ++out) {
    const float step = greatest[out] > 1e-30F ? greatest[out] / 127 : 1;
    double lost = 0;
    matrix.ForEachWeight(out, [&](int64_t i, int64_t in) {
      const float level = std::rint(weights[i] * grid.step[in] / step);
      levels[i] = static_cast<int8_t>(level);
      lost += (weights[i] - level * step / grid.step[in]) * statistics.Mean(in);
    });
    quantized.step.push_back(step);
    // A pixel of a transposed convolution gets only some of the taps.
    quantized.lost.push_back(matrix.out_axis == 1 && matrix.taps > 1 ? 0
                                                                     : static_cast<float>(lost));
  }
  return quantized;
}

}  // namespace proa::quantize
