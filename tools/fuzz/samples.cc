#include "proa/tools/fuzz/samples.h"

#include <fstream>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "proa/frontend/formats/export.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/formats/testing.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/testing/tensors.h"
#include "proa/tools/fuzz/random_op.h"

namespace proa::fuzz {
namespace {

namespace fs = std::filesystem;
using formats::BytesField;
using formats::IntField;

constexpr size_t kMaxSampleBytes = 200 << 10;

constexpr std::string_view kControlFlow = R"(
  %x = data(name="x") : f32[?,2]
  %zero = full(shape=[1], value=0, dtype=i64)
  %one = full(shape=[1], value=1, dtype=i64)
  %three = full(shape=[1], value=3, dtype=i64)
  %go = less_than(%zero, %three)
  %n, %y = while(%go, %zero, %x) {
    (%i: i64[1], %a: f32[?,2])
    %early = less_than(%i, %one)
    %b = if(%early) {
      %r = relu(%a)
      yield(%r)
    } {
      %s = add(%a, %x)
      yield(%s)
    }
    %next = add(%i, %one)
    %again = less_than(%next, %three)
    yield(%again, %next, %b)
  }
  fetch(%y, name="y"))";

std::string LegacySlot(int field, std::string_view slot, std::string_view variable) {
  return BytesField(field, BytesField(1, slot) + BytesField(2, variable));
}

std::string LegacyEnd(std::string_view type, const std::string& slots, int column) {
  const std::string attribute = BytesField(1, "col") + IntField(2, 0) + IntField(3, column);
  return BytesField(4, slots + BytesField(3, type) + BytesField(4, attribute));
}

// The op with its default attributes, and a fed matrix for each tensor that it needs.
Sample AsLegacy(const phi::OpDef& def) {
  const std::string matrix =
      IntField(1, 7) +
      BytesField(3, BytesField(1, formats::TensorDesc(phi::DType::kFloat32, {-1, 3})));
  std::string block = IntField(1, 0);
  std::string op =
      BytesField(3, def.legacy_name) + LegacySlot(2, def.outputs[0].legacy.slot, "out");
  int column = 0;
  for (const phi::OperandDef& input : def.inputs) {
    if (input.optional || input.legacy.slot.empty()) continue;
    block += BytesField(3, BytesField(1, input.name) + BytesField(2, matrix));
    block +=
        LegacyEnd("feed", LegacySlot(1, "X", "feed") + LegacySlot(2, "Out", input.name), column++);
    op += LegacySlot(1, input.legacy.slot, input.name);
  }
  block += BytesField(4, op) +
           LegacyEnd("fetch", LegacySlot(1, "X", "out") + LegacySlot(2, "Out", "fetch"), 0);
  return {BytesField(1, block)};
}

void AddModels(const fs::path& folder, const phi::OpRegistry& ops, Samples& samples) {
  std::set<fs::path> programs;  // In an order that repeats.
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path type = entry.path().extension();
    if (type == ".json" || type == ".pdmodel") programs.insert(entry.path());
  }
  for (const fs::path& path : programs) {
    const Sample sample{ReadFile(path), ReadFile(fs::path(path).replace_extension(".pdiparams"))};
    if (sample.program.size() + sample.parameters.size() > kMaxSampleBytes) continue;
    const auto program = formats::LoadModelFromMemory(sample.program, sample.parameters, ops);
    if (!program.ok()) continue;
    (path.extension() == ".json" ? samples.json : samples.legacy).push_back(sample);
    samples.text.push_back(AsText(**program));
  }
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

Sample AsText(const ir::Program& program) {
  Sample sample{ir::Print(program, {.locations = false})};
  for (const auto& [name, tensor] : program.parameters())
    sample.parameters += formats::Record(tensor);
  return sample;
}

Samples MakeSamples(Dice& dice, const fs::path& models) {
  const phi::OpRegistry& ops = ir::StandardOps();
  phi::RuleRegistry rules;
  phi::RegisterRules(rules);
  const fs::path folder = formats::TestFolder();
  const formats::ModelFiles files{folder / "model.json", folder / "model.pdiparams"};
  Samples samples;
  const auto add = [&](ir::Program& program) {
    samples.text.push_back(AsText(program));
    if (!formats::SaveModel(program, files, rules).ok()) return;
    samples.json.push_back({ReadFile(files.program), ReadFile(files.parameters)});
  };
  for (int i = 0; i < 10; ++i) add(*phi::Ok(ir::Parse(kControlFlow, ops)));
  for (const phi::OpDef* def : ops.ops()) {
    if (def->has(phi::Trait::kStructural)) continue;
    if (const OpCase made = RandomOp(dice, *def, /*wild=*/false); made.program) add(*made.program);
    if (def->legacy_name.empty()) continue;
    const Sample legacy = AsLegacy(*def);
    if (formats::LoadModelFromMemory(legacy.program, "", ops).ok())
      samples.legacy.push_back(legacy);
  }
  if (!models.empty()) AddModels(models, ops, samples);
  return samples;
}

}  // namespace proa::fuzz
