#include "proa/frontend/formats/testing.h"

#include <algorithm>
#include <fstream>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string IntField(int field, int64_t value) { return Varint(field << 3) + Varint(value); }
std::string FloatField(int field, float value) { return Varint(field << 3 | 5) + BytesOf(value); }
std::string DoubleField(int field, double value) { return Varint(field << 3 | 1) + BytesOf(value); }
std::string BytesField(int field, std::string_view bytes) {
  return absl::StrCat(Varint(field << 3 | 2), Varint(bytes.size()), bytes);
}

std::string TensorDesc(phi::DType dtype, const phi::Shape& shape) {
  int number = 0;
  while (DTypeOfNumber(number).value_or(phi::DType::kUndefined) != dtype) ++number;
  std::string message = IntField(1, number);
  for (const int64_t dim : shape) message += IntField(2, dim);
  return message;
}

std::string Record(const phi::Tensor& tensor) {
  const std::string desc =
      TensorDesc(tensor.dtype(), {tensor.shape().begin(), tensor.shape().end()});
  return absl::StrCat(
      std::string(16, '\0'), BytesOf(static_cast<int32_t>(desc.size())), desc,
      std::string_view(reinterpret_cast<const char*>(tensor.raw()), tensor.bytes()));
}

std::filesystem::path TestFolder() {
  const auto folder = std::filesystem::path(testing::TempDir()) /
                      testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

std::filesystem::path Save(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string Loaded(std::string_view program, std::string_view parameters,
                   const phi::OpRegistry& ops) {
  const auto loaded = LoadModelFromMemory(program, parameters, ops);
  return loaded.ok() ? ir::Print(**loaded, {.locations = false}) : phi::ErrorOf(loaded);
}

std::string Ir(std::string_view text, const phi::OpRegistry& ops) {
  return ir::Print(*phi::Ok(ir::Parse(text, ops)), {.locations = false});
}

void ExpectSurvivesDamage(const std::string& program, std::string_view parameters) {
  const auto load = [&](std::string_view bytes) {
    return LoadModelFromMemory(bytes, parameters, ir::StandardOps()).status();
  };
  ASSERT_EQ(phi::ErrorOf(load(program)), "no error");
  for (size_t size = 0; size < program.size(); ++size) {
    EXPECT_FALSE(load(program.substr(0, size)).ok()) << "the first " << size << " bytes";
  }
  constexpr int kRounds = 10000;
  std::mt19937 bits(7);
  int refused = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::string damaged = program;
    for (int i = 0; i <= round % 3; ++i) {
      char& byte = damaged[bits() % damaged.size()];
      byte = round % 4 == 0 ? static_cast<char>(bits()) : program[bits() % program.size()];
    }
    const absl::Status status = load(damaged);
    refused += status.ok() ? 0 : 1;
    EXPECT_TRUE(std::ranges::all_of(status.message(), absl::ascii_isprint)) << status;
  }
  EXPECT_GT(refused, kRounds / 2);
}

}  // namespace proa::formats
