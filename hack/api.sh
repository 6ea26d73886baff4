#!/usr/bin/env bash
# Holds the Go API under pkg/ to that of the last release.
# Usage: hack/api.sh check | record COMMIT
#
# The release's API is committed as apidiff's export data, one file for each
# package, so the check needs neither the history nor a build of the old code.
# hack/released-api/exceptions holds the lines of apidiff's report that are accepted.
set -euo pipefail
cd "$(dirname "$0")/.."

baseline=$PWD/hack/released-api
apidiff=$PWD/.cache/bin/apidiff
hack/tools.sh apidiff
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

check() {
  local file package report broken=0
  for file in "$baseline"/*.export.gz; do
    gzip -dc "$file" >"$scratch/export"
    package=$(head -n 1 "$scratch/export")
    # apidiff exits with 0 whatever it finds.
    report=$("$apidiff" -incompatible "$scratch/export" "$package")
    report=$(grep -vxF -f "$baseline/exceptions" <<<"$report" || true)
    if [ -n "$report" ]; then
      printf '%s breaks programs written for %s:\n%s\n' "$package" "$(cut -c 1-7 "$baseline/commit")" "$report" >&2
      broken=1
    fi
  done
  return "$broken"
}

record() {
  local commit package file
  commit=$(git rev-parse --verify "$1^{commit}")
  git archive "$commit" | tar -x -C "$scratch"
  cd "$scratch"
  mkdir -p "$baseline"
  rm -f "$baseline"/*.export.gz
  for package in $(go list ./pkg/...); do
    file=$baseline/$(tr / _ <<<"${package#*/pkg/}").export
    "$apidiff" -w "$file" "$package"
    # Export data names each source file by its full path. The folders of this machine
    # are overwritten, at the same length because the data holds offsets.
    TREE=$(pwd -P) MODULES=$(go env GOMODCACHE) perl -0777 -pi -e 's/\Q$ENV{TREE}\E|\Q$ENV{MODULES}\E/"_" x length $&/ge' "$file"
    gzip -9n "$file"
  done
  echo "$commit" >"$baseline/commit"
}

case ${1:-}:$# in
  check:1) check ;;
  record:2) record "$2" ;;
  *) echo "usage: hack/api.sh check | record COMMIT" >&2; exit 2 ;;
esac
