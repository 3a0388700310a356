#include "proa/tools/proa/run.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <filesystem>
#include <iostream>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/lod.h"
#include "proa/frontend/formats/weights/npy.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/report.h"

namespace proa::cli {
namespace {

constexpr int64_t kMaxElementsShown = 10;

template <typename T>
std::string ElementText(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(int64_t{value});
  } else if constexpr (IsComplex(phi::kDTypeOf<T>)) {
    return absl::StrFormat("%.4g%+.4gj", value.real(), value.imag());
  } else {
    return absl::StrFormat("%.4g", phi::Convert<double>(value));
  }
}

std::string FirstElements(const phi::Tensor& tensor) {
  std::vector<std::string> elements;
  VisitDType(tensor.dtype(), [&]<typename T>() {
    for (const T value : tensor.values<T>().subspan(0, kMaxElementsShown)) {
      elements.push_back(ElementText(value));
    }
  });
  if (tensor.numel() > kMaxElementsShown) elements.emplace_back("...");
  return absl::StrCat("[", absl::StrJoin(elements, ", "), "]");
}

// The first three leave NaNs out.
struct Statistics {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double mean = 0;
  int64_t nans = 0;
};

Statistics StatisticsOf(const phi::Tensor& tensor) {
  Statistics all;
  VisitDType(tensor.dtype(), [&]<typename T>() {
    for (const T element : tensor.values<T>()) {
      const auto value = phi::Convert<double>(element);
      if (std::isnan(value)) {
        ++all.nans;
        continue;
      }
      all.min = std::min(all.min, value);
      all.max = std::max(all.max, value);
      all.mean += value;
    }
  });
  all.mean /= static_cast<double>(tensor.numel() - all.nans);
  return all;
}

std::string Range(const phi::Tensor& tensor) {
  const Statistics all = StatisticsOf(tensor);
  if (all.nans == tensor.numel()) return "all NaN";
  return absl::StrCat("min ", all.min, ", max ", all.max, ", mean ", all.mean,
                      all.nans > 0 ? absl::StrCat(", ", all.nans, " NaN") : "");
}

Json Elements(const phi::Tensor& tensor) {
  std::vector<Json> elements;
  VisitDType(tensor.dtype(), [&]<typename T>() {
    for (const T value : tensor.values<T>()) {
      if constexpr (std::is_integral_v<T>) {
        elements.emplace_back(value);
      } else if constexpr (IsComplex(phi::kDTypeOf<T>)) {
        elements.push_back(Json::Array({double{value.real()}, double{value.imag()}}));
      } else {
        elements.emplace_back(phi::Convert<double>(value));
      }
    }
  });
  return Json::Array(elements);
}

// The LoD of output 0 goes into lod/0.npy.
std::filesystem::path FileOf(const phi::Plan& plan, const std::filesystem::path& folder,
                             size_t output) {
  const std::vector<std::string>& names = plan.output_names;
  if (output < formats::CountBeforeLods(names)) return folder / absl::StrCat(output, ".npy");
  const auto owner = std::ranges::find(names, formats::OwnerOfLod(names[output]));
  return folder / "lod" / absl::StrCat(owner - names.begin(), ".npy");
}

void PrintJson(const phi::Plan& plan, absl::Span<const phi::Tensor> outputs,
               const std::string& folder) {
  std::vector<Json> entries;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const phi::Tensor& output = outputs[i];
    Json::Fields fields = Identify(plan.output_names[i], output.meta());
    if (!IsComplex(output.dtype())) {
      const Statistics all = StatisticsOf(output);
      fields.insert(fields.end(),
                    {{"min", all.min}, {"max", all.max}, {"mean", all.mean}, {"nans", all.nans}});
    }
    if (output.numel() <= kMaxElementsShown) fields.emplace_back("elements", Elements(output));
    if (!folder.empty()) fields.emplace_back("file", FileOf(plan, folder, i).string());
    entries.push_back(Json::Object(fields));
  }
  std::cout << Json::Object({{"outputs", Json::Array(entries)}}).text() << "\n";
}

void PrintText(const phi::Plan& plan, absl::Span<const phi::Tensor> outputs) {
  Table rows;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const phi::Tensor& output = outputs[i];
    const bool listed = output.numel() <= kMaxElementsShown || IsComplex(output.dtype());
    rows.push_back({plan.output_names[i], Describe(output.meta()),
                    listed ? FirstElements(output) : Range(output)});
  }
  PrintTable(rows, "lll", std::cout, "");
}

absl::Status CheckAllGiven(const phi::Plan& plan, absl::Span<const phi::Tensor> inputs) {
  std::vector<std::string> missing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) {
      missing.push_back(absl::StrCat("--input ", plan.input_names[i], "=FILE.npy"));
    }
  }
  if (missing.empty()) return absl::OkStatus();
  return Invalid("missing ", absl::StrJoin(missing, " and "), "; ", ListInputs(plan));
}

absl::Status WriteOutputs(const phi::Plan& plan, const std::filesystem::path& folder,
                          absl::Span<const phi::Tensor> outputs) {
  const bool has_lods = formats::CountBeforeLods(plan.output_names) < outputs.size();
  std::error_code error;
  std::filesystem::create_directories(has_lods ? folder / "lod" : folder, error);
  if (error) return Invalid("cannot make the folder ", folder.string(), ": ", error.message());
  std::vector<std::filesystem::path> paths(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) paths[i] = FileOf(plan, folder, i);
  return formats::WriteNpyFiles(paths, outputs);
}

}  // namespace

absl::Status Run(const RunOptions& options) {
  PROA_ASSIGN_OR_RETURN(const auto model, LoadModel(options.session));
  const phi::Plan& plan = model->declared().plan();
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> inputs, ReadInputs(plan, options.session));
  PROA_RETURN_IF_ERROR(CheckAllGiven(plan, inputs));
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> outputs, model->Run(inputs));
  if (!options.output_dir.empty()) {
    PROA_RETURN_IF_ERROR(WriteOutputs(plan, options.output_dir, outputs));
  }
  if (options.session.json) {
    PrintJson(plan, outputs, options.output_dir);
  } else {
    PrintText(plan, outputs);
  }
  return absl::OkStatus();
}

}  // namespace proa::cli
