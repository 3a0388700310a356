#include "proa/phi/core/generator.h"

#include <random>

namespace proa::phi {

Generator& Generator::Global() {
  static Generator generator([] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }());
  return generator;
}

}  // namespace proa::phi
