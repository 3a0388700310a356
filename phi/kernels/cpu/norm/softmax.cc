#include "proa/phi/kernels/cpu/norm/softmax.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/activation_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/softmax.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// A row that fits one vector stays in it.
HWY_INLINE void SoftmaxShortRow(const float* x, PartialVector lanes, float* out) {
  const Floats v = lanes.LoadOr(Splat(kLowest), x);
  const Floats e = ExpOfNegative(hn::Sub(v, hn::MaxOfLanes(kFloats, v)));
  lanes.Store(hn::Div(e, hn::SumOfLanes(kFloats, e)), out);
}

HWY_INLINE void SoftmaxRow(const float* x, int64_t length, float* out) {
  const Floats greatest = Splat(Greatest(x, length));
  const double sum = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats e = ExpOfNegative(hn::Sub(lanes.Load(x + i), greatest));
    lanes.Store(e, out + i);
    return e;
  });
  const Floats factor = Splat(1 / static_cast<float>(sum));
  ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Mul(lanes.Load(out + i), factor), out + i);
  });
}

void SoftmaxRows(const float* x, int64_t rows, int64_t length, float* out) {
  for (int64_t at = 0; at < rows * length; at += length) {
    if (length <= kLanes) {
      SoftmaxShortRow(x + at, {static_cast<size_t>(length)}, out + at);
    } else {
      SoftmaxRow(x + at, length, out + at);
    }
  }
}

void LogSoftmaxRows(const float* x, int64_t rows, int64_t length, float* out) {
  for (int64_t row = 0; row < rows; ++row, x += length, out += length) {
    const Floats greatest = Splat(Greatest(x, length));
    const double sum = Sum(length, [=](int64_t i, auto lanes) HWY_ATTR {
      return ExpOfNegative(hn::Sub(lanes.Load(x + i), greatest));
    });
    const Floats log_sum = Splat(std::log(static_cast<float>(sum)));
    ForEachVector(length, [=](int64_t i, auto lanes) HWY_ATTR {
      lanes.Store(hn::Sub(hn::Sub(lanes.Load(x + i), greatest), log_sum), out + i);
    });
  }
}

// Normalizes each of the first `width` columns of a matrix, one to a lane.
void SoftmaxColumns(const float* x, int64_t length, int64_t stride, int64_t width, bool log,
                    float* out) {
  const int64_t size = length * stride;
  ForEachVector(width, [=](int64_t column, auto lanes) HWY_ATTR {
    Floats greatest = Splat(kLowest);
    for (int64_t at = column; at < size; at += stride) {
      greatest = AtLeast(greatest, lanes.Load(x + at));
    }
    // Kahan's summation, whose latency hides behind the exponentials.
    Floats sum = Splat(0);
    Floats excess = Splat(0);
    for (int64_t at = column; at < size; at += stride) {
      const Floats e = ExpOfNegative(hn::Sub(lanes.Load(x + at), greatest));
      if (!log) lanes.Store(e, out + at);
      const Floats term = hn::Sub(e, excess);
      const Floats next = hn::Add(sum, term);
      excess = hn::Sub(hn::Sub(next, sum), term);
      sum = next;
    }
    if (log) {
      const Floats log_sum = Log(sum);
      for (int64_t at = column; at < size; at += stride)
        lanes.Store(hn::Sub(hn::Sub(lanes.Load(x + at), greatest), log_sum), out + at);
      return;
    }
    const Floats factor = hn::Div(Splat(1), sum);
    for (int64_t at = column; at < size; at += stride) {
      lanes.Store(hn::Mul(lanes.Load(out + at), factor), out + at);
    }
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(SoftmaxRows);
HWY_EXPORT(LogSoftmaxRows);
HWY_EXPORT(SoftmaxColumns);

constexpr int64_t kWorkPerElement = 8;
constexpr int64_t kWorkPerRow = 256;
constexpr int64_t kColumnsPerItem = 128;

template <typename Attrs>
absl::Status Softmax(const Attrs& attrs, const KernelArgs& args) {
  constexpr bool kLog = std::is_same_v<Attrs, LogSoftmaxAttrs>;
  const TensorView& input = args.inputs[0];
  const float* x = input.as<float>();
  auto* out = args.outputs[0].as<float>();
  const int axis = attrs.axis < 0 ? attrs.axis + input.rank() : attrs.axis;
  const int64_t length = input.rank() == 0 ? 1 : input.dim(axis);
  const int64_t inner = input.rank() == 0 ? 1 : Product(input.shape.subspan(axis + 1));
  const int64_t outer = input.numel() / (length * inner);
  if (inner == 1) {
    const auto rows = kLog ? HWY_DYNAMIC_POINTER(LogSoftmaxRows) : HWY_DYNAMIC_POINTER(SoftmaxRows);
    args.team.ParallelFor(outer, GrainFor(kWorkPerRow + kWorkPerElement * length),
                          [&](int64_t begin, int64_t end, int) {
                            rows(x + begin * length, end - begin, length, out + begin * length);
                          });
    return absl::OkStatus();
  }
  const auto columns = HWY_DYNAMIC_POINTER(SoftmaxColumns);
  const int64_t tiles = CeilDiv(inner, kColumnsPerItem);
  const int64_t grain = GrainFor(kWorkPerElement * length * std::min(inner, kColumnsPerItem));
  args.team.ParallelFor(outer * tiles, grain, [&](int64_t begin, int64_t end, int) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t column = item % tiles * kColumnsPerItem;
      const int64_t at = item / tiles * length * inner + column;
      columns(x + at, length, inner, std::min(kColumnsPerItem, inner - column), kLog, out + at);
    }
  });
  return absl::OkStatus();
}

}  // namespace

void SoftmaxOfRows(const float* x, int64_t rows, int64_t length, float* out) {
  HWY_DYNAMIC_DISPATCH(SoftmaxRows)(x, rows, length, out);
}

void RegisterSoftmaxKernels(KernelRegistry& registry) {
  constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(kKey, Softmax<SoftmaxAttrs>);
  registry.Add(kKey, Softmax<LogSoftmaxAttrs>);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
