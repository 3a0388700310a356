#!/bin/sh
exec python3 -B -s -m pytest -q -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --import-mode=importlib ${TESTBRIDGE_TEST_ONLY:+-k "$TESTBRIDGE_TEST_ONLY"} "$@"
