#include "proa/frontend/formats/model.h"

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;
using ::proa::phi::ErrorOf;
using ::proa::phi::F32;
using ::proa::phi::Ok;
using ::testing::HasSubstr;

constexpr const char* kText = R"(
%a = parameter(name="w_2") : f32[2]
%b = parameter(name="w_10") : f32[1]
%y = add(%a, %b)
fetch(%y, name="y"))";
constexpr const char* kPirStart = R"({"base_code":{"magic":"pir")";

std::string Weights() { return Record(F32({10})) + Record(F32({2, 3})); }

TEST(Parameters, AreInTheOrderOfTheirSortedNames) {
  const fs::path folder = TestFolder();
  Save(folder / "m.pir", kText);
  Save(folder / "m.pdiparams", Weights());
  const auto program = Ok(LoadModel(Ok(FindModel(folder)), ir::StandardOps()));
  EXPECT_EQ(program->parameters().at("w_10"), F32({10}));
  EXPECT_EQ(program->parameters().at("w_2"), F32({2, 3}));
  EXPECT_EQ(program->body().back()->location(), "line 5");
}

TEST(Parameters, MayBeAsPaddlesQuantizerStoresThem) {
  constexpr const char* kQuantized = R"(
    %s = parameter(name="s") : f32[2]
    %w = parameter(name="w") : f32[2]
    %y = dequantize_linear(%w, %s))";
  const std::string records =
      Record(F32({3, 4}, phi::Shape{1, 2})) + Record(phi::Tensor::Of<int8_t>({-128, 127}, {2}));
  const auto program = Ok(LoadModelFromMemory(kQuantized, records, ir::StandardOps()));
  EXPECT_EQ(program->parameters().at("s"), F32({3, 4}));
  EXPECT_EQ(program->parameters().at("w"), F32({-128, 127}));
}

TEST(Parameters, MayHaveAFileEach) {
  for (const char* name : {"__model__", "model", "net.pir"}) {
    const fs::path folder = TestFolder();
    Save(folder / name, kText);
    Save(folder / "w_10", Record(F32({10})));
    Save(folder / "w_2", Record(F32({2, 3})));
    const ModelFiles files = Ok(FindModel(folder));
    const auto load = [&] { return LoadModel(files, ir::StandardOps()); };
    EXPECT_EQ(Ok(load())->parameters().at("w_10"), F32({10}));
    EXPECT_EQ(Ok(load())->parameters().at("w_2"), F32({2, 3}));
    EXPECT_THAT(ErrorOf(LoadModel({files.program, folder / "chosen"}, ir::StandardOps())),
                HasSubstr("chosen: cannot open"));

    Save(folder / "w_10", Weights());
    EXPECT_THAT(ErrorOf(load()), HasSubstr("'w_10': the file goes on after its one record"));
    Save(folder / "w_10", Record(F32({1, 2})));
    EXPECT_THAT(ErrorOf(load()), HasSubstr("'w_10': the program needs float32 [1]"));
    fs::remove(folder / "w_10");
    EXPECT_THAT(ErrorOf(load()), HasSubstr("the file of parameter 'w_10': cannot open"));
  }
}

TEST(Parameters, WithAFileEachStayInTheFolder) {
  const fs::path outer = TestFolder();
  const fs::path folder = outer / "model";
  Save(outer / "w", Record(F32({1})));
  Save(folder / "layer" / "w", Record(F32({2})));
  const auto load = [&](const std::string& name) {
    Save(folder / "__model__", "%a = parameter(name=\"" + name + "\") : f32[1]");
    return LoadModel(Ok(FindModel(folder)), ir::StandardOps());
  };
  EXPECT_EQ(Ok(load("layer/w"))->parameters().at("layer/w"), F32({2}));
  for (const std::string& name : {"../w"s, "layer/../../w"s, (outer / "w").string(), ""s}) {
    EXPECT_THAT(ErrorOf(load(name)), HasSubstr("within the model's folder")) << name;
  }
}

TEST(Parameters, SkipLodAndNormalizeBools) {
  const std::string lod = "\0\0\0\0\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0ab"s;
  std::string record = lod + Record(phi::Bool({0, 1})).substr(12);
  record.back() = 7;
  const auto program =
      Ok(LoadModelFromMemory(R"(%a = parameter(name="a") : bool[2])", record, ir::StandardOps()));
  EXPECT_EQ(program->parameters().at("a"), phi::Bool({0, 1}));
}

TEST(Parameters, OfAnotherModelAreRefused) {
  EXPECT_EQ(Loaded(kText, Record(F32({1})) + Record(F32({1, 2}, phi::Shape{1, 2}))),
            "the parameters: parameter 'w_2' (2 of 2): the program needs float32 [2], but the file "
            "holds float32 [1,2]; these are probably another model's parameters");
  EXPECT_THAT(Loaded(kText, Record(phi::I32({1}))), HasSubstr("the file holds int32 [1]"));
  EXPECT_THAT(Loaded(kText, Record(F32({1}))), HasSubstr("truncated or belongs to another model"));
  EXPECT_THAT(Loaded(kText, Weights() + "x"),
              HasSubstr("goes on after the program's 2 parameters"));
  EXPECT_THAT(Loaded(kText, "version https://git-lfs.github.com/spec/v1"), HasSubstr("Git LFS"));
  EXPECT_THAT(
      ErrorOf(LoadModel(Ok(FindModel(Save(TestFolder() / "m.pir", kText))), ir::StandardOps())),
      HasSubstr("m.pdiparams: cannot open: No such file or directory; the model has 2"));
}

TEST(Parameters, DamagedAnywhereButInTheDataAreRefused) {
  const std::string whole = Weights();
  const size_t first = Record(F32({10})).size();
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT(Loaded(kText, whole.substr(0, at)), HasSubstr("truncated"));
    std::string damaged = whole;
    damaged[at] ^= 0x41;
    const bool in_data = (at >= first - 4 && at < first) || at >= whole.size() - 8;
    EXPECT_EQ(Loaded(kText, damaged) == Ir(kText), in_data) << at;
  }
}

TEST(LoadModel, SaysWhatAnotherKindOfFileIs) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"", "the file is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"\n<!DOCTYPE html>", "HTML page"},
      {"PK\3\4", "zip archive"},
      {"\x1f\x8b\x08", "gzip archive"},
      {"inference/" + std::string(247, '\0') + "ustar", "tar archive"},
      {"\x08\x07\x12\x07pytorch", "ONNX model"},
      {"\x80\x04\x95", ".pdparams checkpoint"},
      {Weights(), ".pdiparams file"},
      {"\x7f"
       "ELF\2",
       "unknown format"},
      {R"({"vocab": []})", "JSON, but not a Paddle program"},
  };
  for (const auto& [bytes, message] : files) {
    const fs::path path = Save(TestFolder() / "m.pdmodel", bytes);
    EXPECT_THAT(ErrorOf(LoadModel({path, ""}, ir::StandardOps())),
                testing::AllOf(testing::StartsWith(path.string()), HasSubstr(message)));
  }
}

TEST(LoadModel, RefusesTwoInputsOfOneName) {
  EXPECT_THAT(Loaded("%a = data(name=\"x\") : f32[]\n%b = data(name=\"x\") : f32[]"),
              HasSubstr("two inputs are named 'x'"));
}

// The two files found among `names`, or the error.
std::string Found(const std::vector<std::string>& names, std::string_view given = "") {
  const fs::path folder = TestFolder();
  for (const std::string& name : names)
    Save(folder / name, name == "vocab.json" ? "{}" : kPirStart);
  const auto files = FindModel(folder / given);
  if (!files.ok()) return ErrorOf(files);
  return files->program.filename().string() + " " + files->parameters.filename().string();
}

TEST(FindModel, TakesAFileAPrefixOrAFolder) {
  EXPECT_EQ(Found({"a.json", "b.pdmodel"}, "b.pdmodel"), "b.pdmodel b.pdiparams");
  EXPECT_EQ(Found({"a.json", "b.v2.pdmodel"}, "b.v2"), "b.v2.pdmodel b.v2.pdiparams");
  EXPECT_EQ(Found({"a.pdmodel", "._a.pdmodel", "vocab.json", "a.yml"}), "a.pdmodel a.pdiparams");
  EXPECT_EQ(Found({"a.pdmodel", "a.json", "a.pdiparams"}), "a.json a.pdiparams");
  EXPECT_EQ(Found({"vocab.json", "vocab.pdiparams"}), "vocab.json vocab.pdiparams");
  EXPECT_EQ(Found({"__model__", "__params__"}), "__model__ __params__");
  EXPECT_EQ(Found({"model", "params"}), "model params");
}

TEST(FindModel, RefusesNoneOrSeveral) {
  EXPECT_THAT(Found({"vocab.json"}), HasSubstr("the folder holds no model"));
  EXPECT_THAT(Found({"b.pir", "a.json"}), HasSubstr("several models; name one of a.json, b.pir"));
  EXPECT_THAT(Found({}, "a.json"), HasSubstr("a.json: No such file or directory"));
}

}  // namespace
}  // namespace proa::formats
