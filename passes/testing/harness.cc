#include "proa/passes/testing/harness.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::Ok;

absl::StatusOr<bool> FoldLiteral(ir::Operation* operation, ir::Rewriter& rewriter) {
  if (!operation->is<phi::FullAttrs>() && !operation->is<phi::FullIntArrayAttrs>()) return false;
  if (operation->result().meta().numel().number() > phi::kMaxRank) return false;
  return rewriter.ReplaceWith(
      operation, ir::ConstantAttrs{Ok(Evaluate(ReferenceKernels(), operation->op(), {}))[0][0]},
      {});
}

std::unique_ptr<ir::Program> WithConstants(std::string_view text) {
  std::unique_ptr<ir::Program> program = ParseWithWeights(text);
  Ok(FreezeParameters().run(*program));
  Ok(ApplyPatterns(*program, {FoldLiteral}));
  return program;
}

std::string PartsOfBlock(const ir::Operation& operation) {
  const auto& block = operation.op().as<phi::FusedConvBlockAttrs>();
  std::vector<std::string> source;
  if (block.scales != std::vector<int64_t>{1}) source.push_back(absl::StrJoin(block.scales, ","));
  if (!block.join.steps.empty()) source.push_back(block.join.ToString());
  if (operation.operand(phi::FusedConvBlockAttrs::kGate)) source.emplace_back("gate");
  std::string parts = source.empty() ? "" : absl::StrCat("<", absl::StrJoin(source, " "), ">");
  for (const phi::ConvStage& stage : block.stages)
    absl::StrAppend(&parts, "{", stage.epilogue.ToString(), "}");
  return block.sums_channels ? parts + "<means>" : parts;
}

std::string Summary(const ir::Program& program) {
  std::vector<std::string> names;
  program.body().Walk([&](const ir::Operation* operation) {
    if (operation->def().has(phi::Trait::kStructural) && operation->region_count() == 0) return;
    std::string& name = names.emplace_back(operation->name());
    for (const phi::AttributeDef& attribute : operation->def().attributes) {
      if (attribute.name != "chain" && attribute.name != "epilogue") continue;
      absl::StrAppend(&name, "{",
                      std::get<phi::CustomValue>(operation->op().Get(attribute)).ToString(), "}");
    }
    if (operation->is<phi::FusedConvBlockAttrs>()) name += PartsOfBlock(*operation);
  });
  return absl::StrJoin(names, " ");
}

}  // namespace

const phi::KernelRegistry& ReferenceKernels() {
  static const absl::NoDestructor kKernels([] {
    phi::KernelRegistry registry;
    phi::reference::RegisterKernels(registry);
    return registry;
  }());
  return *kKernels;
}

Target CpuTarget() {
  static const absl::NoDestructor kKernels([] {
    phi::KernelRegistry registry = ReferenceKernels();
    phi::cpu::RegisterKernels(registry);
    return registry;
  }());
  return Target::Cpu(*kKernels);
}

std::unique_ptr<ir::Program> ParseWithWeights(std::string_view text) {
  std::unique_ptr<ir::Program> program = Ok(ir::Parse(text, ir::StandardOps(), true));
  uint32_t seed = 100;
  for (const ir::ParameterOp parameter : ir::TopLevel<ir::ParameterOp>(*program)) {
    const phi::TensorMeta& meta = parameter.out().meta();
    const bool positive = parameter.attrs().name.starts_with("positive");
    program->parameters()[parameter.attrs().name] =
        phi::Random(meta.shape().value_or(phi::Shape()), seed++, positive ? 0.5 : -1,
                    positive ? 1.5 : 1, meta.dtype);
  }
  return program;
}

std::shared_ptr<const phi::Plan> Compile(std::string_view text, int opt_level) {
  return Ok(CompileForInference(ParseWithWeights(text), ReferenceKernels(),
                                {.opt_level = opt_level, .manager = {.verify_each = true}}));
}

std::vector<phi::Tensor> RandomInputs(const phi::Plan& plan, int64_t unknown) {
  std::vector<phi::Tensor> inputs;
  for (const phi::ValueId id : plan.main.arguments) {
    const phi::TensorMeta& meta = plan.values[id].meta;
    phi::Shape shape;
    for (const phi::Dim dim : meta.dims) shape.push_back(dim.is_number() ? dim.number() : unknown);
    inputs.push_back(phi::Random(shape, inputs.size(), -2, 2, meta.dtype));
  }
  return inputs;
}

std::string After(const std::vector<Pass>& passes, std::string_view text) {
  std::unique_ptr<ir::Program> program = WithConstants(text);
  Ok(RunPasses(passes, *program, {.verify_each = true}));
  const std::string printed = ir::Print(*program);
  EXPECT_EQ(ir::Print(*Ok(ir::Parse(printed, ir::StandardOps()))), printed);
  std::string summary = Summary(*program);

  const phi::Executor before(Compile(text, 0));
  const phi::Executor after(Ok(Lower(std::move(program), Target::Reference(ReferenceKernels()))));
  for (const int64_t unknown : {3, 1}) {
    const std::vector<phi::Tensor> inputs = RandomInputs(before.plan(), unknown);
    const std::vector<phi::Tensor> wanted = Ok(before.Run(inputs));
    const std::vector<phi::Tensor> got = Ok(after.Run(inputs));
    EXPECT_EQ(got.size(), wanted.size());
    for (size_t i = 0; i < got.size(); ++i)
      EXPECT_THAT(got[i], phi::TensorNear(wanted.at(i), 1e-4)) << "output " << i << " of\n" << text;
  }
  return summary;
}

void ExpectUnchanged(const Pass& pass, std::string_view text) {
  const std::unique_ptr<ir::Program> program = WithConstants(text);
  const std::string before = ir::Print(*program);
  EXPECT_FALSE(Ok(pass.run(*program)));
  EXPECT_EQ(ir::Print(*program), before);
}

}  // namespace proa::passes
