#include "proa/phi/ops/recurrent/rnn_spec.h"

#include <algorithm>
#include <array>

#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<RnnSpec> RnnSpec::Parse(std::string_view mode, int64_t layers, bool bidirectional,
                                       int64_t hidden) {
  static constexpr std::array<std::string_view, 4> kModes = {"LSTM", "GRU", "RNN_TANH", "RNN_RELU"};
  const auto* found = std::ranges::find(kModes, mode);
  if (found == kModes.end()) {
    return Invalid("mode must be LSTM, GRU, RNN_TANH or RNN_RELU, but is '", mode, "'");
  }
  if (layers < 1) return Invalid("num_layers must be positive, but is ", layers);
  if (hidden < 1) return Invalid("hidden_size must be positive, but is ", hidden);
  return RnnSpec{static_cast<RnnMode>(found - kModes.begin()), layers, bidirectional ? 2 : 1,
                 hidden};
}

int64_t RnnSpec::gates() const {
  if (mode == RnnMode::kLstm) return 4;
  return mode == RnnMode::kGru ? 3 : 1;
}

}  // namespace proa::phi
