# Sourced by the scripts here. `run_steps NAME...` calls each function step_NAME, goes on after a
# failure, and ends with the totals.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1
suites=${PROA_SUITES:-../shared}

# Runs a Bazel command in the example host, with the flags that the precompiled headers were made
# for, which halves the time.
in_the_host() (
  cd examples/host
  trap '../../tools/bazel shutdown' EXIT
  ../../tools/bazel "$1" --config=precompiled --force_pic --copt=-DNDEBUG --host_copt=-O0 \
    --host_copt=-fPIC --host_copt=-U_FORTIFY_SOURCE "${@:2}"
)

run_steps() {
  local name start status failed=()
  for name in "$@"; do
    echo "=== $name"
    start=$SECONDS
    # Not in a condition, where bash would ignore `set -e`.
    (set -euo pipefail; "step_$name")
    status=$?
    echo "=== $name: exit status $status after $((SECONDS - start)) s"
    ((status == 0)) || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || echo "Failed steps: ${failed[*]}"
  echo "$(($# - ${#failed[@]})) passed, ${#failed[@]} failed"
  ((${#failed[@]} == 0))
}
