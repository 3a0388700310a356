// The kernel of fused_attention. It deals out blocks of queries, each of one head, and takes memory
// that grows with the length and not its square.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "proa/phi/kernels/cpu/attention/head.h"
#include "proa/phi/kernels/cpu/attention/narrow_head.h"
#include "proa/phi/kernels/cpu/attention/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Attrs = FusedAttentionAttrs;

int64_t Aligned(int64_t floats) {
  return static_cast<int64_t>(AlignUp(floats * sizeof(float)) / sizeof(float));
}

// One head of a tensor of [batch, length, heads, features], or with the middle two swapped. `out`
// has the sizes that it broadcasts to.
template <typename T>
Head::Rows<T> RowsOf(const TensorView& x, const TensorView& out, int64_t batch, int64_t head,
                     bool heads_first = false) {
  const int64_t length = x.dim(heads_first ? 2 : 1);
  const int64_t heads = x.dim(heads_first ? 1 : 2);
  const int64_t features = x.dim(3);
  return {x.as<T>() + (x.dim(0) == 1 ? 0 : batch) * length * heads * features +
              head / (out.dim(2) / heads) * (heads_first ? length : 1) * features,
          length == 1 ? 0 : (heads_first ? 1 : heads) * features};
}

template <typename T>
Head::Rows<const T> MaskOf(const TensorView& mask, int64_t batch, int64_t head) {
  const int64_t matrix =
      (mask.dim(0) == 1 ? 0 : batch) * mask.dim(1) + (mask.dim(1) == 1 ? 0 : head);
  return {mask.as<const T>() + matrix * mask.dim(2) * mask.dim(3),
          mask.dim(2) == 1 ? 0 : mask.dim(3)};
}

// A head's rows lie far apart, and often in few sets of the cache. So one that many queries read is
// copied first.
class DenseCopy {
 public:
  explicit DenseCopy(float* space) : space_(space) {}

  Head::Rows<const float> Of(Head::Rows<const float> rows, int64_t count, int64_t length) {
    if (rows.stride <= length) return rows;
    constexpr int64_t kFloat = sizeof(float);
    if (std::exchange(source_, rows.data) != rows.data) {
      CopyRows(reinterpret_cast<const std::byte*>(rows.data), rows.stride * kFloat,
               reinterpret_cast<std::byte*>(space_), length * kFloat, count, length * kFloat);
    }
    return {space_, length};
  }

 private:
  float* space_;
  const float* source_ = nullptr;
};

class BoundAttention final : public BoundKernel {
 public:
  BoundAttention(const Attrs& attrs, const BindArgs& args)
      : attrs_(attrs),
        sizes_{args.inputs[Attrs::kValue].dim(attrs.heads_first ? 2 : 1),
               CeilDiv(args.inputs[Attrs::kKey].dim(3), PerWord(args.outputs[0].dtype)),
               args.inputs[Attrs::kValue].dim(3)},
        streaming_(StreamingAttention::Best(args.outputs[0].dtype)),
        is_narrow_(args.outputs[0].dtype == DType::kBFloat16) {
    const TensorView& out = args.outputs[0];
    streams_ = is_narrow_ || out.dim(1) > std::max<int64_t>(streaming_.lanes / 4, 1);
    block_queries_ = streams_ ? streaming_.block_queries : 1;
    blocks_ = CeilDiv(out.dim(1), block_queries_);
    const double work = static_cast<double>(Product(out.shape.first(3))) *
                        static_cast<double>(sizes_.keys * (sizes_.depth + sizes_.features)) /
                        (streams_ ? 4 : 1);
    tasks_ = static_cast<int>(std::clamp<double>(work / kWorkPerTask, 1, args.team.size()));
    task_floats_ = streams_ ? Aligned(streaming_.ScratchFloats(sizes_)) +
                                  Aligned(sizes_.keys * sizes_.depth) +
                                  Aligned(sizes_.keys * sizes_.features)
                            : Aligned(sizes_.keys);
    if (is_narrow_) {
      task_floats_ = Aligned(streaming_.ScratchFloats(sizes_)) +
                     Aligned(NarrowHead::ScratchFloats(sizes_, out.dim(1)));
    }
  }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[0];
    if (sizes_.keys == 0) {
      std::memset(out.data, 0, out.bytes());
      return absl::OkStatus();
    }
    const FlushDenormals flush;
    const int64_t items = out.dim(0) * out.dim(2) * blocks_;
    // Whole heads if there are enough, so that few are copied twice.
    WorkStealer stealer(items, tasks_, std::clamp<int64_t>(items / tasks_ / 4, 1, blocks_));
    args.team.Run(tasks_, [&](int task) {
      float* scratch = reinterpret_cast<float*>(args.scratch) + task * task_floats_;
      is_narrow_ ? AttendNarrow(args, stealer, task, scratch)
                 : Attend(args, stealer, task, scratch);
    });
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return tasks_ * task_floats_ * sizeof(float); }
  size_t retained_bytes() const override { return sizeof(*this); }
  std::string_view implementation() const override {
    if (is_narrow_) return "bfloat16 streaming";
    return streams_ ? "streaming" : "by query";
  }

 private:
  // Sets the query, key, value and out of a Head, or of a NarrowHead's tensors.
  template <typename T, typename Rows>
  void Locate(const KernelArgs& args, int64_t index, Rows& rows) const {
    const TensorView& out = args.outputs[0];
    const int64_t batch = index / out.dim(2);
    const int64_t number = index % out.dim(2);
    rows.query = RowsOf<const T>(args.inputs[Attrs::kQuery], out, batch, number);
    rows.key = RowsOf<const T>(args.inputs[Attrs::kKey], out, batch, number, attrs_.heads_first);
    rows.value =
        RowsOf<const T>(args.inputs[Attrs::kValue], out, batch, number, attrs_.heads_first);
    rows.out = RowsOf<T>(out, out, batch, number);
  }

  // All but those.
  Head HeadAt(const KernelArgs& args, int64_t index) const {
    const int64_t batch = index / args.outputs[0].dim(2);
    const int64_t number = index % args.outputs[0].dim(2);
    Head head{
        .sizes = sizes_, .scale = attrs_.scale, .causal = attrs_.causal, .hidden = attrs_.hidden};
    if (const TensorView* mask = args.inputs.optional(Attrs::kMask)) {
      head.mask_step = mask->dim(3) == 1 ? 0 : 1;
      if (mask->dtype == DType::kBool) {
        head.seen = MaskOf<bool>(*mask, batch, number);
      } else {
        head.added = MaskOf<float>(*mask, batch, number);
      }
    }
    return head;
  }

  void Attend(const KernelArgs& args, WorkStealer& stealer, int task, float* scratch) const {
    float* copies = streams_ ? scratch + Aligned(streaming_.ScratchFloats(sizes_)) : scratch;
    DenseCopy keys(copies);
    DenseCopy values(streams_ ? copies + Aligned(sizes_.keys * sizes_.depth) : scratch);
    const int64_t queries = args.outputs[0].dim(1);
    while (const auto items = stealer.Take(task)) {
      for (int64_t item = items->begin; item < items->end; ++item) {
        Head head = HeadAt(args, item / blocks_);
        Locate<float>(args, item / blocks_, head);
        const int64_t first = item % blocks_ * block_queries_;
        if (!streams_) {
          AttendToOneQuery(head, first, scratch);
          continue;
        }
        head.key = keys.Of(head.key, sizes_.keys, sizes_.depth);
        head.value = values.Of(head.value, sizes_.keys, sizes_.features);
        streaming_.attend(head, {first, std::min(first + block_queries_, queries)}, scratch);
      }
    }
  }

  void AttendNarrow(const KernelArgs& args, WorkStealer& stealer, int task, float* scratch) const {
    const int64_t queries = args.outputs[0].dim(1);
    NarrowHead copies(sizes_, queries, scratch + Aligned(streaming_.ScratchFloats(sizes_)));
    NarrowHead::Tensors tensors{.depth = args.inputs[Attrs::kKey].dim(3)};
    while (const auto items = stealer.Take(task)) {
      for (int64_t item = items->begin; item < items->end; ++item) {
        Head head = HeadAt(args, item / blocks_);
        Locate<BFloat16>(args, item / blocks_, tensors);
        const int64_t first = item % blocks_ * block_queries_;
        const Interval block = {first, std::min(first + block_queries_, queries)};
        copies.Read(tensors, block, head);
        streaming_.attend(head, block, scratch);
        copies.Write(tensors, block);
      }
    }
  }

  const Attrs& attrs_;
  HeadSizes sizes_;
  StreamingAttention streaming_;
  bool is_narrow_;
  bool streams_;
  int64_t block_queries_;
  int64_t blocks_;  // In one head.
  int tasks_;
  int64_t task_floats_;
};

}  // namespace

void RegisterAttentionKernels(KernelRegistry& registry) {
  const auto accepts = [](const PrepareArgs& args) {
    const StaticOperand* mask = args.inputs.optional(Attrs::kMask);
    return mask == nullptr || mask->meta.dtype == DType::kBool ||
           mask->meta.dtype == DType::kFloat32;
  };
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
    registry.Add(Attrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = dtype},
                               .accepts = accepts,
                               .prepare = PrepareShaped<BoundAttention, Attrs>});
  }
}

}  // namespace proa::phi::cpu
