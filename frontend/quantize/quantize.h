// Turns a trained model into an int8 one, in Paddle's own form, from samples of its input. See
// docs/precision.md.

#ifndef PROA_FRONTEND_QUANTIZE_QUANTIZE_H_
#define PROA_FRONTEND_QUANTIZE_QUANTIZE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"

namespace proa::quantize {

// The inputs of one run, by name. That of a model with one input may have the name "".
using Sample = std::vector<std::pair<std::string, phi::Tensor>>;

// Each is read when it is needed, a few times over.
struct Samples {
  std::vector<std::string> names;  // For messages.
  std::function<absl::StatusOr<Sample>(size_t index)> read;
};

inline constexpr double kDefaultMaxError = 0.15;

struct Options {
  // An error is the root mean square of the difference from the float model's output, over that of
  // the output itself, on the samples. Of several outputs the worst counts.
  double max_error = kDefaultMaxError;
  int threads = phi::DefaultThreadCount();
  // Told of each step of a stage. An error ends the work.
  std::function<absl::Status(std::string_view stage, int64_t done, int64_t total)> progress;
};

struct Report {
  struct Layer {
    std::string name;
    phi::Shape weights;
    double work = 0;   // Its share of the multiply-adds of all these layers.
    double error = 0;  // The model's, if no other layer is quantized.
    bool quantized = false;
  };

  // The convolutions and matmuls that were worth trying, in the model's order.
  std::vector<Layer> layers;
  double error = 0;
  // Where it was measured: outputs, or else inputs of the first op that makes a choice, such as
  // NMS.
  std::vector<std::string> measured_at;
  std::filesystem::path program;  // The file that was written.
};

// `model` is as for FindModel. Nothing is written, and the folder is not made, unless all goes
// well.
absl::StatusOr<Report> Quantize(const std::filesystem::path& model, const Samples& samples,
                                const std::filesystem::path& output_dir,
                                const Options& options = {});

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_QUANTIZE_H_
