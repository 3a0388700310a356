// Op definitions, which tools/opgen writes from YAML. The set of ops is open: an op is known by the
// address of its OpDef.

#ifndef PROA_PHI_CORE_OP_H_
#define PROA_PHI_CORE_OP_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/log/absl_check.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "proa/phi/core/attribute.h"

namespace proa::phi {

class Op;
class Operand;  // A tensor that is concrete, or a value in a program. See Emitter.
class ShapeContext;

// One input or output of an op: empty if absent, one tensor, or a list.
using OperandList = absl::InlinedVector<Operand, 1>;
// One entry for each of an op's inputs or outputs.
using OperandLists = absl::InlinedVector<OperandList, 3>;

// An op in terms of others: one list for each of its outputs, of which optional ones may be empty.
using Decomposition = OperandLists (*)(const Op& op, absl::Span<const OperandList> inputs);

enum class Trait : uint8_t {
  // Each output element depends on the same element of each tensor input, after broadcasting.
  kElementwise,
  // Swapping its first two inputs does not change its outputs.
  kCommutative,
  // The first output is the first input's bytes under another shape, so it needs no memory.
  kView,
  // The kernel accepts one buffer as both its first input and its first output.
  kInPlace,
  // Reads the first input's shape and none of its elements.
  kShapeOnly,
  // An output's size depends on elements, so the kernel tells it (KernelArgs::Resize).
  kDataDependent,
  // Does more than compute its outputs from its inputs: never merged, folded or removed.
  kEffect,
  // Its decomposition is its definition, and runs in its place where no kernel takes it whole.
  kComposite,
  // Paddle's op also has the attribute `place`, which a saved program must give.
  kPlaced,
  // Part of the program's structure, with no shape rule or kernel. See ir::StructuralDef.
  kStructural,
};

template <typename... Traits>
constexpr uint32_t TraitSet(Traits... traits) {
  return (0U | ... | (1U << static_cast<int>(traits)));
}

enum class OperandKind : uint8_t {
  kTensor,
  kTensorList,
  // The mutable attributes: operands in the IR, which builders also take as literals.
  kIntArray,  // One integer tensor, or a list of them to be joined.
  kScalar,    // A tensor of one element.
};

// Where a legacy .pdmodel keeps an operand. For a mutable attribute the first one present counts.
struct LegacyOperand {
  std::string_view slot;       // Of one variable, or of all of a tensor list's.
  std::string_view list_slot;  // Of one variable for each element.
  std::string_view attribute;
};

struct OperandDef {
  std::string_view name;
  OperandKind kind = OperandKind::kTensor;
  // An input that may be absent, or an output that is not computed unless something uses it.
  bool optional = false;
  // The shape rule reads this input's elements, so they are needed before the op can be bound.
  bool decides_shape = false;
  DType literal_dtype = DType::kInt64;  // What a literal becomes, for a kScalar.
  LegacyOperand legacy;
  // For an output, the input whose storage Paddle's in-place form of the op overwrites, or -1.
  int overwrites = -1;
};

struct AttributeDef {
  std::string_view name;
  std::string_view type;  // As in the YAML, such as "f32" or "i64[]".
  bool required = false;  // It has no default.
  std::string_view legacy_name;
  // Its type in a PIR file, where Paddle checks the width; "none" if Paddle's op lacks it.
  std::string_view saved_type;
  Attribute (*get)(const void* attrs) = nullptr;
  absl::Status (*set)(void* attrs, const Attribute& value) = nullptr;
};

// How an op whose first output is a rank-4 image, or a list of them, runs with channels last. An
// elementwise op needs none.
struct LayoutDef {
  uint32_t images = 0;      // Bit i: input i holds images. None: the op has one layout.
  int axes = -1;            // The input that names axes of the images, or -1.
  std::string_view format;  // The attribute that is "NCHW" or "NHWC", if it has one.
  bool preferred = false;   // Channels last is faster, even with a transfer on each side.
};

struct OpDef {
  bool has(Trait trait) const { return (traits & TraitSet(trait)) != 0; }
  // Null if it has none of that name.
  const AttributeDef* FindAttribute(std::string_view attribute) const;

  std::string_view dialect;  // "pd_op" for Paddle's ops.
  std::string_view name;
  absl::Span<const OperandDef> inputs;
  absl::Span<const OperandDef> outputs;
  absl::Span<const AttributeDef> attributes;
  uint32_t traits = 0;
  // The input whose dtype picks the kernel; the first output's does if it is absent.
  int kernel_input = 0;
  // The op's type in a legacy .pdmodel, if a table is enough to translate it.
  std::string_view legacy_name;
  std::shared_ptr<void> (*default_attrs)() = nullptr;
  absl::Status (*shape_rule)(const void* attrs, ShapeContext& context) = nullptr;
  // A composite op's. Those of other ops are optional, and so are in a RuleRegistry.
  Decomposition decomposition = nullptr;
  LayoutDef layout;
};

// A generated struct of one op's attributes.
template <typename T>
concept OpAttrs = requires { static_cast<const OpDef&>(T::Def()); };

// An op with its attributes, such as `Conv2dAttrs{.groups = 2}`. Immutable and cheap to copy.
class Op {
 public:
  template <OpAttrs Attrs>
  Op(Attrs attrs)  // NOLINT(google-explicit-constructor): the struct names its op.
      : def_(&Attrs::Def()), attrs_(std::make_shared<Attrs>(std::move(attrs))) {}

  // From attributes by name. Those left out take their defaults; an unknown name is an error.
  static absl::StatusOr<Op> Create(
      const OpDef& def, absl::Span<const std::pair<std::string_view, Attribute>> attributes);

  const OpDef& def() const { return *def_; }
  std::string_view name() const { return def_->name; }
  Attribute Get(const AttributeDef& attribute) const { return attribute.get(attrs_.get()); }
  // This op with one attribute changed.
  absl::StatusOr<Op> With(std::string_view attribute, const Attribute& value) const;

  // Another op, with those of this one's attributes that it has too.
  absl::StatusOr<Op> As(const OpDef& other) const;

  template <OpAttrs Attrs>
  bool is() const {
    return def_ == &Attrs::Def();
  }
  template <OpAttrs Attrs>
  const Attrs& as() const {
    ABSL_CHECK(is<Attrs>());
    return *static_cast<const Attrs*>(attrs_.get());
  }
  const void* attrs() const { return attrs_.get(); }

  // The same op with identical attributes.
  friend bool operator==(const Op& a, const Op& b);
  size_t Hash() const;

 private:
  Op(const OpDef& def, std::shared_ptr<const void> attrs) : def_(&def), attrs_(std::move(attrs)) {}

  const OpDef* def_;
  std::shared_ptr<const void> attrs_;
};

// For the code that defines ops.
template <typename Attrs>
std::shared_ptr<void> DefaultAttrs() {
  return std::make_shared<Attrs>();
}

template <typename Attrs, auto kField>
constexpr AttributeDef DefineAttribute(std::string_view name, std::string_view type, bool required,
                                       std::string_view legacy_name = {},
                                       std::string_view saved_type = {}) {
  return {name,
          type,
          required,
          legacy_name,
          saved_type.empty() ? type : saved_type,
          [](const void* attrs) { return ToAttribute(static_cast<const Attrs*>(attrs)->*kField); },
          [](void* attrs, const Attribute& value) {
            return FromAttribute(value, static_cast<Attrs*>(attrs)->*kField);
          }};
}

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_OP_H_
