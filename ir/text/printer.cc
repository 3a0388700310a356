#include "proa/ir/text/printer.h"

#include <array>
#include <charconv>
#include <complex>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/overload.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/ir/text/dims.h"
#include "proa/phi/core/dim_expression.h"

namespace proa::ir {
namespace {

using ::absl::StrAppend;
using ::absl::StrCat;

// The shortest text that reads back as the same number, and as a real.
template <typename T>
std::string RealText(T value) {
  std::array<char, 32> buffer{};
  const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

template <typename T>
std::string ElementText(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return StrCat(int64_t{value});
  } else if constexpr (IsComplex(phi::kDTypeOf<T>)) {
    return StrCat(RealText(value.real()), ", ", RealText(value.imag()));
  } else if constexpr (phi::kIsHalf<T>) {
    return RealText(static_cast<float>(value));
  } else {
    return RealText(value);
  }
}

std::string ScalarText(const phi::Scalar& scalar) {
  return std::visit([](auto value) { return ElementText(value); }, scalar.value());
}

std::string Quoted(std::string_view text) {
  return StrCat("\"", absl::Utf8SafeCEscape(text), "\"");
}

std::string TypeText(const Type& type, absl::FunctionRef<std::string(phi::Dim)> dim_text) {
  const auto append_dim = [&](std::string* out, phi::Dim dim) { *out += dim_text(dim); };
  const std::string tensors =
      absl::StrJoin(type.tensors(), ", ", [&](std::string* out, const phi::TensorInfo& tensor) {
        const phi::TensorMeta& meta = tensor.meta;
        StrAppend(out, ShortName(meta.dtype), "[",
                  meta.ranked ? absl::StrJoin(meta.dims, ",", append_dim) : "*", "]",
                  meta.layout == phi::Layout::kNhwc ? "@nhwc" : "");
      });
  return type.is_vector() ? StrCat("[", tensors, "]") : tensors;
}

// The dialect is left out where the bare name is sure to mean this op.
std::string OpName(const phi::OpDef& def) {
  const bool shadowed = def.name == "split" || def.name == "slice";
  const bool bare =
      def.dialect == "pd_op" || def.dialect == "cf" || (def.dialect == "builtin" && !shadowed);
  return bare ? std::string(def.name) : StrCat(def.dialect, ".", def.name);
}

class Printer {
 public:
  explicit Printer(const PrintOptions& options) : options_(options) {}

  std::string Run(const Program& program) && {
    for (const Operation* operation : program.body()) PrintOperation(*operation, "");
    return StrCat("proa ", version_, "\n", out_);
  }

 private:
  std::string Name(Value value) {
    return value ? StrCat("%", names_.try_emplace(value, names_.size()).first->second) : "_";
  }

  std::string Text(const Type& type) {
    return TypeText(type, [&](phi::Dim dim) {
      if (dim.is_symbol() && !IsVariable(dim)) version_ = 2;
      return DimText(dim, [&](phi::Dim variable) {
        const std::pair key(variable.table(), variable.symbol());
        return StrCat("?", variables_.try_emplace(key, variables_.size()).first->second);
      });
    });
  }

  std::string Text(const phi::Tensor& tensor) {
    std::string elements = "...";
    VisitDType(tensor.dtype(), [&]<typename T>() {
      if (tensor.numel() > options_.max_elements) return;
      elements = absl::StrJoin(tensor.values<T>(), ", ",
                               [](std::string* out, T value) { *out += ElementText(value); });
    });
    return StrCat(Text(Type(tensor.meta())), "{", elements, "}");
  }

  std::string Text(const phi::Record& record) {
    const auto append = [&](std::string* out, const phi::Record::Field& field) {
      StrAppend(out, field.name, "=", Text(field.value, ""));
    };
    return StrCat("{", absl::StrJoin(record.fields(), ", ", append), "}");
  }

  std::string Text(const phi::Attribute& attribute, std::string_view type) {
    return std::visit(absl::Overload{
                          [&](const phi::Scalar& scalar) {
                            return type == "f32" ? RealText(scalar.as<float>())
                                                 : ScalarText(scalar);
                          },
                          [](const std::vector<phi::Scalar>& list) {
                            const auto append = [](std::string* out, const auto& scalar) {
                              *out += ScalarText(scalar);
                            };
                            return StrCat("[", absl::StrJoin(list, ", ", append), "]");
                          },
                          [](const std::string& text) { return Quoted(text); },
                          [](phi::DType dtype) { return std::string(ShortName(dtype)); },
                          [&](const phi::Tensor& tensor) { return Text(tensor); },
                          [&](const phi::Record& record) { return Text(record); },
                          [&](const std::vector<phi::Record>& list) {
                            const auto append = [&](std::string* out, const phi::Record& record) {
                              *out += Text(record);
                            };
                            return StrCat("[", absl::StrJoin(list, ", ", append), "]");
                          },
                          [](const phi::CustomValue& custom) { return Quoted(custom.ToString()); },
                      },
                      attribute);
  }

  std::vector<std::string> Arguments(const Operation& operation) {
    std::vector<std::string> arguments;
    for (const Value operand : operation.operands()) arguments.push_back(Name(operand));
    while (!arguments.empty() && arguments.back() == "_") arguments.pop_back();
    const std::shared_ptr<void> defaults = operation.def().default_attrs();
    for (const phi::AttributeDef& def : operation.def().attributes) {
      const phi::Attribute value = operation.op().Get(def);
      if (def.required || !Identical(value, def.get(defaults.get()))) {
        arguments.push_back(StrCat(def.name, "=", Text(value, def.type)));
      }
    }
    return arguments;
  }

  void PrintOperation(const Operation& operation, const std::string& indent) {
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const Value result : operation.results()) {
      names.push_back(Name(result));
      types.push_back(Text(result.type()));
    }
    StrAppend(&out_, indent, absl::StrJoin(names, ", "), names.empty() ? "" : " = ",
              OpName(operation.def()), "(", absl::StrJoin(Arguments(operation), ", "), ")",
              types.empty() ? "" : " : ", absl::StrJoin(types, ", "));
    if (options_.locations && !operation.location().empty())
      StrAppend(&out_, " @", Quoted(operation.location()));
    for (int i = 0; i < operation.region_count(); ++i) PrintRegion(operation.region(i), indent);
    out_ += "\n";
  }

  void PrintRegion(const Block& block, const std::string& indent) {
    out_ += " {";
    for (int i = 0; i < block.argument_count(); ++i) {
      StrAppend(&out_, i == 0 ? " (" : ", ", Name(block.argument(i)), ": ",
                Text(block.argument(i).type()));
    }
    out_ += block.argument_count() > 0 ? ")\n" : "\n";
    for (const Operation* operation : block) PrintOperation(*operation, indent + "  ");
    StrAppend(&out_, indent, "}");
  }

  PrintOptions options_;
  std::string out_;
  absl::flat_hash_map<Value, size_t> names_;
  absl::flat_hash_map<std::pair<uint64_t, int64_t>, size_t> variables_;
  int version_ = 1;
};

}  // namespace

std::string Print(const Program& program, const PrintOptions& options) {
  return Printer(options).Run(program);
}

std::string ToString(const Type& type) {
  return TypeText(type, [](phi::Dim dim) { return StrCat(dim); });
}

}  // namespace proa::ir
