// Runs a model on the samples: to calibrate, and to measure the error of some quantized layers.

#ifndef PROA_FRONTEND_QUANTIZE_TRIALS_H_
#define PROA_FRONTEND_QUANTIZE_TRIALS_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/frontend/formats/io/held_files.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/inference/compiled_model.h"
#include "proa/frontend/quantize/float_model.h"
#include "proa/frontend/quantize/grid.h"
#include "proa/frontend/quantize/quantize.h"

namespace proa::quantize {

// The samples and the options must outlive it.
class Trials {
 public:
  Trials(formats::ModelFiles files, const Samples& samples, const Options& options);

  absl::StatusOr<FloatModel> Read() { return FloatModel::Read(files_, held_, kernels_); }

  // Checks every sample, and gathers the statistics. It comes before the rest.
  absl::Status Calibrate();
  // For each layer, the elements of its input and its result in a run, on average.
  struct Sizes {
    double input = 0;
    double result = 0;
  };
  const std::vector<Sizes>& sizes() const { return sizes_; }

  absl::StatusOr<FloatModel> Quantized(const std::vector<bool>& chosen);
  // On a few of the samples, to compare layers.
  absl::StatusOr<double> QuickErrorOf(const std::vector<bool>& chosen);
  // On all samples. Ranges fit the samples that they came from best, so some are also run with
  // ranges from the others alone, and the greater error counts.
  absl::StatusOr<double> ErrorOf(const std::vector<bool>& chosen);

  absl::Status Tell(std::string_view stage, size_t done, size_t total) const;

 private:
  using Tensors = std::vector<phi::Tensor>;
  using Runnable = std::unique_ptr<inference::CompiledModel>;

  // Its outputs are these values.
  absl::StatusOr<Runnable> Compile(FloatModel model, const std::vector<ir::Value>& outputs) const;
  absl::StatusOr<Runnable> CompileProbes(FloatModel model) const;
  absl::StatusOr<Tensors> Run(const inference::CompiledModel& model, size_t sample) const;

  // Every fourth; or the last of two or three.
  bool IsHeldOut(size_t sample) const {
    return sample % 4 == 3 || (sample > 0 && sample < 3 && sample + 1 == samples_.names.size());
  }
  absl::StatusOr<double> Measure(const std::vector<bool>& chosen,
                                 const std::vector<Statistics>& statistics,
                                 const std::vector<size_t>& samples);

  formats::ModelFiles files_;
  const Samples& samples_;
  const Options& options_;
  formats::HeldFiles held_;
  phi::KernelRegistry kernels_;
  std::vector<Statistics> statistics_;
  std::vector<Statistics> of_the_others_;  // Without the samples that are held out.
  std::vector<Sizes> sizes_;
  Runnable exact_;
  std::map<size_t, Tensors> few_;  // Some samples, with the float model's probes.
};

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_TRIALS_H_
