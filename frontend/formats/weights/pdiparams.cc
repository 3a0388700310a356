#include "proa/frontend/formats/weights/pdiparams.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "proa/frontend/formats/io/file_kind.h"
#include "proa/frontend/formats/weights/quantized.h"
#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

using ::proa::phi::TensorMeta;

constexpr std::string_view kWrongFile = "; these are probably another model's parameters";
constexpr uint32_t kMaxDescBytes = 1024;

template <typename T>
absl::StatusOr<T> ReadNumber(ByteStream& stream) {
  T number = 0;
  PROA_RETURN_IF_ERROR(stream.Read(&number, sizeof(number)));
  return number;
}

// The first record's also tells whether this is a .pdiparams file at all.
absl::Status ReadVersion(ByteStream& stream, bool first) {
  PROA_ASSIGN_OR_RETURN(const std::string version, stream.ReadString(4));
  if (version == std::string(4, '\0')) return absl::OkStatus();
  if (!first) return Invalid("the file is damaged: a record's version must be 0");
  PROA_ASSIGN_OR_RETURN(const std::string more, stream.ReadUpTo(kIdentifyingBytes));
  return Invalid("expected a .pdiparams record, but the file is ",
                 Identify(version + more).description);
}

absl::StatusOr<TensorMeta> ReadRecordHeader(ByteStream& stream, bool first) {
  PROA_RETURN_IF_ERROR(ReadVersion(stream, first));
  PROA_ASSIGN_OR_RETURN(const uint64_t lod_levels, ReadNumber<uint64_t>(stream));
  for (uint64_t level = 0; level < lod_levels; ++level) {
    PROA_ASSIGN_OR_RETURN(const uint64_t length, ReadNumber<uint64_t>(stream));
    PROA_RETURN_IF_ERROR(stream.ReadString(length).status());
  }
  PROA_RETURN_IF_ERROR(ReadVersion(stream, false));
  PROA_ASSIGN_OR_RETURN(const uint32_t length, ReadNumber<uint32_t>(stream));
  if (length > kMaxDescBytes) {
    return Invalid("the file is damaged: a tensor's description takes ", length, " bytes");
  }
  PROA_ASSIGN_OR_RETURN(const std::string description, stream.ReadString(length));
  return ParseTensorDesc(description);
}

// Paddle's quantizer stores some parameters otherwise than it declares them: scales of [n] as
// [1,n], or one with no dims; and the levels of float32 weights as int8.
bool IsQuantizersForm(const TensorMeta& stored, const TensorMeta& declared) {
  if (stored.dtype == phi::DType::kInt8 && declared.dtype == phi::DType::kFloat32)
    return SameShape(stored, declared);
  return stored.dtype == declared.dtype && declared.has_rank(1) &&
         stored.numel() == declared.numel() &&
         (stored.has_rank(0) || (stored.has_rank(2) && stored.dims[0] == 1));
}

absl::StatusOr<phi::Tensor> ReadAs(phi::DType dtype, ByteStream& stream, phi::DType stored,
                                   const phi::Shape& shape) {
  PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, stream.ReadTensor(stored, shape));
  if (stored == dtype) return tensor;
  PROA_ASSIGN_OR_RETURN(phi::Tensor wide, phi::Tensor::Allocate(dtype, shape));
  std::ranges::copy(tensor.values<const int8_t>(), wide.data<float>());
  return wide;
}

absl::StatusOr<phi::Tensor> ReadRecord(ByteStream& stream, const TensorMeta& expected, bool first,
                                       bool quantized) {
  if (stream.remaining() == 0) {
    return Invalid("the file ends before it, so it is truncated or belongs to another model");
  }
  PROA_ASSIGN_OR_RETURN(const TensorMeta stored, ReadRecordHeader(stream, first));
  const std::optional<phi::Shape> shape = stored.shape();
  if (const auto declared = expected.shape();
      quantized && declared && IsQuantizersForm(stored, expected))
    return ReadAs(expected.dtype, stream, stored.dtype, *declared);
  if (!shape || stored.dtype != expected.dtype || !SameShape(stored, expected)) {
    return Invalid("the program needs ", expected.dtype, " ", expected.ShapeString(),
                   ", but the file holds ", stored.dtype, " ", stored.ShapeString(), kWrongFile);
  }
  return stream.ReadTensor(stored.dtype, *shape);
}

absl::StatusOr<phi::Tensor> ReadOnlyRecord(absl::StatusOr<ByteStream> stream,
                                           const TensorMeta& expected, bool quantized) {
  PROA_RETURN_IF_ERROR(stream.status());
  PROA_ASSIGN_OR_RETURN(phi::Tensor tensor,
                        ReadRecord(*stream, expected, /*first=*/true, quantized));
  PROA_ASSIGN_OR_RETURN(const std::string extra, stream->ReadUpTo(1));
  if (!extra.empty()) return Invalid("the file goes on after its one record", kWrongFile);
  return tensor;
}

using Expected = std::map<std::string_view, const TensorMeta*>;

absl::StatusOr<Expected> ParametersOf(const ir::Program& program) {
  Expected expected;
  for (const ir::ParameterOp op : ir::TopLevel<ir::ParameterOp>(program)) {
    const auto entry = expected.try_emplace(op.attrs().name, &op.out().meta()).first;
    if (*entry->second != op.out().meta()) {
      return Invalid("the program gives parameter '", entry->first, "' two types");
    }
  }
  return expected;
}

}  // namespace

absl::Status ReadSeparateParameters(
    absl::FunctionRef<absl::StatusOr<ByteStream>(std::string_view)> open, ir::Program& program) {
  PROA_ASSIGN_OR_RETURN(const Expected expected, ParametersOf(program));
  const bool quantized = FindQuantization(program) != nullptr;
  for (const auto& [name, meta] : expected) {
    absl::StatusOr<phi::Tensor> tensor = ReadOnlyRecord(open(name), *meta, quantized);
    if (!tensor.ok()) {
      return WithContext(tensor.status(), absl::StrCat("the file of parameter '", name, "'"));
    }
    program.parameters().insert_or_assign(std::string(name), *std::move(tensor));
  }
  return absl::OkStatus();
}

absl::Status ReadParameters(ByteStream& stream, ir::Program& program) {
  PROA_ASSIGN_OR_RETURN(const Expected expected, ParametersOf(program));
  const bool quantized = FindQuantization(program) != nullptr;
  size_t count = 0;
  for (const auto& [name, meta] : expected) {
    absl::StatusOr<phi::Tensor> tensor = ReadRecord(stream, *meta, count++ == 0, quantized);
    if (!tensor.ok()) {
      return WithContext(tensor.status(), absl::StrCat("parameter '", name, "' (", count, " of ",
                                                       expected.size(), ")"));
    }
    program.parameters().insert_or_assign(std::string(name), *std::move(tensor));
  }
  PROA_ASSIGN_OR_RETURN(const std::string extra, stream.ReadUpTo(1));
  if (extra.empty()) return absl::OkStatus();
  return Invalid("the file goes on after the program's ", count, " parameters", kWrongFile);
}

}  // namespace proa::formats
