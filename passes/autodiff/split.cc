#include "proa/passes/autodiff/split.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/passes/autodiff/captures.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/autodiff/reverse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

using Source = SplitProgram::Source;

// Where each of `values` is to be had, after fetching those that are neither inputs nor outputs.
std::vector<Source> Export(ir::Program& forward, absl::Span<const ir::Value> values) {
  absl::flat_hash_map<ir::Value, Source> known;
  int inputs = 0;
  for (const ir::DataOp data : ir::TopLevel<ir::DataOp>(forward)) {
    known.try_emplace(data.out(), Source{Source::Kind::kInput, inputs++});
  }
  int outputs = 0;
  for (const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(forward)) {
    known.try_emplace(fetch.x(), Source{Source::Kind::kOutput, outputs++});
  }
  ir::Builder builder(forward.body());
  std::vector<Source> sources;
  for (const ir::Value value : values) {
    const auto [source, added] = known.try_emplace(value, Source{Source::Kind::kOutput, outputs});
    if (added) OrThrow(ir::FetchOp::Build(builder, value, absl::StrCat("saved_", outputs++)));
    sources.push_back(source->second);
  }
  return sources;
}

// `block` as a program, which takes `inputs` and fetches what the block yields.
std::unique_ptr<ir::Program> Outline(const ir::Block& block, absl::Span<const ir::Value> inputs) {
  auto program = std::make_unique<ir::Program>();
  ir::Builder builder(program->body());
  ir::Copier copier;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string name = absl::StrCat("input_", i);
    copier.Map(inputs[i], OrThrow(ir::DataOp::Build(builder, name, inputs[i].meta())).out());
  }
  for (const ir::Operation* operation : block) {
    if (operation != block.back()) OrThrow(copier.Copy(*operation, builder));
  }
  for (int i = 0; i < block.back()->operand_count(); ++i) {
    OrThrow(ir::FetchOp::Build(builder, copier.Find(block.back()->operand(i)),
                               absl::StrCat("gradient_", i)));
  }
  for (const ir::ParameterOp parameter : ir::TopLevel<ir::ParameterOp>(*program)) {
    const auto value = block.program().parameters().find(parameter.attrs().name);
    if (value != block.program().parameters().end()) program->parameters().insert(*value);
  }
  return program;
}

void Split(const phi::RuleRegistry& rules, absl::Span<const ir::Value> wrt, SplitProgram& split) {
  ir::Program& forward = *split.forward;
  ir::Block backward(forward);
  ir::Builder builder(backward);
  GradientRequest wanted{.inputs = {wrt.begin(), wrt.end()}};
  for (const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(forward)) {
    wanted.outputs.push_back(fetch.x());
    wanted.seeds.push_back(backward.AddArgument(fetch.x().meta()));
    ++split.outputs;
  }
  std::vector<ir::Value> gradients;
  for (const ir::Value gradient :
       Reverse({&forward.body()}, builder, rules, wanted, Composites::kReplace)) {
    split.gradients.push_back(gradient ? static_cast<int>(gradients.size()) : -1);
    if (gradient) gradients.push_back(gradient);
  }
  OrThrow(ir::YieldOp::Build(builder, gradients));
  EraseDetaches(forward.body());
  EraseDetaches(backward);

  std::vector<ir::Value> inputs = MinimizeCaptures(backward, forward.body());
  split.sources = Export(forward, inputs);
  for (const ir::Value seed : wanted.seeds) {
    if (!seed.used()) continue;
    inputs.push_back(seed);
    split.sources.push_back({Source::Kind::kOutputGradient, seed.index()});
  }
  split.backward = Outline(backward, inputs);
}

}  // namespace

absl::StatusOr<SplitProgram> SplitForBackward(std::unique_ptr<ir::Program> program,
                                              const phi::RuleRegistry& rules,
                                              absl::Span<const ir::Value> wrt) {
  SplitProgram split{.forward = std::move(program)};
  PROA_RETURN_IF_ERROR(Catch([&] { Split(rules, wrt, split); }));
  EraseDeadCode(split.forward->body());
  return split;
}

}  // namespace proa::passes
