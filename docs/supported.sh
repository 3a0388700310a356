#!/bin/sh
# Compares supported.md with the names that the package has, or replaces it. See BUILD.
set -eu

page=$(PYTHONPATH=$2 python3 -B -s docs/supported.py)
if [ "$1" = update ]; then
  printf '%s\n' "$page" >"$BUILD_WORKSPACE_DIRECTORY/docs/supported.md"
elif ! printf '%s\n' "$page" | diff -u docs/supported.md -; then
  echo "docs/supported.md is out of date: run tools/bazel run //docs:update_supported"
  exit 1
fi
