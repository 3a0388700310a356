#include "proa/frontend/python/bindings/inference_options.h"

#include <initializer_list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/set.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/string_view.h"
#include "nanobind/stl/vector.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::inference::Config;
using ::proa::inference::PassBuilder;
using Names = std::vector<std::string>;

void BindPassBuilder(nb::module_& module) {
  nb::class_<PassBuilder>(module, "PassBuilder", "Which of proa's passes a Config runs.")
      .def("all_passes", &PassBuilder::AllPasses)
      .def("delete_pass", &PassBuilder::DeletePass, "name"_a)
      .def("append_pass", &PassBuilder::AppendPass, "name"_a)
      .def("insert_pass", &PassBuilder::InsertPass, "index"_a, "name"_a)
      .def("set_passes", &PassBuilder::SetPasses, "names"_a)
      .def("clear_passes", &PassBuilder::ClearPasses)
      .def("turn_on_debug", &PassBuilder::TurnOnDebug)
      .def("debug_string",
           [](const PassBuilder& self) { return absl::StrJoin(self.AllPasses(), "\n"); });
}

// Each takes whatever Paddle's does.
void BindMissingBackends(nb::class_<Config>& config) {
  const auto bind = [&](void (Config::*ask)(), std::initializer_list<const char*> names) {
    for (const char* name : names) {
      config.def(name, [ask](Config& self, const nb::args&, const nb::kwargs&) { (self.*ask)(); });
    }
  };
  bind(&Config::EnableTensorRtEngine<>,
       {"enable_tensorrt_engine", "set_trt_dynamic_shape_info", "collect_shape_range_info",
        "enable_tuned_tensorrt_dynamic_shape", "enable_tensorrt_memory_optim",
        "enable_tensorrt_dla", "exp_disable_tensorrt_ops"});
  bind(&Config::EnableXpu<>, {"enable_xpu", "set_xpu_device_id", "set_xpu_config"});
  bind(&Config::EnableCustomDevice<>, {"enable_custom_device"});
  config.def("tensorrt_engine_enabled", [](const Config&) { return false; })
      .def("use_xpu", [](const Config&) { return false; });
}

}  // namespace

void BindCompilerOptions(nb::module_& module, nb::class_<Config>& config) {
  BindPassBuilder(module);
  config
      .def(
          "pass_builder", [](Config& self) { return self.pass_builder(); },
          nb::rv_policy::reference_internal)
      .def("delete_pass", &Config::DeletePass, "name"_a)
      .def("set_optim_cache_dir", &Config::SetOptimCacheDir, "folder"_a)
      .def(
          "switch_ir_debug",
          [](Config& self, nb::handle on, Names passes) {
            self.SwitchIrDebug(static_cast<bool>(nb::bool_(on)), std::move(passes));
          },
          "x"_a.none() = true, "passes"_a = Names())
      .def("enable_save_optim_model", &Config::EnableSaveOptimModel,
           "save_optimized_model"_a = false)
      .def("enable_profile", &Config::EnableProfile)
      .def("profile_enabled", &Config::profile_enabled)
      .def("exp_disable_mixed_precision_ops", &Config::Exp_DisableMixedPrecisionOps, "ops"_a);
  BindMissingBackends(config);
}

}  // namespace proa::python
