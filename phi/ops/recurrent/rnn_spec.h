// The rnn op's attributes, checked, and the order of its weights; for its rule and its kernels.

#ifndef PROA_PHI_OPS_RECURRENT_RNN_SPEC_H_
#define PROA_PHI_OPS_RECURRENT_RNN_SPEC_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace proa::phi {

// The gates of an LSTM are input, forget, cell and output; of a GRU, reset, update and candidate.
enum class RnnMode : uint8_t { kLstm, kGru, kTanh, kRelu };

// A cell is one direction of one layer, and they are numbered with the direction fastest.
struct RnnSpec {
  static absl::StatusOr<RnnSpec> Parse(std::string_view mode, int64_t layers, bool bidirectional,
                                       int64_t hidden);
  template <typename Attrs>
  static absl::StatusOr<RnnSpec> Of(const Attrs& attrs) {
    return Parse(attrs.mode, attrs.num_layers, attrs.is_bidirec, attrs.hidden_size);
  }

  int64_t cells() const { return layers * directions; }
  int64_t gates() const;
  // How many tensors pre_state and state hold.
  int64_t states() const { return mode == RnnMode::kLstm ? 2 : 1; }

  // Places in weight_list. A weight is [gates * hidden, features], and a bias [gates * hidden].
  static int64_t InputWeight(int64_t cell) { return 2 * cell; }
  static int64_t HiddenWeight(int64_t cell) { return 2 * cell + 1; }
  int64_t InputBias(int64_t cell) const { return 2 * (cells() + cell); }
  int64_t HiddenBias(int64_t cell) const { return InputBias(cell) + 1; }

  RnnMode mode = RnnMode::kTanh;
  int64_t layers = 1;
  int64_t directions = 1;
  int64_t hidden = 1;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_RECURRENT_RNN_SPEC_H_
