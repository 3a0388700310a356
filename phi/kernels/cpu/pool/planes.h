// The windows of channels-first pooling, for the kernels that visit them one by one.

#ifndef PROA_PHI_KERNELS_CPU_POOL_PLANES_H_
#define PROA_PHI_KERNELS_CPU_POOL_PLANES_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// The pixels of a plane under one output.
struct PoolPatch {
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) visit(y * width + x);
    }
  }

  // The first of the largest or the last NaN, or -1 if there are no pixels.
  int64_t Best(const float* plane) const {
    if (rows.size() == 0 || columns.size() == 0) return -1;
    int64_t best = rows.begin * width + columns.begin;
    float greatest = plane[best];
    ForEach([&](int64_t at) {
      const bool beats = plane[at] > greatest || std::isnan(plane[at]);
      best = beats ? at : best;
      greatest = beats ? plane[at] : greatest;
    });
    return best;
  }

  Interval rows;
  Interval columns;
  int64_t width;
  double divisor;
};

// What a pooling and its gradient share. Tasks take whole planes.
class Planes {
 public:
  Planes(const PoolSpec& spec, const TensorView& x, absl::Span<const int64_t> kernel_size)
      : pool_(spec.Geometry(x.shape, kernel_size)) {}

  const PoolGeometry& pool() const { return pool_; }
  int64_t inputs() const { return pool_.height.input * pool_.width.input; }
  int64_t outputs() const { return pool_.height.output * pool_.width.output; }

  bool Halves() const {
    const auto halves = [](const WindowAxis& axis) {
      return axis.size == 2 && axis.stride == 2 && axis.pad_begin == 0 &&
             axis.input == 2 * axis.output;
    };
    return pool_.max && !pool_.uneven && halves(pool_.height) && halves(pool_.width);
  }

  void Share(Team& team, absl::FunctionRef<void(int64_t, int64_t, int)> body) const {
    constexpr int64_t kScalarWork = 16;
    team.ParallelFor(pool_.batch * pool_.channels,
                     GrainFor((inputs() + outputs()) * (Halves() ? 2 : kScalarWork)), body);
  }

  // Calls visit(plane, output, patch), with the offsets of the input's plane and of the output.
  template <typename Visit>
  void ForEachPatch(int64_t begin, int64_t end, Visit visit) const {
    // A patch serves this many planes, which stay in the cache meanwhile.
    constexpr int64_t kPlanes = 8;
    for (int64_t first = begin; first < end; first += kPlanes) {
      for (int64_t y = 0; y < pool_.height.output; ++y) {
        const Interval rows = pool_.Window(pool_.height, y);
        const auto height = static_cast<double>(pool_.Divisor(pool_.height, y));
        for (int64_t x = 0; x < pool_.width.output; ++x) {
          const PoolPatch patch{rows, pool_.Window(pool_.width, x), pool_.width.input,
                                height * static_cast<double>(pool_.Divisor(pool_.width, x))};
          for (int64_t plane = first; plane < std::min(end, first + kPlanes); ++plane) {
            visit(plane * inputs(), plane * outputs() + y * pool_.width.output + x, patch);
          }
        }
      }
    }
  }

 private:
  PoolGeometry pool_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_POOL_PLANES_H_
