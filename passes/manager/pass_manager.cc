#include "proa/passes/manager/pass_manager.h"

#include "proa/ir/core/infer.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/core/status.h"
#include "re2/re2.h"

namespace proa::passes {
namespace {

constexpr int64_t kPrintedElements = 16;

absl::Status VerifyAfter(const Pass& pass, const ir::Program& program) {
  const absl::Status status = ir::Verify(program);
  if (status.ok()) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the program is invalid after ", pass.name, ": ", status.message()));
}

}  // namespace

absl::StatusOr<std::vector<PassReport>> RunPasses(absl::Span<const Pass> passes,
                                                  ir::Program& program,
                                                  const PassManagerOptions& options) {
  const RE2 print_after(options.print_after, RE2::Quiet);
  if (!print_after.ok())
    return Invalid("'", options.print_after, "' is not a pattern: ", print_after.error());
  PROA_RETURN_IF_ERROR(ir::InferTypes(program.body()));
  std::vector<PassReport> reports;
  for (const Pass& pass : passes) {
    PassReport& report = reports.emplace_back(pass.name);
    const auto start = std::chrono::steady_clock::now();
    PROA_ASSIGN_OR_RETURN(report.changed, pass.run(program));
    report.duration = std::chrono::steady_clock::now() - start;
    program.body().Walk([&](const ir::Operation*) { ++report.operations; });
    if (options.log != nullptr && RE2::FullMatch(pass.name, print_after)) {
      *options.log << "# After " << pass.name << "\n"
                   << ir::Print(program, {.max_elements = kPrintedElements});
    }
    if (options.verify_each || &pass == &passes.back())
      PROA_RETURN_IF_ERROR(VerifyAfter(pass, program));
  }
  return reports;
}

}  // namespace proa::passes
