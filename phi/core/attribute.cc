#include "proa/phi/core/attribute.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/hash/hash.h"
#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Attribute>> kKinds = {
    "a number", "a list",   "a string",          "a dtype",
    "a tensor", "a record", "a list of records", "a value of another type"};

template <typename T>
absl::Status Exactly(const Attribute& attribute, T& field) {
  const T* value = std::get_if<T>(&attribute);
  if (value == nullptr) {
    return Invalid("must be ", kKinds[Attribute(T{}).index()], ", but is ",
                   kKinds[attribute.index()]);
  }
  field = *value;
  return absl::OkStatus();
}

template <typename T>
absl::Status Number(const Attribute& attribute, T& field) {
  Scalar scalar;
  PROA_RETURN_IF_ERROR(Exactly(attribute, scalar));
  field = scalar.as<T>();
  if (std::is_integral_v<T> && static_cast<double>(field) != scalar.as<double>()) {
    return Invalid("must fit ", kDTypeOf<T>, ", but is ", scalar.as<double>());
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Numbers(const Attribute& attribute, std::vector<T>& field) {
  std::vector<Scalar> scalars;
  PROA_RETURN_IF_ERROR(Exactly(attribute, scalars));
  field.resize(scalars.size());
  for (size_t i = 0; i < scalars.size(); ++i) PROA_RETURN_IF_ERROR(Number(scalars[i], field[i]));
  return absl::OkStatus();
}

std::pair<size_t, int64_t> Bits(const Scalar& scalar) {
  const double* real = std::get_if<double>(&scalar.value());
  return {scalar.value().index(),
          real != nullptr ? std::bit_cast<int64_t>(*real) : scalar.as<int64_t>()};
}

bool SameFields(const Record& a, const Record& b) {
  return std::ranges::equal(a.fields(), b.fields(), [](const auto& x, const auto& y) {
    return x.name == y.name && Identical(x.value, y.value);
  });
}

size_t HashFields(const Record& record) {
  size_t hash = 0;
  for (const auto& [name, value] : record.fields()) hash = absl::HashOf(hash, name, Hash(value));
  return hash;
}

}  // namespace

Record::Record(std::vector<Field> fields)
    : fields_(std::make_shared<const std::vector<Field>>(std::move(fields))) {}

absl::Span<const Record::Field> Record::fields() const {
  return fields_ == nullptr ? absl::Span<const Field>() : *fields_;
}

absl::Status FromAttribute(const Attribute& attribute, bool& field) {
  return Number(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, int32_t& field) {
  return Number(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, int64_t& field) {
  return Number(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, float& field) {
  return Number(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, double& field) {
  return Number(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, Scalar& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, std::string& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, DType& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, Tensor& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, std::vector<int64_t>& field) {
  return Numbers(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, std::vector<double>& field) {
  return Numbers(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, std::vector<Scalar>& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, Record& field) {
  return Exactly(attribute, field);
}
absl::Status FromAttribute(const Attribute& attribute, std::vector<Record>& field) {
  // The text of an empty list does not tell what it is a list of.
  const auto* numbers = std::get_if<std::vector<Scalar>>(&attribute);
  if (numbers == nullptr || !numbers->empty()) return Exactly(attribute, field);
  field.clear();
  return absl::OkStatus();
}

bool Identical(const Attribute& a, const Attribute& b) {
  if (a.index() != b.index()) return false;
  if (const auto* scalar = std::get_if<Scalar>(&a))
    return Bits(*scalar) == Bits(std::get<Scalar>(b));
  if (const auto* list = std::get_if<std::vector<Scalar>>(&a)) {
    return std::ranges::equal(*list, std::get<std::vector<Scalar>>(b), {}, Bits, Bits);
  }
  return std::visit(
      absl::Overload{
          [&](const Record& record) { return SameFields(record, std::get<Record>(b)); },
          [&](const std::vector<Record>& list) {
            return std::ranges::equal(list, std::get<std::vector<Record>>(b), SameFields);
          },
          [&]<typename T>(const T& other) { return other == std::get<T>(b); },
      },
      a);
}

size_t Hash(const Attribute& attribute) {
  return std::visit(absl::Overload{
                        [](const Scalar& scalar) { return absl::HashOf(Bits(scalar)); },
                        [](const std::vector<Scalar>& list) {
                          size_t hash = 0;
                          for (const Scalar& scalar : list) hash = absl::HashOf(hash, Bits(scalar));
                          return hash;
                        },
                        [](const Tensor& tensor) {
                          // The first bytes tell weights apart, without a pass over all of them.
                          const std::string_view start(reinterpret_cast<const char*>(tensor.raw()),
                                                       std::min<size_t>(tensor.bytes(), 512));
                          return absl::HashOf(tensor.dtype(), tensor.shape(), start);
                        },
                        [](const Record& record) { return HashFields(record); },
                        [](const std::vector<Record>& list) {
                          size_t hash = 0;
                          for (const Record& record : list)
                            hash = absl::HashOf(hash, HashFields(record));
                          return hash;
                        },
                        [](const CustomValue& custom) { return custom.Hash(); },
                        [](const auto& other) { return absl::HashOf(other); },
                    },
                    attribute);
}

}  // namespace proa::phi
