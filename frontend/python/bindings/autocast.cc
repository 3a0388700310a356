#include "proa/frontend/python/bindings/autocast.h"

#include <memory>
#include <string>
#include <utility>

#include "nanobind/stl/string.h"
#include "proa/frontend/eager/autocast.h"
#include "proa/frontend/eager/context.h"
#include "proa/phi/core/status.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::eager::AutocastPolicy;
using ::proa::eager::CastRule;

// The policy lives apart from Python's object, since a thread may end with it set, without the GIL.
struct PolicyHandle {
  std::shared_ptr<AutocastPolicy> policy;
};

PolicyHandle MakePolicy(bool bfloat16, const nb::dict& rules, CastRule otherwise, bool gpu_only) {
  AutocastPolicy policy{.dtype = bfloat16 ? phi::DType::kBFloat16 : phi::DType::kFloat16,
                        .otherwise = otherwise,
                        .gpu_only = gpu_only};
  for (const auto [key, rule] : rules) {
    const auto name = nb::cast<std::string>(key);
    const phi::OpDef* def = eager::GetRegistries().ops.Find(name);
    if (def == nullptr) throw Error(Invalid("there is no op '", name, "'"));
    policy.rules[def] = nb::cast<CastRule>(rule);
  }
  return {std::make_shared<AutocastPolicy>(std::move(policy))};
}

}  // namespace

void BindAutocast(nb::module_& module) {
  nb::enum_<CastRule>(module, "CastRule")
      .value("NARROW", CastRule::kNarrow)
      .value("WIDEN", CastRule::kWiden)
      .value("PROMOTE", CastRule::kPromote)
      .value("KEEP", CastRule::kKeep);
  const nb::class_<PolicyHandle> handle(module, "AutocastPolicy");
  module.def("autocast_policy", MakePolicy, "bfloat16"_a, "rules"_a, "otherwise"_a, "gpu_only"_a);
  module.def(
      "set_autocast",
      [](const PolicyHandle* given) {
        eager::SetAutocast(given == nullptr ? nullptr : given->policy);
      },
      "policy"_a.none());
}

}  // namespace proa::python
