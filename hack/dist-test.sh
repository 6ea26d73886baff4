#!/usr/bin/env bash
# Uses what hack/dist.sh made, and a `go install` of the last commit, outside the checkout.
# Usage: hack/dist-test.sh VERSION OS/ARCH...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$root"
. hack/expect.sh

version=${1:?give a version}
shift
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Without a cluster, a daemon that works gets as far as saying so.
expect_daemon() {
  local said
  said=$(env -i HOME="$work" "$2" 2>&1) || true
  expect "$1 starts" "helm-operator: no cluster is configured" "${said%: *}"
}

for platform; do
  name=helm-operator_${version#v}_${platform/\//_}
  tar -xzf "$root/dist/$name.tar.gz"
  expect "$platform is built for it, without cgo" "CGO_ENABLED=0 GOARCH=${platform#*/} GOOS=${platform%/*}" \
    "$(go version -m "$name/kubectl-helm_operator" | grep -oE '(CGO_ENABLED|GOARCH|GOOS)=.*' | xargs)"
  if [ "$platform" = "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]; then
    expect "$platform --version" "$version" "$("$name/helm-operator" --version)"
    expect "$platform as a kubectl plugin" "$version" "$(PATH=$work/$name "$root/.cache/bin/kubectl" helm-operator --version)"
    expect_daemon "$platform" "$name/helm-operator"
  fi
done

rendered=$("$root/.cache/bin/helm" template test "$root/dist/helm-operator-${version#v}.tgz" --include-crds)
expect "the chart names this version's image" "image: \"helm-operator:${version/+/_}\"" "$(grep -o 'image: ".*' <<<"$rendered")"
expect "the chart holds the CRD" 1 "$(grep -c '^kind: CustomResourceDefinition' <<<"$rendered")"

# git sends the module's URL to a local clone. A module cache of its own keeps an
# unpublished commit out of the user's, which serves the dependencies.
git clone --quiet "$root" clone
proxy=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
env GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/clone.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
  GIT_ALLOW_PROTOCOL=file GOPRIVATE="$module" GOPROXY="$proxy" GOSUMDB=off GOMODCACHE="$work/modules" GOBIN="$work/bin" CGO_ENABLED=0 \
  go install -modcacherw -trimpath "$module/cmd/helm-operator@$(git -C clone rev-parse HEAD)" 2>install.log ||
  { cat install.log >&2; exit 1; }
expect "go install --version" "$(clone/hack/version.sh)" "$(bin/helm-operator --version)"
expect_daemon "go install" bin/helm-operator
