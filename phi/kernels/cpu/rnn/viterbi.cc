// The best path through a linear-chain conditional random field. The forward pass keeps only the
// best scores, which vectors find quickly. The way back works out where each of its tags came from.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/rnn/lengths.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/ops/sequence_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/rnn/viterbi.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// next[to] = emissions[to] + the greatest best[from] + transitions[from][to].
void Extend(const float* best, const float* transitions, const float* emissions, int64_t tags,
            float* next) {
  ForEachVector(tags, [=](int64_t to, auto lanes) HWY_ATTR {
    Floats greatest = hn::Add(Splat(best[0]), lanes.Load(transitions + to));
    for (int64_t from = 1; from < tags; ++from)
      greatest =
          AtLeast(greatest, hn::Add(Splat(best[from]), lanes.Load(transitions + from * tags + to)));
    lanes.Store(hn::Add(greatest, lanes.Load(emissions + to)), next + to);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Extend);

struct Field {
  // The tag for which scores[tag] + more[tag * stride] is greatest, and that sum. The lowest wins a
  // tie. `more` may be null.
  std::pair<int64_t, float> Best(const float* scores, const float* more, int64_t stride) const {
    std::pair<int64_t, float> best;
    for (int64_t tag = 0; tag < tags; ++tag) {
      const float sum = more == nullptr ? scores[tag] : scores[tag] + more[tag * stride];
      if (tag == 0 || sum > best.second) best = {tag, sum};
    }
    return best;
  }

  // `scores` has room for `length` rows, and there is at least one. Returns the path's score.
  float Decode(const float* emissions, int64_t length, float* scores, int64_t* path) const {
    for (int64_t tag = 0; tag < tags; ++tag)
      scores[tag] = first == nullptr ? emissions[tag] : emissions[tag] + first[tag];
    const auto extend = HWY_DYNAMIC_POINTER(Extend);
    for (int64_t at = tags; at < length * tags; at += tags)
      extend(scores + at - tags, transitions, emissions + at, tags, scores + at);
    const auto [end, score] = Best(scores + (length - 1) * tags, last, 1);
    path[length - 1] = end;
    for (int64_t step = length - 1; step > 0; --step)
      path[step - 1] = Best(scores + (step - 1) * tags, transitions + path[step], tags).first;
    return score;
  }

  int64_t tags;
  const float* transitions;      // [from, to].
  const float* first = nullptr;  // For starting with each tag, if that is scored.
  const float* last = nullptr;
};

absl::Status ViterbiDecode(const ViterbiDecodeAttrs& attrs, const KernelArgs& args) {
  using Attrs = ViterbiDecodeAttrs;
  const TensorView& x = args.inputs[Attrs::kPotentials];
  const int64_t batch = x.dim(0);
  const int64_t steps = x.dim(1);
  const int64_t tags = x.dim(2);
  const Shape lengths = args.ints(Attrs::kLengths);
  PROA_ASSIGN_OR_RETURN(const int64_t width, LongestOf(lengths, steps));
  PROA_ASSIGN_OR_RETURN(const TensorView scores, args.Resize(Attrs::kScores, {batch}));
  PROA_ASSIGN_OR_RETURN(const TensorView paths, args.Resize(Attrs::kPath, {batch, width}));
  std::fill_n(scores.as<float>(), batch, 0.0F);
  std::fill_n(paths.as<int64_t>(), paths.numel(), 0);
  if (steps == 0) return absl::OkStatus();

  Field field{tags, args.inputs[Attrs::kTransitionParams].as<const float>()};
  if (attrs.include_bos_eos_tag) {
    field.first = field.transitions + (tags - 1) * tags;
    field.last = field.transitions + (tags - 2) * tags;
  }
  PROA_ASSIGN_OR_RETURN(
      const Tensor space,
      Tensor::Allocate(DType::kFloat32,
                       {std::min<int64_t>(args.team.size(), batch), steps * tags}));
  const auto decode = [&](int64_t begin, int64_t end, int task) {
    float* own = space.data<float>() + task * steps * tags;
    for (int64_t i = begin; i < end; ++i) {
      const float* emissions = x.as<const float>() + i * steps * tags;
      // Paddle scores an empty sequence by its first step of padding, which nothing ends.
      int64_t unused = 0;
      scores.as<float>()[i] =
          lengths[i] > 0
              ? field.Decode(emissions, lengths[i], own, paths.as<int64_t>() + i * width)
              : Field{tags, field.transitions, field.first}.Decode(emissions, 1, own, &unused);
    }
  };
  args.team.ParallelFor(batch, GrainFor(width * tags * tags), decode);
  return absl::OkStatus();
}

}  // namespace

void RegisterViterbiKernels(KernelRegistry& registry) {
  registry.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, ViterbiDecode);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
