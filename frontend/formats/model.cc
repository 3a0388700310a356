#include "proa/frontend/formats/model.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/io/byte_stream.h"
#include "proa/frontend/formats/io/file_kind.h"
#include "proa/frontend/formats/io/held_files.h"
#include "proa/frontend/formats/legacy/file.h"
#include "proa/frontend/formats/legacy/import.h"
#include "proa/frontend/formats/pir/file.h"
#include "proa/frontend/formats/pir/import.h"
#include "proa/frontend/formats/pir/ops.h"
#include "proa/frontend/formats/weights/pdiparams.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/text/parser.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/pieces.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;
using LoadedProgram = absl::StatusOr<std::unique_ptr<ir::Program>>;

// What protobuf, and so Paddle, can write.
constexpr uint64_t kMaxProgramBytes = uint64_t{1} << 31;

// A hundred times the largest real models.
constexpr int64_t kMaxOps = 1'000'000;

absl::Status CheckOpCount(const ModelSummary& summary) {
  int64_t total = 0;
  for (const auto& [name, count] : summary.op_counts) total += count;
  if (total <= kMaxOps) return absl::OkStatus();
  return Invalid("the program has ", total, " ops, but the limit is ", kMaxOps);
}

// The names in a damaged file can hold any bytes, and a message must stay one line of valid text.
absl::Status InFile(std::string_view file, const absl::Status& status) {
  if (status.ok()) return status;
  std::string message;
  for (const unsigned char c : status.message()) {
    message += absl::ascii_isprint(c) ? std::string(1, static_cast<char>(c))
                                      : absl::StrFormat("\\x%02x", c);
  }
  return WithContext({status.code(), message}, file);
}

absl::StatusOr<FileKind> KindOfProgram(std::string_view bytes) {
  const auto [kind, description] = Identify(bytes);
  if (kind == FileKind::kJson || kind == FileKind::kLegacyProgram || kind == FileKind::kText) {
    return kind;
  }
  return Invalid("expected a program (.json, .pdmodel or .pir), but the file is ", description);
}

absl::StatusOr<ByteStream> Open(const fs::path& path, const LoadOptions& options) {
  return options.held != nullptr ? options.held->Open(path) : ByteStream::Open(path);
}

absl::StatusOr<std::string> ReadProgramFile(const fs::path& path, const LoadOptions& options = {}) {
  PROA_ASSIGN_OR_RETURN(ByteStream stream, Open(path, options));
  // What is given by mistake is often large, so look before reading it all.
  PROA_ASSIGN_OR_RETURN(const std::string head, stream.ReadUpTo(kIdentifyingBytes));
  PROA_RETURN_IF_ERROR(KindOfProgram(head).status());
  const auto too_large = [] { return Invalid("a program must be smaller than 2 GiB"); };
  if (stream.remaining() >= kMaxProgramBytes) return too_large();
  PROA_ASSIGN_OR_RETURN(const std::string rest, stream.ReadUpTo(kMaxProgramBytes));
  if (rest.size() == kMaxProgramBytes) return too_large();
  return head + rest;
}

template <typename View>
std::vector<ModelSummary::Tensor> Listed(const ir::Program& program) {
  std::vector<ModelSummary::Tensor> tensors;
  for (const View op : ir::TopLevel<View>(program)) {
    const ir::Value value = op->result_count() == 0 ? op->operand(0) : op->result();
    tensors.push_back({op.attrs().name, value.meta()});
  }
  return tensors;
}

// A program's file, as far as it could be understood.
struct Reading {
  ModelSummary summary;
  LoadedProgram program;
};

template <typename File>
LoadedProgram Build(const File& file, const std::vector<std::string>& missing,
                    const phi::OpRegistry& ops) {
  if (!missing.empty()) {
    return Unsupported("the model uses ", missing.size(), missing.size() == 1 ? " op" : " ops",
                       " that proa does not support: ", absl::StrJoin(missing, ", "));
  }
  auto program = std::make_unique<ir::Program>();
  PROA_RETURN_IF_ERROR(Import(file, ops, *program));
  PROA_RETURN_IF_ERROR(ir::Verify(*program));
  return program;
}

template <typename File>
absl::StatusOr<Reading> ReadSaved(const absl::StatusOr<File>& file, const phi::OpRegistry& ops) {
  PROA_RETURN_IF_ERROR(file.status());
  ModelSummary summary = Summarize(*file, ops);
  PROA_RETURN_IF_ERROR(CheckOpCount(summary));
  LoadedProgram program = Build(*file, summary.unsupported_ops, ops);
  return Reading{std::move(summary), std::move(program)};
}

absl::StatusOr<Reading> ReadText(std::string_view text, const phi::OpRegistry& ops) {
  PROA_ASSIGN_OR_RETURN(auto program, ir::Parse(text, ops, /*locate_by_line=*/true));
  ModelSummary summary{.format = "text IR",
                       .inputs = Listed<ir::DataOp>(*program),
                       .parameters = Listed<ir::ParameterOp>(*program)};
  program->body().Walk(
      [&](const ir::Operation* op) { ++summary.op_counts[std::string(op->name())]; });
  PROA_RETURN_IF_ERROR(CheckOpCount(summary));
  return Reading{std::move(summary), std::move(program)};
}

void ForceIsTest(LegacyFile& file) {
  for (LegacyBlock& block : file.blocks) {
    for (LegacyOp& op : block.ops) {
      std::erase_if(op.attributes, [](const SavedAttribute& old) { return old.name == "is_test"; });
      // An op that has no such attribute ignores it.
      op.attributes.push_back({.name = "is_test", .value = phi::Scalar(true)});
    }
  }
}

absl::StatusOr<Reading> Read(std::string_view bytes, const phi::OpRegistry& ops,
                             const LoadOptions& options = {}) {
  PROA_ASSIGN_OR_RETURN(const FileKind kind, KindOfProgram(bytes));
  const phi::PieceBudget budget(std::ssize(bytes));
  if (kind == FileKind::kLegacyProgram) {
    absl::StatusOr<LegacyFile> file = ParseLegacyFile(bytes);
    if (file.ok() && options.force_is_test) ForceIsTest(*file);
    return ReadSaved(file, ops);
  }
  if (kind == FileKind::kJson) return ReadSaved(ParsePirFile(WithoutByteOrderMark(bytes)), ops);
  if (!options.input_dims.empty()) return Invalid("text IR takes only the sizes that it declares");
  return ReadText(WithoutByteOrderMark(bytes), ops);
}

// Importing folds no size into an op, so the types are all that has to change.
absl::Status SetInputDims(ir::Program& program, const LoadOptions& options) {
  if (options.input_dims.empty()) return absl::OkStatus();
  const std::vector<ir::DataOp> inputs = ir::TopLevel<ir::DataOp>(program);
  if (inputs.size() != options.input_dims.size()) {
    return Invalid("the model takes ", inputs.size(), " inputs, not ", options.input_dims.size());
  }
  for (const ir::Operation* operation : program.body()) {
    if (options.check_only && operation->region_count() > 0) return absl::OkStatus();
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    phi::TensorMeta meta = inputs[i].out().meta();
    if (meta.ranked) meta.dims = options.input_dims[i];
    inputs[i].out().set_type(std::move(meta));
  }
  return ir::InferTypes(program.body());
}

LoadedProgram LoadProgram(std::string_view bytes, const phi::OpRegistry& ops,
                          const LoadOptions& options) {
  PROA_ASSIGN_OR_RETURN(Reading reading, Read(bytes, ops, options));
  PROA_RETURN_IF_ERROR(reading.program.status());
  std::set<std::string_view> names;
  for (const ModelSummary::Tensor& input : reading.summary.inputs) {
    if (!names.insert(input.name).second) return Invalid("two inputs are named '", input.name, "'");
  }
  PROA_RETURN_IF_ERROR(SetInputDims(**reading.program, options));
  return std::move(reading.program);
}

// The name comes from the program, and so is untrusted. It may have folders of its own.
absl::StatusOr<ByteStream> OpenParameter(const fs::path& folder, std::string_view name,
                                         const LoadOptions& options) {
  const fs::path relative(name);
  if (name.empty() || absl::StrContains(name, '\0') || relative.is_absolute() ||
      std::ranges::count(relative, fs::path("..")) > 0) {
    return Invalid("its name must be that of a file within the model's folder");
  }
  return Open(folder / relative, options);
}

// Whether to look for a file for each parameter, now that the one for all of them is missing. A
// file that the caller chose must be there.
bool HasSeparateParameters(const ModelFiles& files, std::string_view first_name,
                           const LoadOptions& options) {
  if (files.parameters != WithParameters(files.program).parameters) return false;
  return files.program.stem() == "__model__" ||
         OpenParameter(files.program.parent_path(), first_name, options).ok();
}

absl::Status LoadParameters(const ModelFiles& files, const LoadOptions& options,
                            ir::Program& program) {
  const std::vector<ir::ParameterOp> parameters = ir::TopLevel<ir::ParameterOp>(program);
  // Optimized text IR holds its weights as constants, and may lie beside the file they came from.
  if (parameters.empty()) return absl::OkStatus();
  const std::string name = files.parameters.empty() ? "the parameters" : files.parameters.string();
  absl::StatusOr<ByteStream> stream = Open(files.parameters, options);
  if (stream.ok()) return InFile(name, ReadParameters(*stream, program));
  if (absl::IsNotFound(stream.status()) &&
      HasSeparateParameters(files, parameters[0].attrs().name, options)) {
    const auto open = [&](std::string_view parameter) {
      return OpenParameter(files.program.parent_path(), parameter, options);
    };
    return InFile(absl::StrCat(files.program.string(), ", with no ",
                               files.parameters.filename().string(), " beside it"),
                  ReadSeparateParameters(open, program));
  }
  return InFile(name, {stream.status().code(),
                       absl::StrCat(stream.status().message(), "; the model has ",
                                    parameters.size(), " parameters, which this file must hold")});
}

}  // namespace

LoadedProgram LoadModel(const ModelFiles& files, const phi::OpRegistry& ops,
                        const LoadOptions& options) {
  const absl::StatusOr<std::string> bytes = ReadProgramFile(files.program, options);
  LoadedProgram program = bytes.ok() ? LoadProgram(*bytes, ops, options) : bytes.status();
  PROA_RETURN_IF_ERROR(InFile(files.program.string(), program.status()));
  if (!options.check_only) PROA_RETURN_IF_ERROR(LoadParameters(files, options, **program));
  return program;
}

LoadedProgram LoadModelFromMemory(std::string_view program, std::string_view parameters,
                                  const phi::OpRegistry& ops, const LoadOptions& options) {
  LoadedProgram loaded = LoadProgram(program, ops, options);
  PROA_RETURN_IF_ERROR(InFile("the program", loaded.status()));
  if (options.check_only) return loaded;
  ByteStream stream(parameters);
  PROA_RETURN_IF_ERROR(InFile("the parameters", ReadParameters(stream, **loaded)));
  return loaded;
}

absl::StatusOr<ModelSummary> SummarizeModel(const fs::path& program, const phi::OpRegistry& ops) {
  const absl::StatusOr<std::string> bytes = ReadProgramFile(program);
  absl::StatusOr<Reading> reading = bytes.ok() ? Read(*bytes, ops) : bytes.status();
  PROA_RETURN_IF_ERROR(InFile(program.string(), reading.status()));
  if (reading->program.ok()) reading->summary.outputs = Listed<ir::FetchOp>(**reading->program);
  return std::move(reading->summary);
}

}  // namespace proa::formats
