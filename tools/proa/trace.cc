#include "proa/tools/proa/trace.h"

#include <chrono>

#include "absl/strings/str_join.h"
#include "proa/tools/proa/report.h"
#include "proa/tools/proa/work.h"
#include "simdjson.h"

namespace proa::cli {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

std::string Types(absl::Span<const phi::TensorMeta> metas) {
  return absl::StrJoin(metas, ", ",
                       [](std::string* out, const phi::TensorMeta& x) { *out += Describe(x); });
}

}  // namespace

std::string ChromeTrace(absl::Span<const phi::KernelCall> calls) {
  simdjson::builder::string_builder json;
  const auto field = [&](std::string_view key, const auto& value) {
    json.append_key_value(key, value);
    json.append_comma();
  };
  json.append_raw(R"({"traceEvents":[)");
  for (const phi::KernelCall& call : calls) {
    json.append_raw(&call == calls.data() ? "\n{" : ",\n{");
    field("name", call.step->op.name());
    field("cat", call.implementation);
    field("ts", Microseconds(call.start - calls.front().start).count());
    field("dur", Microseconds(call.duration).count());
    json.append_raw(R"("ph":"X","pid":1,"tid":1,"args":{)");
    const Work work = WorkOf(call);
    field("inputs", Types(call.inputs));
    field("outputs", Types(call.outputs));
    field("flops", work.flops);
    field("bytes", work.bytes);
    json.append_key_value("where", call.step->location);
    json.append_raw("}}");
  }
  json.append_raw("\n]}\n");
  return std::string(json.view().value());
}

}  // namespace proa::cli
