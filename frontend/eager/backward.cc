#include "proa/frontend/eager/backward.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/eager/leaf.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_math.h"
#include "proa/phi/ops/manipulation_math.h"

namespace proa::eager {
namespace {

using Place = std::pair<const Node*, int>;

Place PlaceOf(const Edge& edge) { return {edge.node.get(), edge.output}; }

// As in Paddle, one element serves for one element, whatever the ranks.
phi::Operand Seed(const phi::Operand& given, const TensorSpec& spec) {
  const Array& array = Concrete(given).array();
  const bool are_single =
      array.numel() == 1 && std::ranges::all_of(spec.shape, [](int64_t size) { return size == 1; });
  return are_single && array.shape != spec.shape ? math::Reshape(given, spec.shape) : given;
}

// One pass over the part of the tape behind some outputs.
class Pass {
 public:
  // Without `accumulate`, it computes only what leads to the tensors given to Capture.
  Pass(bool accumulate, bool retain) : accumulate_(accumulate), retain_(retain) {
    if (CurrentTracer() != nullptr) {
      throw TracedValueError("the tape cannot be run backward while a program is being traced");
    }
  }

  void Capture(const Edge& edge) { captured_[PlaceOf(edge)]; }
  void Block(const Edge& edge) { blocked_.insert(PlaceOf(edge)); }
  // The gradients of captured tensors, which it gives up.
  std::vector<phi::Operand> Take(absl::Span<const Edge> edges) {
    std::vector<phi::Operand> grads;
    for (const Edge& edge : edges) grads.push_back(captured_[PlaceOf(edge)]);
    captured_.clear();
    return grads;
  }

  void Run(absl::Span<const phi::Operand> outputs, absl::Span<const phi::Operand> seeds) {
    if (!seeds.empty() && seeds.size() != outputs.size()) {
      throw Error(Invalid("backward: there are ", outputs.size(), " outputs, but ", seeds.size(),
                          " gradients for them"));
    }
    // These keep every node alive, whatever a hook does to the tensors.
    std::vector<Edge> roots;
    for (const phi::Operand& output : outputs) roots.push_back(Concrete(output).edge());
    for (size_t i = 0; i < roots.size(); ++i) {
      if (roots[i].node == nullptr) continue;
      Discover(roots[i].node.get());
      const TensorSpec& spec = roots[i].node->outputs()[roots[i].output];
      const bool seeded = !seeds.empty() && seeds[i];
      Send("backward's caller", roots[i],
           seeded ? Seed(seeds[i], spec) : FromTensor(math::Filled(1, spec.dtype, spec.shape)));
    }
    for (Node* node : std::views::reverse(order_)) Visit(*node);
  }

 private:
  struct State {
    Gradients grads;
    bool runs = false;  // Whether the gradient of any of its inputs is needed.
  };

  bool IsNeeded(const Edge& edge) const {
    if (edge.node == nullptr) return false;
    if (accumulate_) return true;
    const Place place = PlaceOf(edge);
    return captured_.contains(place) ||
           (!blocked_.contains(place) && states_.at(edge.node.get()).runs);
  }

  // Appends the nodes behind `root` to `order_`, each after all that it came from.
  void Discover(Node* root) {
    std::vector<std::pair<Node*, size_t>> path;
    if (states_.try_emplace(root).second) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [node, next] = path.back();
      if (next < node->inputs().size()) {
        Node* input = node->inputs()[next++].node.get();
        if (input != nullptr && states_.try_emplace(input).second) path.emplace_back(input, 0);
        continue;
      }
      states_[node].runs =
          accumulate_ ||
          std::ranges::any_of(node->inputs(), [&](const Edge& edge) { return IsNeeded(edge); });
      order_.push_back(node);
      path.pop_back();
    }
  }

  void Send(std::string_view source, const Edge& edge, phi::Operand grad) {
    edge.node->outputs()[edge.output].Fit(source, grad);
    Gradients& grads = states_.at(edge.node.get()).grads;
    grads.resize(edge.node->outputs().size());
    phi::Operand& sum = grads[edge.output];
    if (!sum) {
      sum = std::move(grad);
      return;
    }
    if (!GradEnabled() && !IsSoleOwner(sum)) std::swap(sum, grad);
    if (!GradEnabled() && IsSoleOwner(sum)) return AddInto(sum, grad);
    sum = math::Add(sum, grad);
  }

  // Shows the whole gradient of an output to all who asked, and returns what flows on.
  phi::Operand Observe(const Node& node, int output, phi::Operand grad) {
    // As in Paddle, a leaf's hooks concern only what is added to its own gradient.
    if (accumulate_ || dynamic_cast<const Leaf*>(&node) == nullptr) {
      grad = node.RunHooks(output, std::move(grad), /*keep=*/accumulate_);
    }
    node.outputs()[output].Fit("a hook", grad);
    if (accumulate_) return grad;
    const Place place = {&node, output};
    if (const auto found = captured_.find(place); found != captured_.end()) found->second = grad;
    return blocked_.contains(place) ? phi::Operand() : grad;
  }

  void Visit(Node& node) {
    State state = std::move(states_.at(&node));
    for (int i = 0; i < std::ssize(state.grads); ++i) {
      if (!state.grads[i] && accumulate_ && node.shows_zeros() && node.IsObserved(i)) {
        state.grads[i] = node.Zeros(i);
      }
      if (state.grads[i]) state.grads[i] = Observe(node, i, std::move(state.grads[i]));
    }
    if (!state.runs || std::ranges::none_of(state.grads, &phi::Operand::operator bool)) return;

    absl::InlinedVector<bool, 16> needed;
    for (const Edge& edge : node.inputs()) needed.push_back(IsNeeded(edge));
    const auto is_watched = [this](const Edge& edge) {
      return captured_.contains(PlaceOf(edge)) || blocked_.contains(PlaceOf(edge)) ||
             edge.node->IsObserved(edge.output);
    };
    Gradients results = node.Backward({absl::MakeSpan(state.grads), needed, retain_, is_watched});
    state.grads.clear();
    if (!retain_) node.Release();
    if (results.size() != needed.size()) {
      throw Error(Invalid(node.name(), ": its backward must give ", needed.size(),
                          " gradients, one for each input, but gives ", results.size()));
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (needed[i] && results[i]) Send(node.name(), node.inputs()[i], std::move(results[i]));
    }
  }

  bool accumulate_;
  bool retain_;
  absl::flat_hash_map<const Node*, State> states_;
  std::vector<Node*> order_;
  absl::flat_hash_map<Place, phi::Operand> captured_;
  absl::flat_hash_set<Place> blocked_;
};

}  // namespace

void Backward(absl::Span<const phi::Operand> outputs, absl::Span<const phi::Operand> seeds,
              bool retain_graph) {
  const GradMode no_grad(false);
  Pass(/*accumulate=*/true, retain_graph).Run(outputs, seeds);
}

std::vector<phi::Operand> Grad(absl::Span<const phi::Operand> outputs,
                               absl::Span<const phi::Operand> inputs, const GradOptions& options) {
  const GradMode mode(options.create_graph);
  Pass pass(/*accumulate=*/false, options.retain_graph.value_or(options.create_graph));
  std::vector<Edge> edges;
  for (const phi::Operand& input : inputs) pass.Capture(edges.emplace_back(Concrete(input).edge()));
  for (const phi::Operand& constant : options.no_grad_vars) pass.Block(Concrete(constant).edge());
  pass.Run(outputs, options.seeds);

  std::vector<phi::Operand> grads = pass.Take(edges);
  for (size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i] && !options.allow_unused) {
      throw Error(Invalid("grad: input ", i,
                          edges[i].node == nullptr ? " has stop_gradient set"
                                                   : " does not appear in the backward graph",
                          "; with allow_unused it gets no gradient"));
    }
  }
  // A rule may hand one gradient to several inputs, or pass a seed through; each result is its own.
  for (phi::Operand& grad : grads) {
    if (grad && !IsSoleOwner(grad)) grad = math::Assign(grad);
  }
  return grads;
}

bool HookHandle::Remove() {
  const std::shared_ptr<Node> node = node_.lock();
  return node != nullptr && node->RemoveHook(id_);
}

HookHandle RegisterHook(const phi::Operand& x, Hook hook) {
  const Edge edge = Concrete(x).edge();
  if (edge.node == nullptr) {
    throw Error(absl::FailedPreconditionError(
        "a hook cannot be registered on a tensor that has stop_gradient set"));
  }
  return {edge.node, edge.node->AddHook(edge.output, std::move(hook))};
}

HookHandle RegisterHookAfterAccumulation(const phi::Operand& x, Hook hook) {
  const Variable& variable = Concrete(x);
  if (!variable.is_leaf() || !variable.requires_grad()) {
    throw Error(Invalid("only a leaf that requires a gradient accumulates one, to be hooked"));
  }
  const Edge edge = variable.edge();
  return {edge.node, edge.node->AddHook(Leaf::kAccumulated, std::move(hook))};
}

}  // namespace proa::eager
