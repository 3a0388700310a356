#include "proa/frontend/eager/tracer.h"

#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"

namespace proa::eager {
namespace {

std::shared_ptr<Tracer>& Current() {
  thread_local std::shared_ptr<Tracer> tracer;
  return tracer;
}

}  // namespace

TracedValue& AsTraced(const phi::Operand& x) {
  auto* value = dynamic_cast<TracedValue*>(x.state().get());
  if (value == nullptr) throw Error(Invalid("an eager tensor or a traced value is needed here"));
  return *value;
}

Tracer* CurrentTracer() { return Current().get(); }

std::shared_ptr<Tracer> SetTracer(std::shared_ptr<Tracer> tracer) {
  return std::exchange(Current(), std::move(tracer));
}

Tracer* TracerFor(const phi::Operand& x) {
  if (Tracer* tracer = CurrentTracer()) return tracer;
  return AsVariable(x) != nullptr ? nullptr : dynamic_cast<Tracer*>(&x.emitter());
}

void RefuseIfLikeEager(std::string_view action) {
  if (const Tracer* tracer = CurrentTracer(); tracer != nullptr && tracer->is_like_eager()) {
    throw TracedValueError(absl::StrCat("a program cannot ", action));
  }
}

bool StopGradient(const phi::Operand& x) {
  const Variable* variable = AsVariable(x);
  return variable != nullptr ? variable->stop_gradient() : AsTraced(x).stop_gradient();
}

void SetStopGradient(const phi::Operand& x, bool stop) {
  Variable* variable = AsVariable(x);
  variable != nullptr ? variable->set_stop_gradient(stop) : AsTraced(x).set_stop_gradient(stop);
}

phi::Operand Detach(const phi::Operand& x) {
  if (Tracer* tracer = TracerFor(x)) return tracer->Detach(x);
  phi::Operand detached = FromArray(Concrete(x).array());
  if (Concrete(x).is_view()) {
    const GradMode no_grad(false);
    Concrete(detached).MarkViewOf(Concrete(x));
  }
  return detached;
}

}  // namespace proa::eager
