#!/usr/bin/env bash
# Fills dist/ with an archive for each platform, the packaged chart and their checksums.
# Usage: hack/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?give a version}
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist

# First, since it refuses a version that is not semantic before anything is compiled.
.cache/bin/helm package chart/helm-operator --version "${version#v}" --app-version "$version" --destination dist >/dev/null

for platform; do
  name=helm-operator_${version#v}_${platform/\//_}
  echo "building $name" >&2
  mkdir "$work/$name"
  # The Dockerfile has the same flags, so the two can share a build cache.
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -tags=kustomize_disable_go_plugin_support -trimpath -ldflags="-s -w -X main.version=$version" -o "$work/$name/helm-operator" ./cmd/helm-operator
  # Under these names kubectl finds it as the plugin "helm-operator", and its completion.
  ln -s helm-operator "$work/$name/kubectl-helm_operator"
  ln -s helm-operator "$work/$name/kubectl_complete-helm_operator"
  cp -R LICENSE README.md docs deploy "$work/$name/"
  rm "$work/$name/deploy/crds.go"
  tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *gz; else shasum -a 256 -- *gz; fi >checksums.txt
