#include "proa/frontend/python/bindings/quantize.h"

#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/string_view.h"
#include "nanobind/stl/vector.h"
#include "proa/frontend/python/bindings/arrays.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/gil.h"
#include "proa/frontend/quantize/quantize.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using Path = std::filesystem::path;

nb::tuple Quantize(const Path& model, std::vector<std::string> names, const nb::callable& read,
                   const Path& output_dir, double max_error, std::optional<int> threads,
                   const nb::callable& progress) {
  // An exception of Python's, such as KeyboardInterrupt, ends the work and is then raised.
  std::exception_ptr raised;
  const auto in_python = [&](const auto& call) {
    const nb::gil_scoped_acquire gil;
    try {
      call();
    } catch (const std::exception&) {
      raised = std::current_exception();
    }
    return raised ? absl::CancelledError() : absl::OkStatus();
  };
  const auto read_sample = [&](size_t index) -> absl::StatusOr<quantize::Sample> {
    quantize::Sample sample;
    absl::Status status = in_python([&] {
      for (const auto [name, array] : nb::cast<nb::dict>(read(index)))
        sample.emplace_back(nb::cast<std::string>(name), ShareOrCopyArray(array));
    });
    if (!status.ok()) return status;
    return sample;
  };
  quantize::Options options{.max_error = max_error};
  options.threads = threads.value_or(options.threads);
  options.progress = [&](std::string_view stage, int64_t done, int64_t total) {
    return in_python([&] { progress(stage, done, total); });
  };
  absl::StatusOr<quantize::Report> result = WithoutGil([&] {
    return quantize::Quantize(model, {std::move(names), read_sample}, output_dir, options);
  });
  if (raised) std::rethrow_exception(raised);
  const quantize::Report report = Check(std::move(result));
  nb::list layers;
  for (const quantize::Report::Layer& layer : report.layers) {
    layers.append(nb::make_tuple(MessageText(layer.name),
                                 std::vector(layer.weights.begin(), layer.weights.end()),
                                 layer.work, layer.error, layer.quantized));
  }
  nb::list places;
  for (const std::string& place : report.measured_at) places.append(MessageText(place));
  return nb::make_tuple(layers, report.error, places, report.program);
}

}  // namespace

void BindQuantize(nb::module_& module) {
  module.def("quantize", Quantize, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.attr("DEFAULT_MAX_ERROR") = quantize::kDefaultMaxError;
}

}  // namespace proa::python
