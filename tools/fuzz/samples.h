// Valid models for the fuzzer to damage.

#ifndef PROA_TOOLS_FUZZ_SAMPLES_H_
#define PROA_TOOLS_FUZZ_SAMPLES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/tools/fuzz/dice.h"

namespace proa::fuzz {

struct Sample {
  std::string program;
  std::string parameters;
};

struct Samples {
  std::vector<Sample> text;
  std::vector<Sample> json;
  std::vector<Sample> legacy;
};

Sample AsText(const ir::Program& program);
std::string ReadFile(const std::filesystem::path& path);

// A random use of each op in each form that can hold it, a branch in a loop, and the small models
// under `models` unless that is empty.
Samples MakeSamples(Dice& dice, const std::filesystem::path& models);

}  // namespace proa::fuzz

#endif  // PROA_TOOLS_FUZZ_SAMPLES_H_
