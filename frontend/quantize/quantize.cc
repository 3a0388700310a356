#include "proa/frontend/quantize/quantize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <iterator>
#include <new>
#include <numeric>
#include <system_error>

#include "absl/strings/match.h"
#include "proa/frontend/formats/export.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/frontend/inference/loader.h"
#include "proa/frontend/quantize/rewrite.h"
#include "proa/frontend/quantize/trials.h"
#include "proa/phi/core/status.h"

namespace proa::quantize {
namespace {

namespace fs = std::filesystem;

std::string TextOf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Only an earlier quantized model may be replaced.
absl::StatusOr<formats::ModelFiles> OutputFiles(const formats::ModelFiles& source,
                                                const fs::path& folder) {
  std::error_code absent;
  if (fs::exists(folder, absent) && !fs::is_directory(folder, absent))
    return Invalid(folder.string(), " is not a folder");
  const fs::path program = folder / source.program.filename().replace_extension(".json");
  formats::ModelFiles files = formats::WithParameters(program);
  const bool is_quantized = fs::is_regular_file(program, absent) &&
                            absl::StrContains(TextOf(program), "1.quantize_linear");
  if ((!is_quantized && (fs::exists(program, absent) || fs::exists(files.parameters, absent))) ||
      fs::equivalent(files.parameters, source.parameters, absent) ||
      fs::exists(fs::path(program).replace_extension(".pdmodel"), absent)) {
    return Invalid("writing into ", folder.string(),
                   " would replace the files of a float model; choose another folder");
  }
  return files;
}

// The time that quantizing a layer saves, roughly, in multiply-adds. Memory counts too.
double SavingOf(const Layer& layer, const Trials::Sizes& sizes, double multiply_adds) {
  constexpr double kPerWeight = 16;
  constexpr double kPerInput = 16;
  // Interleaving the rows takes most of what a depthwise convolution gains.
  return (layer.weights.is_depthwise() ? multiply_adds / 2 : multiply_adds) +
         kPerWeight * static_cast<double>(layer.weights.tensor.numel()) + kPerInput * sizes.input;
}

double MultiplyAdds(const Layer& layer, const Trials::Sizes& sizes) {
  const passes::WeightMatrix& weights = layer.weights;
  if (weights.out_axis == 0) return sizes.result * static_cast<double>(weights.depth());
  return sizes.input * static_cast<double>(weights.outs * weights.taps);
}

// Fills in the layers, and gives the time that each saves.
absl::StatusOr<std::vector<double>> TryEachLayer(const FloatModel& model, Trials& trials,
                                                 Report& report) {
  const size_t count = model.layers.size();
  std::vector<double> savings;
  double work = 0;
  for (size_t i = 0; i < count; ++i) {
    PROA_RETURN_IF_ERROR(trials.Tell("trying each layer", i, count));
    std::vector<bool> chosen(count);
    chosen[i] = true;
    PROA_ASSIGN_OR_RETURN(const double error, trials.QuickErrorOf(chosen));
    const Layer& layer = model.layers[i];
    const absl::Span<const int64_t> shape = layer.weights.tensor.shape();
    report.layers.push_back({layer.operation->location(),
                             {shape.begin(), shape.end()},
                             MultiplyAdds(layer, trials.sizes()[i]),
                             error});
    savings.push_back(SavingOf(layer, trials.sizes()[i], report.layers.back().work));
    work += report.layers.back().work;
  }
  for (Report::Layer& layer : report.layers) layer.work /= work;
  PROA_RETURN_IF_ERROR(trials.Tell("trying each layer", count, count));
  return savings;
}

// Errors of different layers are nearly independent, so their squares add. The layers are taken in
// the order of that square for the time saved, as many as the measured error allows.
absl::StatusOr<std::vector<bool>> Choose(const std::vector<double>& savings, double max_error,
                                         Trials& trials, Report& report) {
  // Whatever the bound, no layer's share of the error may be this many times its share of the
  // saving. So those that are left out for that lose little of the speed.
  constexpr double kWorstBargain = 6;
  const auto square = [&](size_t i) { return std::pow(report.layers[i].error, 2); };
  const auto price = [&](size_t i) { return square(i) / savings[i]; };
  std::vector<size_t> order(savings.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return !(report.layers[i].error <= max_error); });
  double squares = 0;
  for (const size_t i : order) squares += square(i);
  double saving = 0;
  for (const size_t i : order) saving += savings[i];
  std::erase_if(order, [&](size_t i) { return price(i) > kWorstBargain * squares / saving; });
  std::ranges::stable_sort(order, {}, price);
  const auto first = [&](size_t count) {
    std::vector<bool> chosen(savings.size());
    for (size_t i = 0; i < count; ++i) chosen[order[i]] = true;
    return chosen;
  };
  // A search by halves, which tries all first.
  const size_t steps = 1 + std::bit_width(order.size());
  size_t fits = 0;
  size_t fails = order.size() + 1;
  for (size_t count = order.size(), step = 0; count > fits; count = (fits + fails) / 2) {
    PROA_RETURN_IF_ERROR(trials.Tell("choosing", step++, steps));
    PROA_ASSIGN_OR_RETURN(const double error, trials.ErrorOf(first(count)));
    (error <= max_error ? fits : fails) = count;
    if (error <= max_error) report.error = error;
  }
  PROA_RETURN_IF_ERROR(trials.Tell("choosing", steps, steps));
  return first(fits);
}

// So that a model which cannot be written is refused before the long work.
absl::Status CheckCanBeWritten(Trials& trials) {
  PROA_ASSIGN_OR_RETURN(const FloatModel model, trials.Read());
  PROA_RETURN_IF_ERROR(ThawConstants(*model.program));
  return formats::KeepToPaddlesOps(*model.program, inference::StandardRules());
}

absl::Status Write(ir::Program& program, const formats::ModelFiles& source,
                   const formats::ModelFiles& files) {
  PROA_RETURN_IF_ERROR(ThawConstants(program));
  const fs::path folder = files.program.parent_path();
  // PaddleX and PaddleOCR keep a model's preprocessing beside it.
  const fs::path settings = fs::path(source.program).replace_extension(".yml");
  const fs::path copy = folder / settings.filename();
  std::error_code error;
  std::vector<fs::path> made;  // The innermost comes first.
  for (fs::path path = copy;
       !path.empty() && fs::symlink_status(path, error).type() == fs::file_type::not_found;
       path = path.parent_path()) {
    made.push_back(path);
  }
  fs::create_directories(folder, error);
  absl::Status status;
  if (error) status = Invalid("cannot make the folder ", folder.string(), ": ", error.message());
  if (status.ok() && fs::is_regular_file(settings, error)) {
    const std::string text = TextOf(settings);
    status = formats::WriteFiles({{copy, {text}}});
  }
  if (status.ok()) status = formats::SaveModel(program, files, inference::StandardRules());
  if (!status.ok()) {
    for (const fs::path& path : made) fs::remove(path, error);
  }
  return status;
}

}  // namespace

absl::StatusOr<Report> Quantize(const fs::path& model, const Samples& samples,
                                const fs::path& output_dir, const Options& options) try {
  if (!(options.max_error > 0))
    return Invalid("the greatest error must be positive, but is ", options.max_error);
  if (options.threads < 1 || options.threads > phi::kMaxThreads)
    return Invalid("the thread count must be from 1 to ", phi::kMaxThreads, ", but is ",
                   options.threads);
  if (samples.names.empty()) return Invalid("there are no samples");
  PROA_ASSIGN_OR_RETURN(const formats::ModelFiles source, formats::FindModel(model));
  PROA_ASSIGN_OR_RETURN(const formats::ModelFiles files, OutputFiles(source, output_dir));

  Trials trials(source, samples, options);
  PROA_ASSIGN_OR_RETURN(FloatModel exact, trials.Read());
  if (exact.layers.empty() || exact.probes.empty())
    return Invalid(
        "nothing in the model can gain from int8: that takes a large float32 conv2d, or "
        "a matmul by a constant matrix, outside any branch or loop");
  PROA_RETURN_IF_ERROR(CheckCanBeWritten(trials));
  Report report{.program = files.program};
  for (const Probe& probe : exact.probes) {
    if (std::ranges::count(report.measured_at, probe.name) == 0)
      report.measured_at.push_back(probe.name);
  }
  PROA_RETURN_IF_ERROR(trials.Calibrate());
  PROA_ASSIGN_OR_RETURN(const std::vector<double> savings, TryEachLayer(exact, trials, report));
  PROA_ASSIGN_OR_RETURN(const std::vector<bool> chosen,
                        Choose(savings, options.max_error, trials, report));
  if (std::ranges::count(chosen, true) == 0) {
    return Invalid("no layer can be quantized within an error of ", options.max_error,
                   ": the least that one gives is ",
                   std::ranges::min(report.layers, {}, &Report::Layer::error).error);
  }
  for (size_t i = 0; i < chosen.size(); ++i) report.layers[i].quantized = chosen[i];
  PROA_ASSIGN_OR_RETURN(const FloatModel quantized, trials.Quantized(chosen));
  PROA_RETURN_IF_ERROR(Write(*quantized.program, source, files));
  return report;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
}

}  // namespace proa::quantize
