#include "proa/tools/proa/trace.h"

#include <chrono>

#include "absl/strings/str_join.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/work.h"

namespace proa::cli {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

std::string Types(absl::Span<const phi::TensorMeta> metas) {
  return absl::StrJoin(metas, ", ",
                       [](std::string* out, const phi::TensorMeta& x) { *out += Describe(x); });
}

}  // namespace

std::string ChromeTrace(absl::Span<const phi::KernelCall> calls) {
  std::vector<Json> events;
  for (const phi::KernelCall& call : calls) {
    const Work work = WorkOf(call);
    const Json arguments = Json::Object({{"inputs", Types(call.inputs)},
                                         {"outputs", Types(call.outputs)},
                                         {"flops", work.flops},
                                         {"bytes", work.bytes},
                                         {"where", call.step->location}});
    events.push_back(Json::Object({{"name", call.step->op.name()},
                                   {"cat", call.implementation},
                                   {"ts", Microseconds(call.start - calls.front().start).count()},
                                   {"dur", Microseconds(call.duration).count()},
                                   {"ph", "X"},
                                   {"pid", 1},
                                   {"tid", 1},
                                   {"args", arguments}}));
  }
  return Json::Object({{"traceEvents", Json::Array(events)}}).text() + "\n";
}

}  // namespace proa::cli
