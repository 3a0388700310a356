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
#include "proa/frontend/formats/npy.h"
#include "proa/phi/core/status.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/staged_files.h"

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

std::string Range(const phi::Tensor& tensor) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  double sum = 0;
  int64_t nans = 0;
  VisitDType(tensor.dtype(), [&]<typename T>() {
    for (const T element : tensor.values<T>()) {
      const auto value = phi::Convert<double>(element);
      if (std::isnan(value)) {
        ++nans;
        continue;
      }
      low = std::min(low, value);
      high = std::max(high, value);
      sum += value;
    }
  });
  if (nans == tensor.numel()) return "all NaN";
  return absl::StrCat("min ", low, ", max ", high, ", mean ",
                      sum / static_cast<double>(tensor.numel() - nans),
                      nans > 0 ? absl::StrCat(", ", nans, " NaN") : "");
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

absl::Status WriteOutputs(const std::filesystem::path& folder,
                          absl::Span<const phi::Tensor> outputs) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid("cannot make the folder ", folder.string(), ": ", error.message());
  StagedFiles files;
  for (size_t i = 0; i < outputs.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const auto path, files.Add(folder / absl::StrCat(i, ".npy")));
    PROA_RETURN_IF_ERROR(formats::WriteNpy(path, outputs[i]));
  }
  return files.Commit();
}

}  // namespace

absl::Status Run(const RunOptions& options) {
  PROA_ASSIGN_OR_RETURN(const auto executor, LoadExecutor(options.session));
  const phi::Plan& plan = executor->plan();
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> inputs, ReadInputs(plan, options.session));
  PROA_RETURN_IF_ERROR(CheckAllGiven(plan, inputs));
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> outputs, executor->Run(inputs));
  if (!options.output_dir.empty()) PROA_RETURN_IF_ERROR(WriteOutputs(options.output_dir, outputs));

  Table rows;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const phi::Tensor& output = outputs[i];
    const bool listed = output.numel() <= kMaxElementsShown || IsComplex(output.dtype());
    rows.push_back({plan.output_names[i], Describe(output.meta()),
                    listed ? FirstElements(output) : Range(output)});
  }
  PrintTable(rows, "lll", std::cout, "");
  return absl::OkStatus();
}

}  // namespace proa::cli
