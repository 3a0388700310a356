#include "proa/tools/proa/quantize.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/weights/npy.h"
#include "proa/frontend/formats/weights/npz.h"
#include "proa/frontend/quantize/quantize.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/json.h"
#include "proa/tools/proa/report.h"

namespace proa::cli {
namespace {

namespace fs = std::filesystem;
using ::proa::quantize::Report;

std::string EndingOf(const fs::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

absl::StatusOr<quantize::Samples> SamplesIn(const fs::path& folder) {
  std::error_code error;
  std::vector<std::string> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string ending = EndingOf(entry->path());
    // Copies from macOS have a hidden twin of each file.
    if ((ending == ".npy" || ending == ".npz") &&
        !entry->path().filename().string().starts_with('.'))
      files.push_back(entry->path().string());
  }
  if (error) return Invalid("cannot read the folder ", folder.string(), ": ", error.message());
  if (files.empty())
    return Invalid("there are no samples: ", folder.string(), " has no .npy or .npz file");
  std::ranges::sort(files);
  const auto read = [files](size_t index) -> absl::StatusOr<quantize::Sample> {
    if (EndingOf(files[index]) == ".npz") return formats::ReadNpz(files[index]);
    PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, formats::ReadNpy(files[index]));
    return quantize::Sample{{"", std::move(tensor)}};
  };
  return quantize::Samples{files, read};
}

// On standard error. A terminal sees it grow, and a log gets a line for each stage.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (is_open_) std::cerr << "\n";
  }

  void Show(std::string_view stage, int64_t done, int64_t total) {
    constexpr int64_t kWidth = 30;
    if (!is_terminal_ && done < total) return;
    is_open_ = done < total;
    std::cerr << absl::StreamFormat(
        "%s%-17s [%-*s] %d/%d%s", is_terminal_ ? "\r" : "", stage, static_cast<int>(kWidth),
        std::string(kWidth * done / total, '#'), done, total, is_open_ ? "" : "\n");
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_open_ = false;
};

std::string Percent(double share) { return absl::StrFormat("%.2f%%", 100 * share); }

void PrintText(const Report& report, size_t samples, double max_error) {
  double squares = 0;
  for (const Report::Layer& layer : report.layers) squares += std::pow(layer.error, 2);
  Table rows = {{"type", "work", "error alone", "share", "weights", "layer"}};
  double work = 0;
  for (const Report::Layer& layer : report.layers) {
    rows.push_back({layer.quantized ? "int8" : "float32", Percent(layer.work), Percent(layer.error),
                    Percent(squares > 0 ? std::pow(layer.error, 2) / squares : 0),
                    phi::ToString(layer.weights), layer.name});
    work += layer.quantized ? layer.work : 0;
  }
  PrintTable(rows, "lrrrll", std::cout);
  std::cout << "\n";
  PrintTable(
      {{"int8", absl::StrFormat("%d of %d layers, with %s of their multiply-adds",
                                std::ranges::count(report.layers, true, &Report::Layer::quantized),
                                report.layers.size(), Percent(work))},
       {"error", absl::StrFormat("%s on %d sample%s, of at most %s", Percent(report.error), samples,
                                 samples == 1 ? "" : "s", Percent(max_error))},
       {"measured at", absl::StrJoin(report.measured_at, "; ")},
       {"written", report.program.string()}},
      "ll", std::cout, "");
}

void PrintJson(const Report& report) {
  std::vector<Json> layers;
  for (const Report::Layer& layer : report.layers) {
    layers.push_back(Json::Object(
        {{"name", layer.name},
         {"weights", Json::Array(std::vector<Json>(layer.weights.begin(), layer.weights.end()))},
         {"work", layer.work},
         {"error", layer.error},
         {"quantized", layer.quantized}}));
  }
  const std::vector<Json> places(report.measured_at.begin(), report.measured_at.end());
  std::cout << Json::Object({{"error", report.error},
                             {"measured_at", Json::Array(places)},
                             {"program", report.program.string()},
                             {"layers", Json::Array(layers)}})
                   .text()
            << "\n";
}

}  // namespace

absl::Status Quantize(const QuantizeOptions& options) {
  PROA_ASSIGN_OR_RETURN(const quantize::Samples samples, SamplesIn(options.samples));
  ProgressBar bar;
  const auto progress = [&](std::string_view stage, int64_t done, int64_t total) {
    bar.Show(stage, done, total);
    return absl::OkStatus();
  };
  PROA_ASSIGN_OR_RETURN(const Report report,
                        quantize::Quantize(options.model, samples, options.output_dir,
                                           {options.max_error, options.threads, progress}));
  if (options.json) {
    PrintJson(report);
  } else {
    PrintText(report, samples.names.size(), options.max_error);
  }
  return absl::OkStatus();
}

}  // namespace proa::cli
