#include "proa/phi/kernels/reference/sequence/decoding.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/sequence/bounds.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/ops/sequence_ops.h"

namespace proa::phi::reference {
namespace {

// The scores of a linear-chain conditional random field.
template <typename T>
struct TagScores {
  int64_t tags;
  const T* transitions;      // [from, to].
  const T* first = nullptr;  // For starting with each tag, if that is scored.
  const T* last = nullptr;   // For ending with it.
};

// Viterbi's algorithm, on `length` rows of emissions, of which there is at least one. Writes the
// best path and returns its score. Of tags that tie, the lowest wins.
template <typename T>
T BestPath(const TagScores<T>& field, const T* emissions, int64_t length, int64_t* path) {
  const int64_t tags = field.tags;
  std::vector<T> best(emissions, emissions + tags);  // Of the paths that end in each tag so far.
  const auto add = [&](const T* scores) {
    for (int64_t tag = 0; scores != nullptr && tag < tags; ++tag) best[tag] += scores[tag];
  };
  add(field.first);
  std::vector<T> next(tags);
  std::vector<int64_t> came_from(length * tags);
  for (int64_t step = 1; step < length; ++step) {
    for (int64_t from = 0; from < tags; ++from) {
      for (int64_t to = 0; to < tags; ++to) {
        const T score = best[from] + field.transitions[from * tags + to];
        if (from == 0 || score > next[to]) {
          next[to] = score;
          came_from[step * tags + to] = from;
        }
      }
    }
    best.swap(next);
    add(emissions + step * tags);
  }
  add(field.last);
  path[length - 1] = std::ranges::max_element(best) - best.begin();
  for (int64_t step = length - 1; step > 0; --step) {
    path[step - 1] = came_from[step * tags + path[step]];
  }
  return best[path[length - 1]];
}

template <typename T>
absl::Status ViterbiDecode(const ViterbiDecodeAttrs& attrs, const KernelArgs& args) {
  using A = ViterbiDecodeAttrs;
  const TensorView& x = args.inputs[A::kPotentials];
  PROA_ASSIGN_OR_RETURN(const Shape lengths, PaddedLengths(args, A::kLengths));
  const int64_t width = Longest(lengths);
  PROA_ASSIGN_OR_RETURN(const TensorView scores, args.Resize(A::kScores, {x.dim(0)}));
  PROA_ASSIGN_OR_RETURN(const TensorView paths, args.Resize(A::kPath, {x.dim(0), width}));
  Zeroed<T>(scores);
  Zeroed<int64_t>(paths);
  if (x.dim(1) == 0) return absl::OkStatus();

  const int64_t tags = x.dim(2);
  TagScores<T> field{tags, args.inputs[A::kTransitionParams].as<const T>()};
  if (attrs.include_bos_eos_tag) {
    field.first = field.transitions + (tags - 1) * tags;
    field.last = field.transitions + (tags - 2) * tags;
  }
  for (int64_t i = 0; i < x.dim(0); ++i) {
    PROA_RETURN_IF_ERROR(Limits::Check());
    const T* emissions = x.as<const T>() + i * x.dim(1) * tags;
    if (lengths[i] > 0) {
      scores.as<T>()[i] = BestPath(field, emissions, lengths[i], paths.as<int64_t>() + i * width);
    } else {
      // Paddle scores an empty sequence by its first step of padding, which nothing ends.
      int64_t unused = 0;
      scores.as<T>()[i] =
          BestPath<T>({tags, field.transitions, field.first}, emissions, 1, &unused);
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status CrfDecoding(const CrfDecodingAttrs& attrs, const KernelArgs& args) {
  using A = CrfDecodingAttrs;
  const TensorView& x = args.inputs[A::kEmission];
  PROA_ASSIGN_OR_RETURN(const Shape lengths, PaddedLengths(args, A::kLength));
  const Shape labels = args.inputs.has(A::kLabel) ? args.ints(A::kLabel) : Shape();
  const int64_t tags = x.dim(2);
  const T* rows = args.inputs[A::kTransition].as<const T>();
  const TagScores<T> field{tags, rows + 2 * tags, rows, rows + tags};
  auto* paths = Zeroed<int64_t>(args.outputs[A::kViterbiPath]);
  for (int64_t i = 0; i < x.dim(0); ++i) {
    if (lengths[i] == 0) continue;
    PROA_RETURN_IF_ERROR(Limits::Check());
    const int64_t start = i * x.dim(1);
    BestPath(field, x.as<const T>() + start * tags, lengths[i], paths + start);
    for (int64_t at = start; !labels.empty() && at < start + lengths[i]; ++at) {
      paths[at] = paths[at] == labels[at] ? 1 : 0;
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status GatherTree(const GatherTreeAttrs& attrs, const KernelArgs& args) {
  const TensorView& ids = args.inputs[GatherTreeAttrs::kIds];
  if (ids.numel() == 0) return absl::OkStatus();
  const T* parents = args.inputs[GatherTreeAttrs::kParents].as<const T>();
  T* out = args.outputs[GatherTreeAttrs::kOut].as<T>();
  const int64_t beams = ids.dim(2);
  for (int64_t sample = 0; sample < ids.dim(1); ++sample) {
    for (int64_t beam = 0; beam < beams; ++beam) {
      int64_t source = beam;
      for (int64_t step = ids.dim(0) - 1; step >= 0; --step) {
        if (source < 0 || source >= beams) {
          return Invalid("a parent must be from 0 to ", beams - 1, ", but is ", source);
        }
        const int64_t row = (step * ids.dim(1) + sample) * beams;
        out[row + beam] = ids.as<const T>()[row + source];
        source = parents[row + source];
      }
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status SequenceCtcAlign(const SequenceCtcAlignAttrs& attrs, const KernelArgs& args) {
  using A = SequenceCtcAlignAttrs;
  PROA_ASSIGN_OR_RETURN(const Shape offsets, PackedOffsets(args));
  PROA_ASSIGN_OR_RETURN(const TensorView ends, args.Resize(A::kOutOffsets, {std::ssize(offsets)}));
  const T* tokens = args.inputs[A::kX].as<const T>();
  std::vector<T> kept;
  ends.as<int64_t>()[0] = 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    for (int64_t at = offsets[i - 1]; at < offsets[i]; ++at) {
      const bool repeats = at > offsets[i - 1] && tokens[at] == tokens[at - 1];
      if (tokens[at] == attrs.blank || (attrs.merge_repeated && repeats)) continue;
      kept.push_back(tokens[at]);
    }
    ends.as<int64_t>()[i] = std::ssize(kept);
  }
  if (kept.empty()) kept.push_back(-1);
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(A::kOut, {std::ssize(kept), 1}));
  std::ranges::copy(kept, out.as<T>());
  return absl::OkStatus();
}

}  // namespace

void RegisterDecodingKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, ViterbiDecode<T>);
    registry.Add({.dtype = kDTypeOf<T>}, CrfDecoding<T>);
  });
  ForEachType(TypeList<int32_t, int64_t>{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, GatherTree<T>);
    registry.Add({.dtype = kDTypeOf<T>}, SequenceCtcAlign<T>);
  });
}

}  // namespace proa::phi::reference
