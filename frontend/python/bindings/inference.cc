#include "proa/frontend/python/bindings/inference.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/shared_ptr.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/string_view.h"
#include "nanobind/stl/unique_ptr.h"
#include "nanobind/stl/variant.h"
#include "nanobind/stl/vector.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/inference/predictor.h"
#include "proa/frontend/python/bindings/arrays.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/gil.h"
#include "proa/frontend/python/bindings/inference_options.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::inference::Config;
using ::proa::inference::PrecisionType;
using ::proa::inference::Predictor;
using ::proa::inference::PredictorPool;
using ::proa::inference::Tensor;
using ::proa::phi::DType;
using Path = std::filesystem::path;

// Paddle Inference numbers its dtypes in a way of its own: these are indices into kDataTypes.
enum class DataType : uint8_t {};
constexpr std::array<std::pair<const char*, DType>, 12> kDataTypes = {{
    {"FLOAT32", DType::kFloat32},
    {"INT64", DType::kInt64},
    {"INT32", DType::kInt32},
    {"UINT8", DType::kUint8},
    {"INT8", DType::kInt8},
    {"FLOAT16", DType::kFloat16},
    {"BOOL", DType::kBool},
    {"FLOAT64", DType::kFloat64},
    {"BFLOAT16", DType::kBFloat16},
    {"INT16", DType::kInt16},
    {"COMPLEX64", DType::kComplex64},
    {"COMPLEX128", DType::kComplex128},
}};

enum class PlaceType : int8_t { kUnknown = -1, kCpu = 0, kGpu = 1, kXpu = 2, kCustom = 4 };

void BindEnums(nb::module_& module) {
  nb::enum_<DataType> data_type(module, "DataType", "The type of a handle's elements.",
                                nb::is_arithmetic());
  for (size_t i = 0; i < kDataTypes.size(); ++i) {
    data_type.value(kDataTypes[i].first, static_cast<DataType>(i));
  }
  nb::enum_<PlaceType>(module, "PlaceType", "A kind of device.", nb::is_arithmetic())
      .value("UNK", PlaceType::kUnknown)
      .value("CPU", PlaceType::kCpu)
      .value("GPU", PlaceType::kGpu)
      .value("XPU", PlaceType::kXpu)
      .value("CUSTOM", PlaceType::kCustom);
  nb::enum_<PrecisionType>(module, "PrecisionType", "What a model computes in.",
                           nb::is_arithmetic())
      .value("Float32", PrecisionType::kFloat32)
      .value("Int8", PrecisionType::kInt8)
      .value("Half", PrecisionType::kHalf)
      .value("Bfloat16", PrecisionType::kBfloat16)
      .value("Tf32", PrecisionType::kTf32);
}

using Buffer = std::variant<nb::bytes, std::string>;

std::string Prefix(const Buffer& buffer, size_t size) {
  const auto* bytes = std::get_if<nb::bytes>(&buffer);
  const std::string_view all = bytes != nullptr ? std::string_view(bytes->c_str(), bytes->size())
                                                : std::get<std::string>(buffer);
  if (size > all.size()) {
    throw nb::value_error(absl::StrCat("a buffer has ", all.size(), " bytes, not ", size).c_str());
  }
  return std::string(all.substr(0, size));
}

void BindModelSource(nb::class_<Config>& config) {
  config.def(nb::init<>())
      .def(nb::init<const Config&>(), "other"_a)
      .def(nb::init<Path, Path>(), "model"_a, "params"_a = "")
      .def("set_model", &Config::SetModel, "model"_a, "params"_a = "")
      .def("set_prog_file",
           [](Config& self, Path file) { self.SetModel(std::move(file), self.params_file()); })
      .def("set_params_file",
           [](Config& self, Path file) { self.SetModel(self.prog_file(), std::move(file)); })
      .def("set_model_buffer",
           [](Config& self, const Buffer& program, size_t program_size, const Buffer& parameters,
              size_t parameters_size) {
             self.SetModelBuffer(Prefix(program, program_size),
                                 Prefix(parameters, parameters_size));
           })
      .def("prog_file", [](const Config& self) { return self.prog_file().string(); })
      .def("params_file", [](const Config& self) { return self.params_file().string(); })
      .def("model_dir", [](const Config& self) { return self.model_dir().string(); })
      .def("model_from_memory", [](const Config& self) { return self.buffers() != nullptr; });
}

void BindSettings(nb::class_<Config>& config) {
  config.def("set_opt_level", &Config::SetOptLevel, "level"_a)
      .def("opt_level", &Config::opt_level)
      .def("set_threads", &Config::SetThreads, "threads"_a)
      .def("set_cpu_math_library_num_threads", &Config::SetCpuMathLibraryNumThreads, "threads"_a)
      .def("cpu_math_library_num_threads", &Config::cpu_math_library_num_threads)
      .def("set_binding_cache_bytes", &Config::SetBindingCacheBytes, "size"_a)
      .def("set_tensor_cache_bytes", &Config::SetTensorCacheBytes, "size"_a)
      .def("set_memory_budget", &Config::SetMemoryBudget, "size"_a)
      .def(
          "set_time_limit",
          [](Config& self, double seconds) {
            self.SetTimeLimit(std::chrono::duration<double>(seconds));
          },
          "seconds"_a)
      .def("enable_use_gpu", &Config::EnableUseGpu, "memory_pool_init_size_mb"_a = 0,
           "device_id"_a = 0, "precision_mode"_a = PrecisionType::kFloat32)
      .def("disable_gpu", &Config::DisableGpu)
      .def("use_gpu", &Config::use_gpu)
      .def("gpu_device_id", &Config::gpu_device_id)
      .def("enable_mkldnn_bfloat16", &Config::EnableMkldnnBfloat16)
      .def("enable_onednn_bfloat16", &Config::EnableOnednnBfloat16)
      .def("summary", &Config::Summary);
}

void BindAcceptedSwitches(nb::class_<Config>& config) {
  config.def("enable_mkldnn", &Config::EnableMKLDNN)
      .def("disable_mkldnn", &Config::DisableMKLDNN)
      .def("mkldnn_enabled", &Config::mkldnn_enabled)
      .def("enable_onednn", &Config::EnableONEDNN)
      .def("disable_onednn", &Config::DisableONEDNN)
      .def("onednn_enabled", &Config::mkldnn_enabled)
      .def("set_mkldnn_cache_capacity", &Config::SetMkldnnCacheCapacity, "capacity"_a = 0)
      .def("set_onednn_cache_capacity", &Config::SetOnednnCacheCapacity, "capacity"_a = 0)
      .def("ir_optim", &Config::ir_optim)
      .def("set_optimization_level", &Config::SetOptimizationLevel, "opt_level"_a = 2)
      .def("enable_cinn", &Config::EnableCINN)
      .def(
          "enable_mkldnn_int8", [](Config& self, nb::handle) { self.EnableMkldnnInt8(); },
          "ops"_a.none() = nb::none())
      .def(
          "enable_onednn_int8", [](Config& self, nb::handle) { self.EnableOnednnInt8(); },
          "ops"_a.none() = nb::none())
      .def("disable_glog_info", &Config::DisableGlogInfo);
  for (const auto& [name, set] : {
           std::pair{"switch_ir_optim", &Config::SwitchIrOptim},
           std::pair{"enable_new_ir", &Config::EnableNewIR},
           std::pair{"enable_new_executor", &Config::EnableNewExecutor},
           std::pair{"enable_memory_optim", &Config::EnableMemoryOptim},
           std::pair{"use_optimized_model", &Config::UseOptimizedModel},
           std::pair{"switch_use_feed_fetch_ops", &Config::SwitchUseFeedFetchOps},
           std::pair{"switch_specify_input_names", &Config::SwitchSpecifyInputNames},
       }) {
    // Paddle takes any number, or None, for a bool.
    config.def(
        name, [set](Config& self, nb::handle on) { (self.*set)(static_cast<bool>(nb::bool_(on))); },
        "x"_a.none() = true);
  }
}

DataType TypeOf(const Tensor& handle) {
  const auto* found =
      std::ranges::find(kDataTypes, handle.type(), [](const auto& entry) { return entry.second; });
  return static_cast<DataType>(found - kDataTypes.begin());
}

// Copies keep the GIL: taking it back from a busy thread costs more than most of them do.
void BindHandle(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor", "A handle on one input or output of a Predictor.")
      .def("name", &Tensor::name)
      .def("type", TypeOf)
      .def("shape",
           [](const Tensor& self) {
             const phi::Shape shape = self.shape();
             return std::vector<int64_t>(shape.begin(), shape.end());
           })
      .def(
          "reshape",
          [](const Tensor& self, const std::vector<int64_t>& shape) { Check(self.Reshape(shape)); },
          "shape"_a)
      .def(
          "copy_from_cpu",
          [](const Tensor& self, nb::handle data) {
            Check(self.CopyFrom(ShareOrCopyArray(data).view()));
          },
          "data"_a)
      .def(
          "share_external_data",
          [](const Tensor& self, nb::handle data) {
            Check(self.ShareExternalData(ShareArray(data)));
          },
          "data"_a)
      .def(
          "set_lod",
          [](const Tensor& self, Tensor::LoD lod) { Check(self.SetLoD(std::move(lod))); }, "lod"_a)
      .def("lod", &Tensor::lod)
      .def("copy_to_cpu", [](const Tensor& self) { return ToArray(Check(self.Copy())); });
}

nb::list RunOnArrays(const Predictor& predictor, const std::vector<nb::object>& arrays) {
  std::vector<phi::Tensor> inputs;
  inputs.reserve(arrays.size());
  for (const nb::object& array : arrays) {
    inputs.push_back(IsTensor(array) ? eager::Read(OperandOf(array)) : ShareOrCopyArray(array));
  }
  const bool as_tensors = std::ranges::any_of(arrays, IsTensor);
  nb::list outputs;
  for (phi::Tensor& output : Check(WithoutGil([&] { return predictor.Run(inputs); }))) {
    outputs.append(as_tensors ? Wrap(eager::FromTensor(output)) : ToArray(std::move(output)));
  }
  return outputs;
}

// The result of `create(config)`, run without the GIL; so it is given a copy of the config, and its
// warnings are held until it returns.
template <typename Create>
auto Load(Config config, const Create& create) {
  std::vector<std::string> warnings;
  config.SetWarningHandler([&](std::string_view text) { warnings.emplace_back(text); });
  auto loaded = Check(WithoutGil([&] { return create(config); }));
  for (const std::string& text : warnings) {
    if (PyErr_WarnEx(PyExc_UserWarning, text.c_str(), 1) != 0) throw nb::python_error();
  }
  return loaded;
}

// A run calls it, and may be the last to hold it, without the GIL.
inference::TensorHook HookFor(nb::callable function) {
  const std::shared_ptr<nb::callable> held(new nb::callable(std::move(function)),
                                           [](const nb::callable* dropped) {
                                             const nb::gil_scoped_acquire gil;
                                             delete dropped;
                                           });
  return [held](const std::string& op, const std::string& name, const phi::TensorView& tensor) {
    const nb::gil_scoped_acquire gil;
    (*held)(op, MessageText(name), Wrap(eager::FromTensor(Check(phi::Tensor::CopyOf(tensor)))));
  };
}

void BindPredictor(nb::module_& module) {
  nb::class_<Predictor>(module, "Predictor",
                        "A compiled model, and handles on its inputs and outputs.")
      .def("get_input_names", &Predictor::GetInputNames)
      .def("get_output_names", &Predictor::GetOutputNames)
      .def(
          "get_input_handle",
          [](const Predictor& self, std::string_view name) {
            return Check(self.GetInputHandle(name));
          },
          "name"_a)
      .def(
          "get_output_handle",
          [](const Predictor& self, std::string_view name) {
            return Check(self.GetOutputHandle(name));
          },
          "name"_a)
      .def("run", [](Predictor& self) { Check(WithoutGil([&] { return self.Run(); })); })
      .def("run", RunOnArrays, "inputs"_a)
      .def(
          "register_input_hook",
          [](Predictor& self, nb::callable hook) {
            Check(self.RegisterInputHook(HookFor(std::move(hook))));
          },
          "hook"_a)
      .def(
          "register_output_hook",
          [](Predictor& self, nb::callable hook) {
            Check(self.RegisterOutputHook(HookFor(std::move(hook))));
          },
          "hook"_a)
      .def("profile_report", &Predictor::ProfileReport)
      .def("cancel", &Predictor::Cancel)
      .def("clone", &Predictor::Clone)
      .def("try_shrink_memory", &Predictor::TryShrinkMemory)
      .def("clear_intermediate_tensor", &Predictor::ClearIntermediateTensor);
  module.def(
      "create_predictor",
      [](const Config& config) { return Load(config, inference::CreatePredictor); }, "config"_a);
}

void BindPool(nb::module_& module) {
  nb::class_<PredictorPool>(module, "PredictorPool", "Clones of one predictor, for a thread each.")
      .def(
          "__init__",
          [](PredictorPool* self, const Config& config, size_t size) {
            new (self) PredictorPool(Load(
                config, [size](const Config& copy) { return PredictorPool::Create(copy, size); }));
          },
          "config"_a, "size"_a = 1)
      .def(
          "retrieve",
          [](const PredictorPool& self, size_t index) { return Check(self.Retrieve(index)); },
          "index"_a);
}

}  // namespace

void BindInference(nb::module_& module) {
  BindEnums(module);
  nb::class_<Config> config(module, "Config", "Which model a Predictor loads, and how it runs.");
  config.attr("Precision") = module.attr("PrecisionType");
  BindModelSource(config);
  BindSettings(config);
  BindAcceptedSwitches(config);
  BindCompilerOptions(module, config);
  BindHandle(module);
  BindPredictor(module);
  BindPool(module);
  module.def("get_version", inference::GetVersion);
}

}  // namespace proa::python
