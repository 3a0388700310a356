#include "proa/phi/kernels/cpu/gemm/sum_sink.h"

#include <algorithm>
#include <array>
#include <utility>

namespace proa::phi::cpu {
namespace {

// How many results at a time go through a chain that does not fold.
constexpr int64_t kPiece = 1024;

}  // namespace

std::unique_ptr<const PreparedSink> PreparedSink::Of(const Fusion& fusion, const PrepareArgs& args,
                                                     int64_t channels) {
  const DType dtype = fusion.chain.result_dtype();
  const auto is_float = [](const StaticOperand& x) { return x.meta.dtype == DType::kFloat32; };
  if (channels == 0 || (fusion.product == DType::kFloat32 && dtype == DType::kFloat32 &&
                        std::ranges::all_of(fusion.Operands(args), is_float))) {
    return nullptr;
  }
  const bool integers = fusion.product == DType::kUint8;
  std::unique_ptr<PreparedSink> prepared(new PreparedSink{
      {FoldedChain::OfSums(fusion, args, channels), channels, integers, DType::kFloat32}});
  if (const std::optional<FoldedChain> folded = FoldedChain::Of(fusion, args, channels))
    prepared->whole.emplace(*folded, channels, integers, dtype);
  return prepared;
}

SumSink::SumSink(const PreparedSink& prepared, const Chain& chain, absl::Span<const Shape> shapes,
                 absl::Span<const DType> dtypes)
    : pass_(&prepared.to_result), dtype_(chain.result_dtype()) {
  if (prepared.whole) {
    const std::optional<int> residual = prepared.whole->residual();
    if (!residual || Product(shapes[*residual + 1]) == Product(shapes[0])) {
      pass_ = &*prepared.whole;
      return;
    }
  }
  size_t rank = 0;
  for (const Shape& shape : shapes) rank = std::max(rank, shape.size());
  Shape output = shapes[0];
  output.insert(output.begin(), rank - output.size(), 1);
  engine_.emplace(chain, shapes, output, dtypes);
}

void SumSink::Take(const SumTarget& at, const float* sums, int64_t rows, int64_t count,
                   int64_t stride) const {
  if (count == stride) count *= std::exchange(rows, 1);
  if (count == 0) return;
  if (engine_) {
    for (int64_t row = 0; row < rows; ++row)
      TakeUnfolded(*engine_, at.Advanced(row * stride), sums + row * count, count);
    return;
  }
  FinishingPass::Rows all{.sums = sums,
                          .rows = rows,
                          .count = count,
                          .channel = at.element % pass_->channels(),
                          .out = at.data,
                          .stride = stride * BytesOf(dtype_)};
  if (const std::optional<int> index = pass_->residual()) {
    const TensorView& residual = at.operands[*index];
    const int64_t size = BytesOf(residual.dtype);
    all.residual = static_cast<const std::byte*>(residual.data) + at.element * size;
    all.residual_dtype = residual.dtype;
    all.residual_stride = stride * size;
  }
  pass_->Run(all);
}

void SumSink::TakeUnfolded(const ChainEngine& engine, const SumTarget& at, const float* sums,
                           int64_t count) const {
  std::array<const void*, Chain::kMaxInputs> inputs{};
  std::ranges::transform(at.operands, inputs.begin() + 1, &TensorView::data);
  alignas(64) std::array<float, kPiece> results;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int64_t done = 0; done < count; done += kPiece) {
    const SumTarget part = at.Advanced(done);
    const int64_t size = std::min(kPiece, count - done);
    pass_->Run({.sums = sums + done,
                .rows = 1,
                .count = size,
                .channel = part.element % pass_->channels(),
                .out = reinterpret_cast<std::byte*>(results.data())});
    engine.RunOnBand(inputs, results.data(), part.data, part.element, part.element + size);
  }
}

}  // namespace proa::phi::cpu
