// Every flag is declared here, because CLI11 is too slow to compile once for each command.

#include "proa/tools/proa/command_line.h"

#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proa/frontend/inference/version.h"
#include "proa/frontend/quantize/quantize.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/status.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/tools/proa/bench.h"
#include "proa/tools/proa/inspect.h"
#include "proa/tools/proa/opt.h"
#include "proa/tools/proa/quantize.h"
#include "proa/tools/proa/run.h"
#include "proa/tools/proa/suggest.h"

namespace proa::cli {
namespace {

constexpr int kMaxCount = 100'000'000;

// Without the description that CLI11 would add to the help.
CLI::Validator Between(int low, int high) { return CLI::Range(low, high).description(""); }

CLI::Validator OneOf(const std::vector<std::string>& choices) {
  return CLI::IsMember(choices).description("");
}

CLI::Validator NotEmpty() {
  return {[](const std::string& text) { return text.empty() ? "must not be empty" : ""; }, ""};
}

// Another ending asks for a format that is not written, or names a file of the model.
CLI::Validator NamesDotFile() {
  return {[](const std::string& path) {
            const bool fits = path.ends_with(".dot") || path.ends_with(".gv");
            return fits ? "" : "must end in .dot or .gv; Graphviz's dot makes a picture of that";
          },
          ""};
}

CLI::Option* AddModel(CLI::App& command, std::string& model) {
  return command
      .add_option("MODEL", model,
                  "A .json, .pdmodel or .pir file with its .pdiparams beside it, or a folder that "
                  "holds one model")
      ->type_name("")
      ->check(NotEmpty());
}

CLI::Option* AddOptLevel(CLI::App& command, int& level) {
  return command
      .add_option("--opt-level", level,
                  "0 is the program as saved, on reference kernels; 1 adds simplification and "
                  "tuned kernels; 2 adds fusion and layout")
      ->type_name("0|1|2")
      ->check(Between(0, passes::kMaxOptLevel))
      ->default_val(passes::kMaxOptLevel);
}

void AddDevice(CLI::App& command, std::string& device, const std::string& help) {
  command.add_option("--device", device, help)->type_name("cpu|gpu")->check(OneOf({"cpu", "gpu"}));
}

void AddThreads(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "By default, one for each usable core")
      ->type_name("N")
      ->check(Between(1, phi::kMaxThreads))
      ->default_val(phi::DefaultThreadCount());
}

void AddSession(CLI::App& command, SessionOptions& options) {
  AddModel(command, options.model)->required();
  command.add_option("--input", options.inputs, "One input of the model; repeat it for each")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  AddOptLevel(command, options.opt_level);
  AddThreads(command, options.threads);
  AddDevice(command, options.device, "The GPU needs a build with --config=cuda");
  command
      .add_option("--precision", options.precision,
                  "Of products. tf32 needs a GPU; a CPU without bf16 warns, and keeps to f32")
      ->type_name("f32|tf32|bf16")
      ->check(OneOf({"f32", "tf32", "bf16"}));
  command
      .add_option("--memory-budget", options.memory_budget_mib,
                  "Fail rather than hold more tensors than this")
      ->type_name("MiB")
      ->check(Between(1, kMaxCount));
  command.add_option("--time-limit", options.time_limit, "Fail if the load or a run takes longer")
      ->type_name("SECONDS")
      ->check(NotEmpty());
  command.add_flag("--json", options.json, "Print one JSON object instead of text");
}

CLI::App* AddRun(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Run a model, and print a line on each output");
  AddSession(*command, options.session);
  command->add_option("--output-dir", options.output_dir, "Write 0.npy, 1.npy... in fetch order")
      ->type_name("DIR")
      ->check(NotEmpty());
  return command->footer(R"(Examples:
  proa run examples/shapes --input image=examples/shapes/triangle.npy
  proa run det/inference.json --input x=page.npy --output-dir out --threads 4)");
}

CLI::App* AddInspect(CLI::App& app, InspectOptions& options) {
  CLI::App* command = app.add_subcommand(
      "inspect", "Show a model's inputs, outputs, parameters, ops, and what is unsupported");
  AddModel(*command, options.model)->required();
  command->add_flag("--parameters", options.parameters, "List every parameter");
  AddDevice(*command, options.device, "With gpu, list the ops that would stay on the CPU");
  return command->footer(R"(Example:
  proa inspect det/inference.pdmodel)");
}

CLI::App* AddOpt(CLI::App& app, OptOptions& options) {
  CLI::App* command = app.add_subcommand("opt", "Run passes on a model, and print its text IR");
  CLI::Option* model = AddModel(*command, options.model);
  CLI::Option* level = AddOptLevel(*command, options.opt_level);
  command->add_option("--passes", options.passes, "Run just these, in this order")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(level);
  command->add_flag("--list", options.list, "List the passes")->excludes(model);
  command
      ->add_option("--print-after", options.print_after,
                   "Print the IR to standard error after each pass whose whole name matches")
      ->type_name("REGEX");
  command->add_flag("--verify-each", options.verify_each, "Verify the IR after each pass");
  command->add_flag("--time", options.time, "Print each pass's time to standard error");
  command
      ->add_option("-o,--output", options.output,
                   "Write the IR with all its weights, for `proa run`. Without this, large "
                   "constants are left out")
      ->type_name("FILE.pir")
      ->check(NotEmpty());
  command
      ->add_option("--draw", options.draw,
                   "Draw the graph before and after the passes, for Graphviz, and print no IR")
      ->type_name("FILE.dot")
      ->check(NamesDotFile());
  return command->footer(R"(Examples:
  proa opt examples/shapes --opt-level 0
  proa opt examples/shapes --draw graph.dot && dot -Tsvg -O graph.dot
  proa opt det --print-after 'fuse.*' --time -o det.pir)");
}

CLI::App* AddBench(CLI::App& app, BenchOptions& options) {
  CLI::App* command = app.add_subcommand("bench", "Measure latency and memory, and profile");
  AddSession(*command, options.session);
  command->add_option("--shape", options.shapes, "The shape of an input to generate")
      ->type_name("NAME=DxDx...")
      ->allow_extra_args(false);
  command->add_option("--warmup", options.warmup, "Untimed runs after the first")
      ->type_name("N")
      ->check(Between(0, kMaxCount))
      ->capture_default_str();
  command->add_option("--runs", options.runs, "Timed runs; by default, two seconds of them")
      ->type_name("N")
      ->check(Between(1, kMaxCount));
  command
      ->add_option("--callers", options.callers,
                   "Also measure the throughput of N concurrent callers")
      ->type_name("N")
      ->check(Between(1, phi::kMaxThreads));
  CLI::Option* profile = command->add_flag("--profile", options.profile, "Time each kernel too");
  command->add_option("--top", options.top, "Show the N slowest kernels; 0 shows all, in order")
      ->type_name("N")
      ->check(Between(0, kMaxCount))
      ->capture_default_str()
      ->needs(profile);
  command->add_option("--trace", options.trace, "Write one run as a Chrome trace")
      ->type_name("FILE.json")
      ->check(NotEmpty());
  return command->footer(R"(Examples:
  proa bench examples/shapes
  proa bench det --shape x=1x3x640x640 --threads 1 --profile
  proa bench rec --shape x=1x3x48x320 --callers 4)");
}

CLI::App* AddQuantize(CLI::App& app, QuantizeOptions& options) {
  CLI::App* command = app.add_subcommand("quantize", "Write an int8 model, in Paddle's own form");
  AddModel(*command, options.model)->required();
  command
      ->add_option(
          "--samples", options.samples,
          "Real inputs: a .npy file for each sample, or a .npz with an array for each input")
      ->type_name("DIR")
      ->check(NotEmpty())
      ->required();
  command->add_option("--output-dir", options.output_dir, "Where the model is written")
      ->type_name("DIR")
      ->check(NotEmpty())
      ->required();
  command
      ->add_option("--max-error", options.max_error,
                   "Layers stay in float32 until the outputs are off by no more than this share")
      ->type_name("SHARE")
      ->check(NotEmpty())
      ->default_val(quantize::kDefaultMaxError);
  AddThreads(*command, options.threads);
  command->add_flag("--json", options.json, "Print one JSON object instead of text");
  return command->footer(R"(Examples:
  proa quantize det --samples pages --output-dir det_int8
  proa quantize rec --samples lines --output-dir rec_int8 --max-error 0.02)");
}

// For the first argument that `command` did not expect: a flag of its own, or a command.
std::string SuggestionFor(const CLI::App& command) {
  const std::vector<std::string> extras = command.remaining();
  if (extras.empty()) return "";
  std::vector<std::string> names;
  for (const CLI::App* inner : command.get_subcommands({})) names.push_back(inner->get_name());
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return Suggestion(extras[0].substr(0, extras[0].find('=')), names);
}

}  // namespace

absl::Status Dispatch(int argc, const char* const* argv) {
  CLI::App app("Compiles and runs PaddlePaddle models.", "proa");
  app.set_version_flag("--version", absl::StrCat("proa ", inference::GetVersion()));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer("`proa COMMAND --help` gives a command's flags and examples.");

  RunOptions run;
  InspectOptions inspect;
  OptOptions opt;
  BenchOptions bench;
  QuantizeOptions quantize;
  const CLI::App* run_command = AddRun(app, run);
  const CLI::App* inspect_command = AddInspect(app, inspect);
  const CLI::App* opt_command = AddOpt(app, opt);
  const CLI::App* bench_command = AddBench(app, bench);
  const CLI::App* quantize_command = AddQuantize(app, quantize);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    const auto named = app.get_subcommands();
    return Invalid(absl::StripPrefix(error.what(), "proa: "),
                   SuggestionFor(named.empty() ? app : *named[0]), " (see proa ",
                   named.empty() ? "" : named[0]->get_name() + " ", "--help)");
  }
  if (run_command->parsed()) return Run(run);
  if (inspect_command->parsed()) return Inspect(inspect);
  if (opt_command->parsed()) return Opt(opt);
  if (bench_command->parsed()) return Bench(bench);
  if (quantize_command->parsed()) return Quantize(quantize);
  return Invalid("expected a command: run, inspect, opt, bench or quantize (see proa --help)");
}

}  // namespace proa::cli
