#include "proa/frontend/quantize/float_model.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/formats/weights/quantized.h"
#include "proa/frontend/inference/loader.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/passes/simplify/simplify.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/transformer_ops.h"

namespace proa::quantize {
namespace {

bool HidesMatmul(const ir::Operation& operation) {
  return operation.is<phi::LinearV2Attrs>() || operation.is<phi::FusedGemmEpilogueAttrs>() ||
         operation.is<phi::AddmmAttrs>();
}

absl::Status Simplify(ir::Program& program, const phi::KernelRegistry& kernels) {
  const passes::Target target = passes::Target::Cpu(kernels);
  std::vector<passes::Pass> all = {
      passes::PinLayouts(), passes::FreezeParameters(), passes::EliminateDeadCode(),
      passes::Decompose(inference::StandardRules(), {.only = HidesMatmul})};
  std::ranges::move(passes::Simplification(kernels), std::back_inserter(all));
  all.insert(all.end(), {passes::ExpandChannelOps(target), passes::FoldPadding(target),
                         passes::FoldAffine(target), passes::MergeBranches(target),
                         passes::FuseEpilogues(target), passes::FuseElementwise(target),
                         passes::FuseEpilogues(target), passes::EliminateDeadCode()});
  return RunPasses(all, program, {}).status();
}

bool MakesAChoice(const ir::Operation& operation) {
  const auto is_discrete = [](ir::Value result) {
    return result.used() && !std::ranges::all_of(result.type().tensors(), [](const auto& tensor) {
             return IsFloat(tensor.meta.dtype);
           });
  };
  return operation.region_count() > 0 || operation.def().has(phi::Trait::kDataDependent) ||
         std::ranges::any_of(operation.results(), is_discrete);
}

// Quantizing such a layer's input would take longer than it saves.
bool IsTooSmall(const passes::WeightMatrix& weights, const phi::TensorMeta& result) {
  constexpr int64_t kFewestMultiplyAdds = 1 << 16;
  int64_t rows = 1;
  bool is_known = true;
  for (int axis = 1; axis < result.rank(); ++axis) {
    is_known &= result.dims[axis].is_number();
    if (is_known) rows *= result.dims[axis].number();
  }
  const bool reads_pixels = weights.ins < 4 && weights.depth() < 64;
  return reads_pixels || (is_known && rows < kFewestMultiplyAdds / weights.depth());
}

class Survey {
 public:
  Survey(FloatModel& model, const phi::KernelRegistry& kernels)
      : model_(model), target_(passes::Target::Cpu(kernels)) {}

  void Visit(ir::Operation* operation) {
    if (operation->def().has(phi::Trait::kShapeOnly)) return;
    std::vector<ir::Value> inputs = operation->operands();
    for (int i = 0; i < operation->region_count(); ++i) {
      operation->region(i).Walk([&](const ir::Operation* inner) {
        std::ranges::copy(inner->operands(), std::back_inserter(inputs));
      });
    }
    const auto any_in = [&](const absl::flat_hash_set<ir::Value>& set) {
      return std::ranges::any_of(inputs, [&](ir::Value input) { return set.contains(input); });
    };
    const bool is_output = operation->is<ir::FetchAttrs>();
    if (any_in(after_choice_) || (any_in(smooth_) && (is_output || MakesAChoice(*operation)))) {
      const std::string name = is_output ? operation->op().as<ir::FetchAttrs>().name
                                         : absl::StrCat("an input of ", operation->Describe());
      for (const ir::Value input : inputs) AddProbe(input, name);
      for (const ir::Value result : operation->results()) after_choice_.insert(result);
    } else if (AddLayer(operation) || any_in(smooth_)) {
      for (const ir::Value result : operation->results()) smooth_.insert(result);
    }
  }

  // After the last visit.
  void MarkWatchedSites() {
    for (Site& site : model_.sites) {
      site.is_watched = site.value.all_users([&](const ir::Operation* user) {
        return user->result_count() > 0 && smooth_.contains(user->result());
      });
    }
  }

 private:
  void AddProbe(ir::Value value, const std::string& name) {
    if (!smooth_.contains(value) || std::ranges::count(model_.probes, value, &Probe::value) > 0)
      return;
    if (!value.type().is_vector()) return model_.probes.push_back({value, name});
    for (const ir::Value member : value.defining_op()->operands()) AddProbe(member, name);
  }

  bool AddLayer(ir::Operation* operation) {
    const auto linear =
        operation->result_count() == 1 ? passes::Linear::Of(operation->result()) : std::nullopt;
    const auto weights = linear ? passes::WeightMatrix::Of(*linear) : std::nullopt;
    if (!linear || !weights || ir::ConstantOf(linear->operands[0]) != nullptr ||
        IsTooSmall(*weights, operation->result().meta()) ||
        !passes::HasIntegerKernel(*linear, *weights, target_)) {
      return false;
    }
    const Site site{linear->operands[0], weights->input_axis};
    const auto found = std::ranges::find_if(model_.sites, [&](const Site& other) {
      return other.value == site.value && other.axis == site.axis;
    });
    model_.layers.push_back(
        {operation, *weights, static_cast<size_t>(found - model_.sites.begin())});
    if (found == model_.sites.end()) model_.sites.push_back(site);
    for (const ir::Value operand : linear->EpilogueOperands()) AddShortcut(operand);
    return true;
  }

  // The last layer reads it.
  void AddShortcut(ir::Value value) {
    const auto writer = std::ranges::find(model_.layers, value.defining_op(), &Layer::operation);
    if (writer == model_.layers.end() || !value.has_one_use()) return;
    // Only an image is large enough for it to pay.
    if (writer->weights.tensor.rank() != 4 || !value.meta().has_rank(4)) return;
    model_.sites.push_back(
        {value,
         writer->weights.input_axis,
         {static_cast<size_t>(writer - model_.layers.begin()), model_.layers.size() - 1}});
  }

  FloatModel& model_;
  passes::Target target_;
  absl::flat_hash_set<ir::Value> smooth_;  // Made from the layers' results, with no choice.
  absl::flat_hash_set<ir::Value> after_choice_;
};

}  // namespace

absl::StatusOr<FloatModel> FloatModel::Read(const formats::ModelFiles& files,
                                            formats::HeldFiles& held,
                                            const phi::KernelRegistry& kernels) {
  FloatModel model;
  PROA_ASSIGN_OR_RETURN(model.program, formats::LoadModel(files, ir::StandardOps(),
                                                          {.force_is_test = true, .held = &held}));
  PROA_RETURN_IF_ERROR(held.CheckUnchanged());
  if (const ir::Operation* found = formats::FindQuantization(*model.program))
    return Invalid("the model is quantized already: it has ", found->Describe());
  PROA_RETURN_IF_ERROR(Simplify(*model.program, kernels));
  Survey survey(model, kernels);
  for (ir::Operation* operation : model.program->body()) survey.Visit(operation);
  survey.MarkWatchedSites();
  return model;
}

}  // namespace proa::quantize
