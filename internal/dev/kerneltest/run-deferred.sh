#!/bin/sh
# For `go test -exec`: runs a test binary on those of its tests that are listed in the file named first.
# A line of the file is a package's directory, a tab, and a pattern for -run.
set -eu
list=$1
shift
exec "$@" -test.run="$(DIR=$(pwd -P) awk -F '\t' '$1 == ENVIRON["DIR"] { print $2 }' "$list" | paste -s -d '|' -)"
