#!/usr/bin/env bash
# Builds the Dockerfile with buildah and checks the image. It needs no registry and no
# engine: the build image is made of this machine's shell, Go and CA certificates.
# Usage: hack/image-test.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/expect.sh

version=${1:?give a version}
certificates=/etc/ssl/certs/ca-certificates.crt
command -v buildah >/dev/null || { echo "this test needs buildah: on Debian, apt-get install buildah" >&2; exit 1; }
# Only root, if only of a user namespace, can mount the image.
[ "$(id -u)" = 0 ] || exec buildah unshare hack/image-test.sh "$@"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The image's user has to reach its root folder.
chmod 755 "$work"
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

base=$(buildah from scratch)
files=$(buildah mount "$base")
for program in /bin/sh /bin/mkdir /bin/cp; do
  # shellcheck disable=SC2046 # One word for each library.
  cp --parents --dereference "$program" $(ldd "$program" | grep -o '/[^ ]*') "$files"
done
cp --parents --dereference "$certificates" "$files"
mkdir -m 1777 "$files/tmp"
buildah config --env PATH=/goroot/bin:/bin --env GOCACHE=/gocache --env GOMODCACHE=/gomodcache --env GOPROXY=off "$base"
buildah commit --quiet --rm "$base" localhost/build-base >/dev/null

go mod download
buildah build --quiet --pull-never --platform "linux/$(go env GOHOSTARCH)" --tag localhost/helm-operator \
  --build-arg BUILD_IMAGE=localhost/build-base --build-arg VERSION="$version" \
  --volume "$(go env GOROOT):/goroot:ro" --volume "$(go env GOMODCACHE):/gomodcache" --volume "$(go env GOCACHE):/gocache" . >/dev/null

container=$(buildah from --pull-never localhost/helm-operator)
files=$(buildah mount "$container")
config() { buildah inspect --type image --format "{{$1}}" localhost/helm-operator; }
entrypoint=$(config 'index .OCIv1.Config.Entrypoint 0')

expect "the user is a number, and not root" 65532:65532 "$(config .OCIv1.Config.User)"
expect "the operator is the only program, so there is no shell" "$files$entrypoint" "$(find "$files" ! -type d -perm /111)"
expect "the user can read every file" "" "$(find "$files" -mindepth 1 ! -perm -004)"
expect "the user can write only to temporary folders" "tmp var/tmp" "$(find "$files" -mindepth 1 \( -perm /022 -o -uid 65532 \) -printf '%P\n' | sort | xargs)"
expect "it has the CA certificates" "$(cksum <"$certificates")" "$(cksum <"$files$certificates")"
expect "the label has the version" "$version" "$(config 'index .OCIv1.Config.Labels "org.opencontainers.image.version"')"
# The image has no C library, so only a static binary gets through these.
expect "--version" "$version" "$(buildah run "$container" -- "$entrypoint" --version)"
said=$(buildah run "$container" -- "$entrypoint" 2>&1) || true
expect "the daemon starts" 1 "$(grep -c 'no cluster is configured' <<<"$said")"
