#include "proa/tools/proa/bench.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <future>
#include <iostream>
#include <limits>
#include <optional>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/profile.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/trace.h"

namespace proa::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;

// Without --runs.
constexpr std::chrono::seconds kTimeToFill{2};
constexpr size_t kMinRuns = 5;

absl::StatusOr<phi::Shape> ParseShape(std::string_view text) {
  phi::Shape shape;
  for (const std::string_view dim : absl::StrSplit(text, 'x')) {
    if (!absl::SimpleAtoi(dim, &shape.emplace_back())) {
      return Invalid("expected a shape such as 1x3x640x640, but got '", text, "'");
    }
  }
  return shape;
}

// The declared shape, with a batch of 1 if that is left open.
absl::StatusOr<phi::Shape> DefaultShape(phi::TensorMeta meta, std::string_view name) {
  const std::string declared = meta.ShapeString();
  if (!meta.dims.empty() && !meta.dims[0].is_number()) meta.dims[0] = 1;
  if (std::optional<phi::Shape> shape = meta.shape()) return *std::move(shape);
  return Invalid("its shape is ", declared, ", so give --shape ", name, "=DxDx... or --input ",
                 name, "=FILE.npy");
}

// Floats are uniform in [-1, 1). All else is zero, which is a valid index into anything.
absl::StatusOr<phi::Tensor> Generate(const phi::TensorMeta& meta, std::string_view name,
                                     std::string_view shape_text) {
  PROA_ASSIGN_OR_RETURN(const phi::Shape shape,
                        shape_text.empty() ? DefaultShape(meta, name) : ParseShape(shape_text));
  PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, phi::Tensor::Allocate(meta.dtype, shape));
  std::seed_seq seed(name.begin(), name.end());
  std::minstd_rand random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  VisitDType(meta.dtype, [&]<typename T>() {
    for (T& element : tensor.values<T>()) {
      element = phi::Convert<T>(std::is_integral_v<T> ? 0.0F : uniform(random));
    }
  });
  return tensor;
}

absl::StatusOr<std::vector<phi::Tensor>> MakeInputs(const phi::Plan& plan,
                                                    const BenchOptions& options) {
  PROA_ASSIGN_OR_RETURN(std::vector<phi::Tensor> inputs, ReadInputs(plan, options.session));
  PROA_ASSIGN_OR_RETURN(const std::vector<std::string> shapes,
                        ByInput(plan, "--shape NAME=1x3x640x640", options.shapes));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = plan.input_names[i];
    if (inputs[i].defined()) {
      if (!shapes[i].empty()) return Invalid("input '", name, "' has both --input and --shape");
      continue;
    }
    absl::StatusOr<phi::Tensor> made =
        Generate(plan.values[plan.main.arguments[i]].meta, name, shapes[i]);
    if (!made.ok()) return WithContext(made.status(), absl::StrCat("input '", name, "'"));
    inputs[i] = *std::move(made);
  }
  return inputs;
}

// The time of each of `runs` runs, in order; of as many as fill kTimeToFill if that is 0.
absl::StatusOr<std::vector<Duration>> Time(const inference::CompiledModel& model,
                                           absl::Span<const phi::Tensor> inputs, size_t runs,
                                           Profile* profile = nullptr) {
  std::vector<Duration> times;
  const Clock::time_point deadline = Clock::now() + kTimeToFill;
  while (runs > 0 ? times.size() < runs : times.size() < kMinRuns || Clock::now() < deadline) {
    std::vector<phi::KernelCall> calls;
    const Clock::time_point start = Clock::now();
    PROA_RETURN_IF_ERROR(model.Run(inputs, profile != nullptr ? &calls : nullptr).status());
    times.push_back(Clock::now() - start);
    if (profile != nullptr) profile->AddRun(calls);
  }
  return times;
}

// Of times that are sorted, by nearest rank.
Millis Percentile(const std::vector<Duration>& times, size_t percent) {
  return times[((times.size() * percent) - 1) / 100];
}

struct Throughput {
  double runs_per_second = 0;
  std::vector<Duration> times;  // Of all callers' runs, sorted.
};

// Each caller makes `runs` runs, as for Time.
absl::StatusOr<Throughput> TimeCallers(const inference::CompiledModel& model,
                                       absl::Span<const phi::Tensor> inputs, int callers,
                                       size_t runs) {
  std::vector<std::future<absl::StatusOr<std::vector<Duration>>>> calls;
  calls.reserve(callers);
  const Clock::time_point start = Clock::now();
  for (int i = 0; i < callers; ++i)
    calls.push_back(std::async(std::launch::async, [&] { return Time(model, inputs, runs); }));
  Throughput throughput;
  for (auto& call : calls) {
    PROA_ASSIGN_OR_RETURN(const std::vector<Duration> times, call.get());
    throughput.times.insert(throughput.times.end(), times.begin(), times.end());
  }
  throughput.runs_per_second = static_cast<double>(throughput.times.size()) /
                               std::chrono::duration<double>(Clock::now() - start).count();
  std::ranges::sort(throughput.times);
  return throughput;
}

// Not getrusage, whose peak includes that of whatever process started this one.
double PeakResidentBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kib = 0; word == "VmHWM:" && status >> kib) return kib * 1024;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

struct Figures {
  std::vector<std::pair<std::string, phi::TensorMeta>> inputs;
  Millis load;
  Millis first_run;
  std::vector<Duration> times;  // Sorted.
  std::optional<Throughput> throughput;
  double peak_bytes = 0;
  phi::ExecutorStats stats;
  Profile profile;
};

void PrintText(const Figures& figures, const BenchOptions& options) {
  const auto at = [&](size_t percent) { return Milliseconds(Percentile(figures.times, percent)); };
  const std::string latency =
      absl::StrCat("min ", Milliseconds(figures.times.front()), ", p50 ", at(50), ", p90 ", at(90),
                   ", p99 ", at(99), ", max ", at(100), " over ", figures.times.size(), " runs");
  const std::string memory =
      absl::StrCat(std::isnan(figures.peak_bytes) ? "unknown" : ByteSize(figures.peak_bytes),
                   " resident (arena ", ByteSize(static_cast<double>(figures.stats.arena_bytes)),
                   ", bindings ", ByteSize(static_cast<double>(figures.stats.binding_bytes)), ")");
  Table rows;
  for (const auto& [name, meta] : figures.inputs) {
    rows.push_back({"input", absl::StrCat(name, " ", Describe(meta))});
  }
  rows.insert(rows.end(), {{"opt level", absl::StrCat(options.session.opt_level)},
                           {"threads", absl::StrCat(options.session.threads)},
                           {"load", Milliseconds(figures.load)},
                           {"first run", Milliseconds(figures.first_run)},
                           {"latency", latency},
                           {"peak memory", memory}});
  if (const auto& shared = figures.throughput) {
    rows.push_back(
        {"throughput", absl::StrFormat("%.4g runs a second for %d callers, p50 %s, p99 %s",
                                       shared->runs_per_second, options.callers,
                                       Milliseconds(Percentile(shared->times, 50)),
                                       Milliseconds(Percentile(shared->times, 99)))});
  }
  PrintTable(rows, "ll", std::cout, "");
  if (options.profile) figures.profile.Print(options.top, std::cout);
}

void PrintJson(const Figures& figures, const BenchOptions& options) {
  std::vector<Json> inputs;
  inputs.reserve(figures.inputs.size());
  for (const auto& [name, meta] : figures.inputs) {
    inputs.push_back(Json::Object(Identify(name, meta)));
  }
  const Json latency = Json::Object({{"min", Millis(figures.times.front()).count()},
                                     {"p50", Percentile(figures.times, 50).count()},
                                     {"p90", Percentile(figures.times, 90).count()},
                                     {"p99", Percentile(figures.times, 99).count()},
                                     {"max", Percentile(figures.times, 100).count()}});
  Json::Fields fields = {
      {"inputs", Json::Array(inputs)},
      {"opt_level", options.session.opt_level},
      {"threads", options.session.threads},
      {"load_ms", figures.load.count()},
      {"first_run_ms", figures.first_run.count()},
      {"runs", figures.times.size()},
      {"latency_ms", latency},
      {"peak_resident_bytes", std::isnan(figures.peak_bytes)
                                  ? Json(figures.peak_bytes)
                                  : Json(static_cast<int64_t>(figures.peak_bytes))},
      {"arena_bytes", figures.stats.arena_bytes},
      {"binding_bytes", figures.stats.binding_bytes}};
  if (const auto& shared = figures.throughput) {
    fields.emplace_back("throughput",
                        Json::Object({{"callers", options.callers},
                                      {"runs", shared->times.size()},
                                      {"runs_per_second", shared->runs_per_second},
                                      {"p50_ms", Percentile(shared->times, 50).count()},
                                      {"p99_ms", Percentile(shared->times, 99).count()}}));
  }
  if (options.profile) fields.emplace_back("kernels", figures.profile.ToJson(options.top));
  std::cout << Json::Object(fields).text() << "\n";
}

absl::Status WriteTrace(const inference::CompiledModel& model, absl::Span<const phi::Tensor> inputs,
                        const std::string& file) {
  std::vector<phi::KernelCall> calls;
  PROA_RETURN_IF_ERROR(model.Run(inputs, &calls).status());
  return WithContext(formats::WriteFile(file, {ChromeTrace(calls)}), file);
}

}  // namespace

absl::Status Bench(const BenchOptions& options) {
  const Clock::time_point start = Clock::now();
  PROA_ASSIGN_OR_RETURN(const auto model, LoadModel(options.session));
  const phi::Plan& plan = model->declared().plan();
  Figures figures{.load = Clock::now() - start};
  PROA_ASSIGN_OR_RETURN(const auto inputs, MakeInputs(plan, options));
  for (size_t i = 0; i < inputs.size(); ++i) {
    figures.inputs.emplace_back(plan.input_names[i], inputs[i].meta());
  }
  PROA_ASSIGN_OR_RETURN(const auto early, Time(*model, inputs, options.warmup + size_t{1}));
  figures.first_run = early.front();
  PROA_ASSIGN_OR_RETURN(figures.times, Time(*model, inputs, options.runs));
  std::ranges::sort(figures.times);
  figures.peak_bytes = PeakResidentBytes();
  PROA_ASSIGN_OR_RETURN(const auto executor, model->ExecutorFor(inputs));
  figures.stats = executor->stats();

  // In runs of their own, so that their overhead is in none of the figures above.
  if (options.callers > 0) {
    // The first round gives each caller its arena.
    PROA_RETURN_IF_ERROR(TimeCallers(*model, inputs, options.callers, 1).status());
    PROA_ASSIGN_OR_RETURN(figures.throughput,
                          TimeCallers(*model, inputs, options.callers, options.runs));
  }
  if (options.profile) {
    PROA_RETURN_IF_ERROR(Time(*model, inputs, options.runs, &figures.profile).status());
  }
  if (!options.trace.empty()) PROA_RETURN_IF_ERROR(WriteTrace(*model, inputs, options.trace));
  (options.session.json ? PrintJson : PrintText)(figures, options);
  return absl::OkStatus();
}

}  // namespace proa::cli
