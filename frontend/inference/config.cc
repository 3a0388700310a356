#include "proa/frontend/inference/config.h"

#include <algorithm>
#include <array>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace proa::inference {

void Config::SetModel(std::filesystem::path model, std::filesystem::path parameters) {
  model_ = std::move(model);
  parameters_ = std::move(parameters);
  buffers_ = nullptr;
}

void Config::SetModelBuffer(std::string program, std::string parameters) {
  SetModel({});
  buffers_ = std::make_shared<Buffers>(Buffers{std::move(program), std::move(parameters)});
}

void Config::SetCpuMathLibraryNumThreads(int threads) {
  SetThreads(std::clamp(threads, 1, phi::DefaultThreadCount()));
}

void Config::Exp_DisableMixedPrecisionOps(const std::set<std::string>& ops) {
  keeps_precision_ = ops.size() > ops.count("feed") + ops.count("fetch");
}

std::filesystem::path Config::model_dir() const {
  std::error_code error;
  return parameters_.empty() && std::filesystem::is_directory(model_, error) ? model_ : "";
}

PrecisionType Config::precision() const {
  const PrecisionType asked = asked_precision();
  return keeps_precision_ && asked != PrecisionType::kInt8 ? PrecisionType::kFloat32 : asked;
}

std::string Config::Summary() const {
  std::string text;
  const auto line = [&](std::string_view name, const absl::AlphaNum& value) {
    absl::StrAppend(&text, name, ": ", value, "\n");
  };
  line("model", buffers_ != nullptr ? "in memory" : model_.string());
  if (!parameters_.empty()) line("parameters", parameters_.string());
  line("device", Name(device_));
  constexpr std::array kNames = {"float32", "int8", "tf32", "bfloat16", "tf32"};
  line("precision",
       absl::StrCat(
           kNames.at(static_cast<size_t>(precision())),
           !use_gpu() && precision() == PrecisionType::kBfloat16 ? ", if the CPU has it" : ""));
  line("opt level", opt_level());
  line("threads", executor_.threads);
  line("binding cache bytes", executor_.binding_cache_bytes);
  line("tensor cache bytes", executor_.tensor_cache_bytes);
  if (memory_budget_ > 0) line("memory budget bytes", memory_budget_);
  if (executor_.time_limit.count() > 0) line("time limit seconds", executor_.time_limit.count());
  return text;
}

}  // namespace proa::inference
