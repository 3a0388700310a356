#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/sequence_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class SequenceTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterSequenceKernels};
};

constexpr int64_t kTags = 4;
constexpr int64_t kSteps = 5;

// The best of all paths, each scored in full. `first` and `last` may be null.
std::pair<float, std::vector<int64_t>> TryEveryPath(const float* emissions, int64_t length,
                                                    const float* transitions, const float* first,
                                                    const float* last) {
  std::pair<float, std::vector<int64_t>> best = {-INFINITY, {}};
  for (int64_t number = 0; number < std::llround(std::pow(kTags, length)); ++number) {
    std::vector<int64_t> path;
    float score = 0;
    for (int64_t step = 0, rest = number; step < length; ++step, rest /= kTags) {
      const int64_t tag = rest % kTags;
      score += emissions[step * kTags + tag];
      if (step > 0) score += transitions[path.back() * kTags + tag];
      path.push_back(tag);
    }
    if (first != nullptr) score += first[path.front()] + last[path.back()];
    if (score > best.first) best = {score, path};
  }
  return best;
}

TEST_F(SequenceTest, ViterbiDecodeFindsTheBestOfAllPaths) {
  const std::vector<int64_t> lengths = {4, 1, 2};
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const bool ends = seed % 2 == 0;
    const Tensor x = Random({3, kSteps, kTags}, seed);
    const Tensor transitions = Random({kTags, kTags}, 100 + seed);
    const float* rows = transitions.data<float>();
    std::vector<float> scores;
    std::vector<int64_t> paths;
    for (int64_t i = 0; i < 3; ++i) {
      auto [score, path] = TryEveryPath(x.data<float>() + i * kSteps * kTags, lengths[i], rows,
                                        ends ? rows + 3 * kTags : nullptr, rows + 2 * kTags);
      scores.push_back(score);
      path.resize(4);
      paths.insert(paths.end(), path.begin(), path.end());
    }
    const TensorLists got = Ok(run.All(ViterbiDecodeAttrs{ends}, {x, transitions, I64(lengths)}));
    EXPECT_THAT(got[0][0], TensorNear(F32(scores)));
    EXPECT_THAT(got[1][0], TensorEq(I64(paths, Shape{3, 4})));
  }
}

TEST_F(SequenceTest, CrfDecodingFindsTheBestOfAllPaths) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const int64_t length = 1 + seed % kSteps;
    const Tensor x = Random({1, kSteps, kTags}, seed);
    const Tensor transitions = Random({kTags + 2, kTags}, 100 + seed);
    const float* rows = transitions.data<float>();
    auto path = TryEveryPath(x.data<float>(), length, rows + 2 * kTags, rows, rows + kTags).second;
    path.resize(kSteps);
    const Tensor wanted = I64(path, Shape{1, kSteps});
    EXPECT_THAT(run(CrfDecodingAttrs{}, {x, transitions, {}, I64({length})}), TensorEq(wanted));

    std::vector<int64_t> matches(length, 1);
    matches.resize(kSteps);
    EXPECT_THAT(run(CrfDecodingAttrs{}, {x, transitions, wanted, I64({length})}),
                TensorEq(I64(matches, Shape{1, kSteps})));
  }
}

TEST_F(SequenceTest, DecodingChecksLengthsAndShapes) {
  const Tensor x = Random({1, 2, 3}, 1);
  const Tensor square = Random({3, 3}, 2);
  EXPECT_THAT(run.Error(ViterbiDecodeAttrs{}, {x, square, I64({3})}), HasSubstr("from 0 to 2"));
  EXPECT_THAT(run.Error(ViterbiDecodeAttrs{}, {x, square, I64({-1})}), HasSubstr("is -1"));
  EXPECT_THAT(run.Error(ViterbiDecodeAttrs{}, {x, square, I64({1, 1})}), HasSubstr("1 elements"));
  EXPECT_THAT(run.Error(CrfDecodingAttrs{}, {x, square, {}, I64({1})}), HasSubstr("[5,3]"));
  EXPECT_THAT(run.Error(CrfDecodingAttrs{}, {x, square, {}, {}}),
              HasSubstr("needs input 'length'"));
  EXPECT_THAT(Ok(run.All(ViterbiDecodeAttrs{}, {x, square, I64({0})}))[1][0],
              TensorEq(I64({}, Shape{1, 0})));
}

TEST_F(SequenceTest, SequenceMask) {
  EXPECT_THAT(run(SequenceMaskAttrs{}, {I64({2, 0}), I32({-1})}),
              TensorEq(I64({1, 1, 0, 0}, Shape{2, 2})));
  EXPECT_THAT(run(SequenceMaskAttrs{DType::kBool}, {I32({5, 1}), I32({3})}),
              TensorEq(Bool({1, 1, 1, 1, 0, 0}, Shape{2, 3})));
}

TEST_F(SequenceTest, GatherTreeFollowsEachBeamBack) {
  const Tensor ids = I64({1, 2, 3, 4, 5, 6}, Shape{3, 1, 2});
  EXPECT_THAT(run(GatherTreeAttrs{}, {ids, I64({0, 0, 1, 1, 1, 0}, Shape{3, 1, 2})}),
              TensorEq(I64({2, 2, 4, 3, 5, 6}, Shape{3, 1, 2})));
  EXPECT_THAT(run.Error(GatherTreeAttrs{}, {ids, ids}), HasSubstr("from 0 to 1, but is 5"));
}

TEST_F(SequenceTest, UnpaddingUndoesPadding) {
  const Tensor x = Iota({3, 2});
  const Tensor offsets = I64({0, 2, 2, 3});
  const TensorLists padded = Ok(run.All(SequencePadAttrs{}, {x, offsets, F32({8, 9})}));
  EXPECT_THAT(padded[0][0], TensorEq(F32({0, 1, 2, 3, 8, 9, 8, 9, 4, 5, 8, 9}, Shape{3, 2, 2})));
  const TensorLists packed = Ok(run.All(SequenceUnpadAttrs{}, {padded[0][0], padded[1][0]}));
  EXPECT_THAT(packed[0][0], TensorEq(x));
  EXPECT_THAT(packed[1][0], TensorEq(offsets));
  EXPECT_THAT(run.Error(SequencePadAttrs{.padded_length = 1}, {x, offsets, F32({0})}),
              HasSubstr("a sequence has length 2"));
}

TEST_F(SequenceTest, SequencePool) {
  for (const auto& [type, wanted] : {std::pair{"SUM", 12.0F},
                                     {"AVERAGE", 3.0F},
                                     {"SQRT", 6.0F},
                                     {"MAX", 5.0F},
                                     {"FIRST", 1.0F},
                                     {"LAST", 2.0F}}) {
    EXPECT_THAT(run(SequencePoolAttrs{type, -1}, {F32({7, 1, 5, 4, 2}), I64({0, 1, 1, 5})}),
                TensorNear(F32({7, -1, wanted})))
        << type;
  }
}

TEST_F(SequenceTest, OffsetsAreChecked) {
  const auto error = [&](const Tensor& offsets) {
    return run.Error(SequencePoolAttrs{}, {F32({1, 2}), offsets});
  };
  EXPECT_THAT(error(I64({0, 3})), HasSubstr("the number of rows, 2, but go from 0 to 3"));
  EXPECT_THAT(error(I64({0, 9, 2})), HasSubstr("2 follows 9"));
  EXPECT_THAT(error(I64({})), HasSubstr("are empty"));
}

TEST_F(SequenceTest, CtcAlignMergesOnlyWithinASequence) {
  const TensorLists kept =
      Ok(run.All(SequenceCtcAlignAttrs{}, {I64({1, 1, 0, 1, 1, 2}, Shape{6, 1}), I64({0, 4, 6})}));
  EXPECT_THAT(kept[0][0], TensorEq(I64({1, 1, 1, 2}, Shape{4, 1})));
  EXPECT_THAT(kept[1][0], TensorEq(I64({0, 2, 4})));
  EXPECT_THAT(run(SequenceCtcAlignAttrs{}, {I64({0}), I64({0, 1})}),
              TensorEq(I64({-1}, Shape{1, 1})));
}

TEST_F(SequenceTest, LstmWithoutPeepholesIsRnnWithItsGatesInAnotherOrder) {
  constexpr int64_t kSize = 3;
  constexpr int64_t kGates = 4 * kSize;
  for (uint32_t seed = 0; seed < 50; seed += 5) {
    const Tensor x = Random({kSteps, kGates}, seed);
    const Tensor weight = Random({kSize, kGates}, seed + 1);
    const Tensor bias = Random({1, kGates}, seed + 2);
    const Tensor h = Random({1, kSize}, seed + 3);
    const Tensor c = Random({1, kSize}, seed + 4);
    const Tensor picks = Random({kGates, kGates}, 0, 0, 0);
    const Tensor rnn_weight = Iota({kGates, kSize});
    const Tensor rnn_bias = Iota({kGates});
    for (int64_t row = 0; row < kGates; ++row) {
      const int64_t column = std::vector{1, 2, 0, 3}[row / kSize] * kSize + row % kSize;
      picks.data<float>()[row * kGates + column] = 1;
      rnn_bias.data<float>()[row] = bias.data<float>()[column] / 2;
      for (int64_t i = 0; i < kSize; ++i) {
        rnn_weight.data<float>()[row * kSize + i] = weight.data<float>()[i * kGates + column];
      }
    }
    const Tensor wanted = OpRunner(RegisterRecurrentKernels)(
        RnnAttrs{.input_size = kGates, .hidden_size = kSize, .mode = "LSTM"},
        {x.Reshaped({kSteps, 1, kGates}),
         {h.Reshaped({1, 1, kSize}), c.Reshaped({1, 1, kSize})},
         {picks, rnn_weight, rnn_bias, rnn_bias}});
    EXPECT_THAT(
        run(SequenceLstmAttrs{.use_peepholes = false}, {x, I64({0, kSteps}), weight, bias, h, c}),
        TensorNear(wanted.Reshaped({kSteps, kSize})));
  }
}

TEST_F(SequenceTest, LstmPeepholesSeeTheOldCellAndThenTheNew) {
  // The cell becomes 1 * (2 + 2 * 10) + 2 * (3 + 2 * 20), and the output gate is 4 + that.
  const TensorLists states = Ok(run.All(
      SequenceLstmAttrs{.gate_activation = "identity",
                        .cell_activation = "identity",
                        .candidate_activation = "identity"},
      {F32({1, 2, 3, 4}, Shape{1, 4}), I64({0, 1}), F32({0, 0, 0, 0}, Shape{1, 4}),
       F32({0, 0, 0, 0, 10, 20, 1}, Shape{1, 7}), F32({0}, Shape{1, 1}), F32({2}, Shape{1, 1})}));
  EXPECT_THAT(states[1][0], TensorEq(F32({108}, Shape{1, 1})));
  EXPECT_THAT(states[0][0], TensorEq(F32({112 * 108}, Shape{1, 1})));
}

TEST_F(SequenceTest, GruStartsEachSequenceAnew) {
  // The update gate is 0.25 and the reset gate 2, so the candidate is x + 3 * 2 * h.
  SequenceGruAttrs attrs{.gate_activation = "identity", .activation = "identity"};
  const auto hidden = [&] {
    return run(attrs, {F32({0, 0, 4, 0, 0, 8, 0, 0, 12}, Shape{3, 3}), I64({0, 2, 3}),
                       F32({0, 0, 3}, Shape{1, 3}), F32({0.25, 2, 0}, Shape{1, 3})})
        .Reshaped({3});
  };
  EXPECT_THAT(hidden(), TensorEq(F32({1, 4.25, 3})));
  attrs.is_reverse = true;
  EXPECT_THAT(hidden(), TensorEq(F32({5.5, 2, 3})));
  attrs.origin_mode = true;
  EXPECT_THAT(hidden(), TensorEq(F32({31.5, 6, 9})));
}

}  // namespace
}  // namespace proa::phi::reference
