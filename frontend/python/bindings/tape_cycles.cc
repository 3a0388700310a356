#include "proa/frontend/python/bindings/tape_cycles.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <ranges>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/view_group.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;

// Collections of young objects are frequent, so they leave the far end of a long tape to a full
// one.
constexpr size_t kMaxYoungObjects = 4096;
constexpr int kOldestGeneration = 2;

// The GIL guards these.
int64_t held_callbacks = 0;
int64_t collection = 0;  // Changes as each one starts and stops.

struct Shadow {
  // A shadow is valid for one collection, and only while the object has the owners that were
  // counted: a finalizer may give it another. After that, what it refers to counts as reachable.
  bool IsTrue() const { return made_in == collection && object.use_count() == owners; }

  std::weak_ptr<const void> object;
  int64_t owners = 0;
  int64_t made_in = collection;
  PyObject* function = nullptr;  // If the object is a Callback, which has the reference.
  // The shadows of what it owns. In a list, since Python frees nested ones without deep recursion.
  nb::list owned;
};

int TraverseShadow(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  const Shadow& shadow = *nb::inst_ptr<Shadow>(self);
  if (!shadow.IsTrue()) return 0;
  Py_VISIT(shadow.function);
  Py_VISIT(shadow.owned.ptr());
  return 0;
}

// Finds the objects that some Tensors own between them. It runs no Python code until CastShadows.
class Census {
 public:
  explicit Census(size_t limit) : limit_(limit) {}

  void AddTensor(nb::handle tensor) {
    const auto& state = OperandOf(tensor).state();
    const eager::Variable* variable = eager::AsVariable(OperandOf(tensor));
    if (variable == nullptr) return;
    tensors_.emplace_back(tensor, variable);
    Count(state, variable);
  }

  void Run() {
    for (size_t i = 0; i < owned_.size() && i < limit_; ++i) {
      std::visit([&](auto* object) { CountParts(*object); }, Object(owned_[i].object));
      owned_[i].parts = std::exchange(parts_, {});
    }
  }

  // Only what leads to a function gets one.
  void CastShadows() {
    absl::flat_hash_map<const void*, nb::object> shadows;
    // An object comes after all of its owners.
    for (const Entry& each : std::views::reverse(owned_)) {
      PyObject* const* function = std::get_if<PyObject*>(&each.object);
      const auto has_shadow = [&](const void* part) { return shadows.contains(part); };
      if (function == nullptr && std::ranges::none_of(each.parts, has_shadow)) continue;
      Shadow shadow{.object = each.weak,
                    .owners = each.owners,
                    .function = function == nullptr ? nullptr : *function};
      for (const void* part : each.parts) {
        if (has_shadow(part)) shadow.owned.append(shadows.at(part));
      }
      shadows[each.key] = nb::cast(std::move(shadow));
    }
    for (const auto& [tensor, variable] : tensors_) {
      if (const auto found = shadows.find(variable); found != shadows.end()) {
        SetShadow(tensor, found->second);
      }
    }
  }

 private:
  using Object =
      std::variant<const eager::Variable*, const eager::ViewGroup*, const eager::Node*, PyObject*>;

  struct Entry {
    const void* key;
    Object object;
    std::weak_ptr<const void> weak;
    int64_t owners;
    std::vector<const void*> parts;
  };

  template <typename Owner, typename T>
  void Count(const std::shared_ptr<Owner>& owner, T* object) {
    if (object == nullptr || ++found_[object] != owner.use_count()) return;
    owned_.push_back({object, object, owner, owner.use_count()});
  }

  template <typename T>
  void CountPart(const std::shared_ptr<T>& part) {
    parts_.push_back(part.get());
    Count(part, part.get());
  }

  // One function may be held many times, each with a reference of its own. Nothing on the tape
  // shares a Callback, so one with a second owner is being called.
  void CountCallback(const Callback& callback) {
    if (callback.use_count() != 1) return;
    parts_.push_back(&callback);
    owned_.push_back({&callback, callback.get(), callback, 1});
  }

  void CountParts(const eager::Variable& variable) {
    variable.VisitNodes([&](const std::shared_ptr<eager::Node>& node) { CountPart(node); });
    CountPart(variable.group());
  }

  void CountParts(const eager::ViewGroup& group) { CountPart(group.history().node); }

  void CountParts(const eager::Node& node) {
    for (const eager::Edge& input : node.inputs()) CountPart(input.node);
    node.VisitHooks([&](const eager::Hook& hook) {
      if (const auto* python = hook.target<PythonHook>()) CountCallback(python->function);
    });
    node.VisitSaved([&](const eager::SavedTensor& saved) {
      if (const auto* python = saved.unpacker().target<PythonUnpacker>()) {
        CountCallback(python->function);
      }
    });
    if (const auto* python = dynamic_cast<const CallbackNode*>(&node)) {
      CountCallback(python->callback());
    }
  }

  void CountParts(const PyObject& /*function*/) {}

  size_t limit_;
  std::vector<std::pair<nb::handle, const eager::Variable*>> tensors_;
  absl::flat_hash_map<const void*, int64_t> found_;  // How many owners of each.
  std::vector<Entry> owned_;                         // Those with all their owners found.
  std::vector<const void*> parts_;                   // Of the object that is being looked into.
};

void OnCollection(const nb::str& phase, const nb::dict& info) {
  ++collection;
  if (held_callbacks == 0 || std::string_view(phase.c_str()) != "start") return;
  const int generation = nb::cast<int>(info["generation"]);
  const nb::object get_objects = nb::module_::import_("gc").attr("get_objects");
  std::vector<nb::list> generations;
  for (int i = 0; i <= generation; ++i) generations.emplace_back(get_objects(i));
  Census census(generation < kOldestGeneration ? kMaxYoungObjects
                                               : std::numeric_limits<size_t>::max());
  for (const nb::list& objects : generations) {
    for (const nb::handle object : objects) {
      if (IsTensor(object)) census.AddTensor(object);
    }
  }
  census.Run();
  census.CastShadows();
}

}  // namespace

Callback Hold(nb::callable function) {
  ++held_callbacks;
  return {function.release().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            --held_callbacks;
            Py_DECREF(held);
          }};
}

phi::Operand AsGradient(std::string_view source, nb::handle result) {
  if (result.is_none()) return {};
  if (!IsTensor(result)) {
    RaiseWrongType(absl::StrCat("the gradient from ", source), "a Tensor or None", result);
  }
  return OperandOf(result);
}

phi::Operand PythonHook::operator()(const phi::Operand& grad) const {
  if (takes_gradient) return AsGradient("a hook", nb::handle(function.get())(Wrap(grad)));
  nb::handle(function.get())();
  return {};
}

phi::Operand PythonUnpacker::operator()() const {
  const nb::object result = nb::handle(function.get())();
  if (!IsTensor(result)) RaiseWrongType("what unpack_hook gives", "a Tensor", result);
  return OperandOf(result);
}

void WatchCollections(nb::module_& module) {
  static const std::array<PyType_Slot, 2> kSlots = {Slot(Py_tp_traverse, TraverseShadow)};
  const nb::class_<Shadow> type(module, "_Shadow", nb::type_slots(kSlots.data()));
  nb::module_::import_("gc").attr("callbacks").attr("append")(nb::cpp_function(OnCollection));
}

}  // namespace proa::python
