#!/bin/sh
# `check PAGE` compares PAGE.md with PAGE.generated.md, and `update PAGE` replaces it. See BUILD.
set -eu

if [ "$1" = update ]; then
  cat "docs/$2.generated.md" >"$BUILD_WORKSPACE_DIRECTORY/docs/$2.md"
elif ! diff -u "docs/$2.md" "docs/$2.generated.md"; then
  echo "docs/$2.md is out of date: run tools/bazel run //docs:update_$2"
  exit 1
fi
