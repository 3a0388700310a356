#include "proa/phi/core/op.h"

#include <algorithm>
#include <vector>

#include "absl/hash/hash.h"
#include "proa/phi/core/status.h"

namespace proa::phi {

const AttributeDef* OpDef::FindAttribute(std::string_view attribute) const {
  const auto* found = std::ranges::find(attributes, attribute, &AttributeDef::name);
  return found == attributes.end() ? nullptr : found;
}

absl::StatusOr<Op> Op::Create(const OpDef& def,
                              absl::Span<const std::pair<std::string_view, Attribute>> attributes) {
  std::shared_ptr<void> attrs = def.default_attrs();
  for (const auto& [name, value] : attributes) {
    const AttributeDef* attribute = def.FindAttribute(name);
    if (attribute == nullptr) return Invalid("has no attribute '", name, "'");
    if (const absl::Status status = attribute->set(attrs.get(), value); !status.ok()) {
      return Invalid("attribute '", name, "' ", status.message());
    }
  }
  for (const AttributeDef& attribute : def.attributes) {
    const auto is_given = [&](const auto& given) { return given.first == attribute.name; };
    if (attribute.required && std::ranges::none_of(attributes, is_given)) {
      return Invalid("attribute '", attribute.name, "' is missing");
    }
  }
  return Op(def, std::move(attrs));
}

absl::StatusOr<Op> Op::With(std::string_view attribute, const Attribute& value) const {
  std::vector<std::pair<std::string_view, Attribute>> attributes;
  for (const AttributeDef& old : def_->attributes) attributes.emplace_back(old.name, Get(old));
  attributes.emplace_back(attribute, value);
  return Create(*def_, attributes);
}

absl::StatusOr<Op> Op::As(const OpDef& other) const {
  std::vector<std::pair<std::string_view, Attribute>> attributes;
  for (const AttributeDef& own : def_->attributes) {
    if (other.FindAttribute(own.name) != nullptr) attributes.emplace_back(own.name, Get(own));
  }
  return Create(other, attributes);
}

bool operator==(const Op& a, const Op& b) {
  return a.def_ == b.def_ && std::ranges::all_of(a.def_->attributes, [&](const auto& attribute) {
           return Identical(a.Get(attribute), b.Get(attribute));
         });
}

size_t Op::Hash() const {
  size_t hash = absl::HashOf(def_);
  for (const AttributeDef& attribute : def_->attributes) {
    hash = absl::HashOf(hash, phi::Hash(Get(attribute)));
  }
  return hash;
}

}  // namespace proa::phi
