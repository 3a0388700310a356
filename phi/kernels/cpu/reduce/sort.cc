// topk and argsort. Each element becomes one integer that holds its rank and its index, so that
// sorting needs no look-up and equal elements keep their order.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/sort_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr int64_t kWorkPerElement = 16;
// Candidates are cut back to the wanted number whenever there are this many more, or twice as many.
constexpr int64_t kFewestSpare = 64;

// Grows with x. NaN comes after every number, and the two zeros are equal.
uint32_t RankOf(float x) {
  if (std::isnan(x)) return std::numeric_limits<uint32_t>::max();
  const auto bits = std::bit_cast<uint32_t>(x == 0 ? 0.0F : x);
  return bits ^ (static_cast<uint32_t>(static_cast<int32_t>(bits) >> 31) | 0x80000000U);
}

struct Order {
  int axis;
  bool descending;
};

// Writes as much of the start of each sorted line as the outputs have room for.
class BoundSort final : public BoundKernel {
 public:
  BoundSort(const Order& order, const BindArgs& args)
      : descending_(order.descending), threads_(args.team.size()) {
    const TensorView& x = args.inputs[0];
    if (x.rank() == 0) return;
    const int axis = order.axis < 0 ? order.axis + x.rank() : order.axis;
    length_ = x.dim(axis);
    wanted_ = args.outputs[0].dim(axis);
    stride_ = Product(x.shape.subspan(axis + 1));
    lines_ = Product(x.shape.first(axis)) * stride_;
    room_ = std::min(length_, wanted_ + std::max(wanted_, kFewestSpare));
  }

  size_t scratch_bytes() const override {
    return std::min<int64_t>(threads_, lines_) * room_ * sizeof(uint64_t);
  }

  absl::Status Run(const KernelArgs& args) const override {
    if (length_ > std::numeric_limits<uint32_t>::max())
      return Unsupported("the axis must have under 2^32 elements, but has ", length_);
    const auto sort = [&](int64_t begin, int64_t end, int task) {
      uint64_t* keys = reinterpret_cast<uint64_t*>(args.scratch) + task * room_;
      for (int64_t line = begin; line < end; ++line) {
        const int64_t block = line / stride_ * stride_;
        const float* x = args.inputs[0].as<float>() + block * length_ + line % stride_;
        Select(x, keys);
        for (int64_t i = 0, at = block * wanted_ + line % stride_; i < wanted_;
             ++i, at += stride_) {
          const auto index = static_cast<uint32_t>(keys[i]);
          args.outputs[0].as<float>()[at] = x[index * stride_];
          args.outputs[1].as<int64_t>()[at] = index;
        }
      }
    };
    args.team.ParallelFor(lines_, GrainFor(kWorkPerElement * (length_ + 8 * wanted_)), sort);
    return absl::OkStatus();
  }

 private:
  // Leaves the wanted keys first, in order.
  void Select(const float* x, uint64_t* keys) const {
    const uint32_t flip = descending_ ? std::numeric_limits<uint32_t>::max() : 0;
    const float sign = descending_ ? -1 : 1;
    int64_t held = 0;
    const auto cut = [&] {
      if (held > wanted_) std::nth_element(keys, keys + wanted_ - 1, keys + held);
      held = wanted_;
    };
    // Most elements fail one comparison with the last that is wanted so far. NaN fails none.
    float bar = std::numeric_limits<float>::quiet_NaN();
    for (int64_t i = 0; i < length_; ++i) {
      const float value = x[i * stride_];
      if (value * sign >= bar) continue;
      if (held == room_) {
        cut();
        bar = x[static_cast<uint32_t>(keys[wanted_ - 1]) * stride_] * sign;
      }
      keys[held++] = uint64_t{RankOf(value) ^ flip} << 32 | static_cast<uint64_t>(i);
    }
    cut();
    std::sort(keys, keys + wanted_);
  }

  bool descending_;
  int threads_;
  int64_t length_ = 1;
  int64_t wanted_ = 1;
  int64_t stride_ = 1;
  int64_t lines_ = 1;
  int64_t room_ = 1;  // For one line's candidates.
};

Order OrderOf(const TopkAttrs& attrs) { return {attrs.axis, attrs.largest}; }
Order OrderOf(const ArgsortAttrs& attrs) { return {attrs.axis, attrs.descending}; }

template <typename Attrs>
void Register(KernelRegistry& registry) {
  const auto prepare = [](const PrepareArgs& args) {
    return std::make_unique<ShapedKernel<BoundSort, Order>>(OrderOf(args.op.as<Attrs>()));
  };
  registry.Add(Attrs::kDef,
               {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32}, .prepare = prepare});
}

}  // namespace

void RegisterSortKernels(KernelRegistry& registry) {
  Register<TopkAttrs>(registry);
  Register<ArgsortAttrs>(registry);
}

}  // namespace proa::phi::cpu
