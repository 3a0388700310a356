#include "proa/frontend/python/bindings/random.h"

#include <cstdint>

#include "proa/phi/core/generator.h"

namespace proa::python {

namespace nb = ::nanobind;

void BindRandom(nb::module_& parent) {
  using ::proa::phi::Generator;
  nb::module_ module = parent.def_submodule("random");
  module.def("seed", [](uint64_t value) { Generator::Global().Seed(value); }, nb::arg("value"));
  module.def("seed", [](int64_t value) { Generator::Global().Seed(value); }, nb::arg("value"));
  module.def("get_state", [] {
    const Generator::State state = Generator::Global().state();
    return nb::make_tuple(state.seed, state.offset);
  });
  module.def(
      "set_state",
      [](uint64_t seed, uint64_t offset) { Generator::Global().set_state({seed, offset}); },
      nb::arg("seed"), nb::arg("offset"));
}

}  // namespace proa::python
