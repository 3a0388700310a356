#!/usr/bin/env bash
# Fails if a layer depends on a later one, the IR on a kernel, or a C++ library on Python or
# googletest. Test-only targets are exempt.
set -euo pipefail
cd "$(dirname "$0")/../.."

status=0

forbid() {
  local path
  path=$(tools/bazel query --noimplicit_deps --noshow_progress --ui_event_filters=-info \
    "let rules = kind(rule, $1) in somepath(\$rules - attr(testonly, 1, \$rules), $2)")
  if [[ -n $path ]]; then
    printf '%s must not depend on %s, but:\n%s\n' "$1" "$2" "$path"
    status=1
  fi
}

later=//tools/proa/...
for layer in frontend passes ir phi; do
  forbid "//$layer/..." "$later"
  later+=" + //$layer/..."
done
forbid //ir/... "//phi/kernels/... + //phi/runtime/..."
forbid "//phi/... + //ir/... + //passes/... + //frontend/... - //frontend/python/..." \
  "@nanobind + @python_headers//:headers + @googletest//:all"
exit $status
