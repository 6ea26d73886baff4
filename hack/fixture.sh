#!/usr/bin/env bash
# Records what the operator of a released commit writes to a cluster. test/e2e starts
# today's operator on each such fixture. Add one for each release, and keep the old ones.
# Usage: hack/fixture.sh COMMIT
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --short=7 --verify "${1:?usage: hack/fixture.sh COMMIT}^{commit}")
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT

hack/tools.sh cluster helm
git archive "$commit" | tar -x -C "$old"
go -C "$old" build -o helm-operator ./cmd/helm-operator
go run ./test/fixture/record "$old/helm-operator" "$old/deploy/crds.yaml" >"$old/fixture.yaml"
mv "$old/fixture.yaml" "test/e2e/testdata/released/$commit.yaml"
