#include "proa/frontend/formats/export.h"

#include <cstdint>
#include <deque>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/frontend/formats/pir/paddle_forms.h"
#include "proa/frontend/formats/pir/writer.h"
#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

bool PaddleLacks(const ir::Operation& operation) {
  const phi::OpDef& def = operation.def();
  if (def.has(phi::Trait::kStructural)) return false;
  return def.dialect != "pd_op" || NeedsDecomposingForPaddle(operation);
}

// Two versions of 0 around an empty list of LoD levels, and then the description with its length.
std::string RecordHeader(const phi::Tensor& tensor) {
  const std::string description = TensorDescOf(tensor);
  const auto length = static_cast<int32_t>(description.size());
  return std::string(16, '\0').append(reinterpret_cast<const char*>(&length), sizeof(length)) +
         description;
}

}  // namespace

absl::Status KeepToPaddlesOps(ir::Program& program, const phi::RuleRegistry& rules) {
  PROA_RETURN_IF_ERROR(passes::Decompose(rules, {.only = PaddleLacks}).run(program).status());
  PROA_RETURN_IF_ERROR(ToPaddleForms(program));
  std::set<std::string_view> lacking;
  program.body().Walk([&](const ir::Operation* operation) {
    if (PaddleLacks(*operation)) lacking.insert(operation->name());
  });
  if (lacking.empty()) return absl::OkStatus();
  return Unsupported("Paddle's format cannot hold these ops: ", absl::StrJoin(lacking, ", "));
}

absl::Status SaveModel(ir::Program& program, const ModelFiles& files,
                       const phi::RuleRegistry& rules,
                       const absl::flat_hash_set<std::string>& trainable) {
  PROA_RETURN_IF_ERROR(KeepToPaddlesOps(program, rules));
  PROA_ASSIGN_OR_RETURN(const std::string json, ToPirJson(program, trainable));
  const std::vector<std::string_view> text = {json};
  std::deque<std::string> headers;
  std::vector<std::string_view> records;
  for (const auto& [name, tensor] : program.parameters()) {
    records.push_back(headers.emplace_back(RecordHeader(tensor)));
    records.emplace_back(reinterpret_cast<const char*>(tensor.raw()), tensor.bytes());
  }
  if (!records.empty()) return WriteFiles({{files.parameters, records}, {files.program, text}});
  PROA_RETURN_IF_ERROR(WriteFiles({{files.program, text}}));
  // An earlier model's parameters would be read with this one.
  if (std::error_code absent; std::filesystem::is_regular_file(files.parameters, absent)) {
    std::filesystem::remove(files.parameters, absent);
  }
  return absl::OkStatus();
}

}  // namespace proa::formats
