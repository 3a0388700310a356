#!/bin/sh
# Compares ops.md with the generated op reference, or replaces it. See BUILD.
set -eu

if [ "$1" = update ]; then
  cat docs/ops.generated.md >"$BUILD_WORKSPACE_DIRECTORY/docs/ops.md"
elif ! diff -u docs/ops.md docs/ops.generated.md; then
  echo "docs/ops.md is out of date: run tools/bazel run //docs:update_ops"
  exit 1
fi
