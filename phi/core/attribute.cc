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

constexpr std::array<std::string_view, 5> kKinds = {"a number", "a list", "a string", "a dtype",
                                                    "a tensor"};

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

}  // namespace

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

bool Identical(const Attribute& a, const Attribute& b) {
  if (a.index() != b.index()) return false;
  if (const auto* scalar = std::get_if<Scalar>(&a))
    return Bits(*scalar) == Bits(std::get<Scalar>(b));
  if (const auto* list = std::get_if<std::vector<Scalar>>(&a)) {
    return std::ranges::equal(*list, std::get<std::vector<Scalar>>(b), {}, Bits, Bits);
  }
  return a == b;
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
                        [](const auto& other) { return absl::HashOf(other); },
                    },
                    attribute);
}

}  // namespace proa::phi
