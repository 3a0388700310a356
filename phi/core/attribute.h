// An op's attribute in the form that importers, printers and bindings share. Rules and kernels read
// the generated structs instead.
//
// The set of types is open. A struct becomes an attribute by being a RecordType or a CustomType.

#ifndef PROA_PHI_CORE_ATTRIBUTE_H_
#define PROA_PHI_CORE_ATTRIBUTE_H_

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/scalar.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// Attributes by name, which text IR writes as `{groups=2, strides=[1, 1]}`. Immutable, and cheap to
// copy.
class Record {
 public:
  struct Field;

  explicit Record(std::vector<Field> fields);
  Record() = default;

  absl::Span<const Field> fields() const;

 private:
  std::shared_ptr<const std::vector<Field>> fields_;
};

// A struct whose fields are attributes. An op can also have a list of them.
template <typename T>
concept RecordType = requires(const T& value, const Record& record) {
  { value.ToRecord() } -> std::same_as<Record>;
  { T::FromRecord(record) } -> std::same_as<absl::StatusOr<T>>;
};

// A type with a notation of its own, which text IR writes in quotes. Nothing else uses the text.
template <typename T>
concept CustomType = requires(const T& value, std::string_view text) {
  { value.ToString() } -> std::same_as<std::string>;
  { T::Parse(text) } -> std::same_as<absl::StatusOr<T>>;
  { value.Hash() } -> std::same_as<size_t>;
  { value == value } -> std::same_as<bool>;
};

// A value of any CustomType. Immutable, and cheap to copy.
class CustomValue {
 public:
  template <CustomType T>
  static CustomValue Of(T value) {
    return CustomValue(kMethods<T>, std::make_shared<const T>(std::move(value)));
  }

  // Null if the value has another type.
  template <CustomType T>
  const T* get() const {
    return methods_ == &kMethods<T> ? static_cast<const T*>(value_.get()) : nullptr;
  }
  std::string ToString() const { return methods_->print(value_.get()); }
  size_t Hash() const { return methods_->hash(value_.get()); }

  friend bool operator==(const CustomValue& a, const CustomValue& b) {
    return a.methods_ == b.methods_ && a.methods_->equal(a.value_.get(), b.value_.get());
  }

 private:
  struct Methods {
    std::string (*print)(const void*);
    size_t (*hash)(const void*);
    bool (*equal)(const void*, const void*);
  };
  // Its address stands for the type.
  template <typename T>
  static constexpr Methods kMethods = {
      [](const void* a) { return static_cast<const T*>(a)->ToString(); },
      [](const void* a) { return static_cast<const T*>(a)->Hash(); },
      [](const void* a, const void* b) {
        return *static_cast<const T*>(a) == *static_cast<const T*>(b);
      }};

  CustomValue(const Methods& methods, std::shared_ptr<const void> value)
      : methods_(&methods), value_(std::move(value)) {}

  const Methods* methods_;
  std::shared_ptr<const void> value_;
};

using Attribute = std::variant<Scalar, std::vector<Scalar>, std::string, DType, Tensor, Record,
                               std::vector<Record>, CustomValue>;

struct Record::Field {
  std::string name;
  Attribute value;
};

// Each takes a number of any width that fits, as the widths in files vary with Paddle's version.
absl::Status FromAttribute(const Attribute& attribute, bool& field);
absl::Status FromAttribute(const Attribute& attribute, int32_t& field);
absl::Status FromAttribute(const Attribute& attribute, int64_t& field);
absl::Status FromAttribute(const Attribute& attribute, float& field);
absl::Status FromAttribute(const Attribute& attribute, double& field);
absl::Status FromAttribute(const Attribute& attribute, Scalar& field);
absl::Status FromAttribute(const Attribute& attribute, std::string& field);
absl::Status FromAttribute(const Attribute& attribute, DType& field);
absl::Status FromAttribute(const Attribute& attribute, Tensor& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<int64_t>& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<double>& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<Scalar>& field);
absl::Status FromAttribute(const Attribute& attribute, Record& field);
absl::Status FromAttribute(const Attribute& attribute, std::vector<Record>& field);

template <RecordType T>
absl::Status FromAttribute(const Attribute& attribute, T& field) {
  Record record;
  if (absl::Status status = FromAttribute(attribute, record); !status.ok()) return status;
  absl::StatusOr<T> value = T::FromRecord(record);
  if (!value.ok()) return value.status();
  field = *std::move(value);
  return absl::OkStatus();
}

template <RecordType T>
absl::Status FromAttribute(const Attribute& attribute, std::vector<T>& field) {
  std::vector<Record> records;
  absl::Status status = FromAttribute(attribute, records);
  field.resize(records.size());
  for (size_t i = 0; i < records.size(); ++i) status.Update(FromAttribute(records[i], field[i]));
  return status;
}

// Takes the value itself, or its text.
template <CustomType T>
absl::Status FromAttribute(const Attribute& attribute, T& field) {
  const auto* custom = std::get_if<CustomValue>(&attribute);
  if (custom != nullptr && custom->get<T>() != nullptr) {
    field = *custom->get<T>();
    return absl::OkStatus();
  }
  std::string text;
  if (absl::Status status = FromAttribute(attribute, text); !status.ok()) return status;
  absl::StatusOr<T> value = T::Parse(text);
  if (!value.ok()) return value.status();
  field = *std::move(value);
  return absl::OkStatus();
}

template <typename T>
Attribute ToAttribute(const T& field) {
  if constexpr (std::is_arithmetic_v<T>) {
    return Scalar(field);
  } else if constexpr (RecordType<T>) {
    return field.ToRecord();
  } else if constexpr (CustomType<T>) {
    return CustomValue::Of(field);
  } else {
    return field;
  }
}

template <typename T>
Attribute ToAttribute(const std::vector<T>& field) {
  if constexpr (RecordType<T>) {
    std::vector<Record> records;
    for (const T& value : field) records.push_back(value.ToRecord());
    return records;
  } else {
    return std::vector<Scalar>(field.begin(), field.end());
  }
}

// Equal to the bit: NaN is NaN, and 0.0 is not -0.0.
bool Identical(const Attribute& a, const Attribute& b);
// Equal for identical attributes.
size_t Hash(const Attribute& attribute);

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_ATTRIBUTE_H_
