// For tests: writers of protobuf and .pdiparams, and checks on what a file loads as.

#ifndef PROA_FRONTEND_FORMATS_TESTING_H_
#define PROA_FRONTEND_FORMATS_TESTING_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "proa/ir/ops/register.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/core/tensor.h"

namespace proa::formats {

// Protobuf fields. A message is their concatenation.
std::string Varint(uint64_t value);
std::string IntField(int field, int64_t value);
std::string FloatField(int field, float value);
std::string DoubleField(int field, double value);
std::string BytesField(int field, std::string_view bytes);

std::string TensorDesc(phi::DType dtype, const phi::Shape& shape);
// One record of a .pdiparams file.
std::string Record(const phi::Tensor& tensor);

// A new folder for the current test.
std::filesystem::path TestFolder();
std::filesystem::path Save(const std::filesystem::path& path, std::string_view bytes);

// Text IR in the printer's form, without locations: of a model or its error, and of text IR.
std::string Loaded(std::string_view program, std::string_view parameters = "",
                   const phi::OpRegistry& ops = ir::StandardOps());
std::string Ir(std::string_view text, const phi::OpRegistry& ops = ir::StandardOps());

// That the model loads, that no prefix of the program does, and that changing some of its bytes to
// others of them gives mostly errors and never a crash.
void ExpectSurvivesDamage(const std::string& program, std::string_view parameters);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_TESTING_H_
